"""A value loads back equal, or is refused where it comes in."""

import dataclasses
import datetime
import decimal
import enum

import pytest

from fsm_llm import HandlerBuilder, HandlerTiming, Program, call, tool, var
from fsm_llm.types import (
    HandlerExecutionError,
    InputError,
    OutcomeUnknownError,
    UnstorableResultError,
)
from tests.durability.bank import URL, YES, Bank, counter, note, noted


class Colour(str, enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: int


CYCLE = []
CYCLE.append(CYCLE)
UNSTORABLE = {
    "a date": datetime.date(2030, 1, 2),
    "a Decimal": decimal.Decimal("0.1"),
    "a Colour": Colour.RED,
    "a set": {1},
    "a Point": Point(1),
    "a bytes": b"x",
    "more than 4,000 digits": 10**5000,
    "nan": float("nan"),
    "inf": float("inf"),
    "a key that is not text": {1: "one"},
    "nested more than": CYCLE,
}
each_unstorable = pytest.mark.parametrize(("words", "value"), UNSTORABLE.items(), ids=UNSTORABLE)
AWKWARD = [2**70, 1.0, 1, True, 0.1 + 0.2, 5e-324, "a\0b", "\ud800", "🙂", {"b": None, "": [[]]}]


def term(function, **settings):
    return Program.from_term(call("f", "x"), tools={"f": function}, session=URL, **settings)


def test_awkward_values_load_back_the_same():
    counter(lambda: AWKWARD).invoke("x", initial_context={"given": AWKWARD}, message_id="m")
    again = counter().invoke("x", initial_context={"given": AWKWARD}, message_id="m")
    assert repr(again.context["given"]) == repr(again.context["result"]) == repr(AWKWARD)
    term(list).invoke(inputs={"x": AWKWARD}, conversation_id="job")
    assert repr(term(pytest.fail).resume("job").value) == repr(AWKWARD)


def test_values_that_are_equal_but_not_the_same_replace_each_other():
    counter().start(conversation_id="c")
    for value in (1, True, 1.0, [1], [True], {"a": 1, "b": 2}, {"b": 2, "a": 1}):
        counter(lambda value=value: value).invoke("x", conversation_id="c")
        assert repr(counter().resume("c").context["result"]) == repr(value)


@each_unstorable
def test_in_the_initial_context_it_is_refused_and_no_run_is_made(words, value):
    bot = counter()
    with pytest.raises(InputError, match=rf"initial_context\['when'\].*{words}"):
        bot.start({"when": [value]}, conversation_id="c")
    with pytest.raises(InputError, match=words):
        bot.invoke("x", initial_context={"when": value}, message_id="m")
    assert bot.runs.list() == []
    assert bot.start(conversation_id="c").value == "0"


@each_unstorable
def test_from_a_tool_it_fails_the_call_on_record(words, value):
    counter().start(conversation_id="c")
    bot = counter(lambda: note("work") or value)
    turn = bot.invoke("x", conversation_id="c", message_id="m")
    assert isinstance(turn.error, UnstorableResultError)
    assert "'work' ran" in str(turn.error)
    assert words in str(turn.error)
    assert bot.invoke("x", conversation_id="c", message_id="m") == turn
    assert (turn.status, len(noted("work"))) == ("failed", 1)
    assert bot.runs.replay("c", strict=True).matches


def test_from_a_tool_with_on_error_the_conversation_goes_that_way():
    class Dated(Bank):
        def _pay(self, amount):
            return datetime.date.today()

    assert Dated().to_confirm().say(YES).value == "Check your account."


@each_unstorable
def test_from_a_critical_handler_it_is_an_error_and_the_run_goes_on(words, value):
    stamp = HandlerBuilder("stamp").at(HandlerTiming.PRE_PROCESSING).critical()
    counter().start(conversation_id="c")
    with pytest.raises(HandlerExecutionError, match=rf"'stamp'.*{words}"):
        counter(handlers=[stamp.do(lambda _: {"when": value})]).invoke("x", conversation_id="c")
    turn = counter().invoke("x", conversation_id="c")
    assert (turn.value, "when" in turn.context) == ("1", False)


def test_from_another_handler_it_is_logged_and_left_out(caplog):
    stamp = HandlerBuilder("stamp").at(HandlerTiming.POST_TRANSITION)
    bot = counter(handlers=[stamp.do(lambda _: {"when": datetime.date.today()})])
    turn = bot.invoke("x")
    assert (turn.value, "when" in turn.context) == ("1", False)
    assert "its result['when'] is a date" in caplog.text
    assert bot.runs.replay(turn.conversation_id, strict=True).matches


@each_unstorable
def test_as_a_terms_input_it_is_refused_before_any_call(words, value):
    with pytest.raises(InputError, match=rf"inputs\['x'\].*{words}"):
        term(pytest.fail).invoke(inputs={"x": value}, conversation_id="job")
    assert term(str).invoke(inputs={"x": 1}, conversation_id="job").value == "1"


@each_unstorable
def test_as_a_terms_value_it_fails_the_run_until_the_tool_is_mended(words, value):
    def safe(result):
        return term(tool(lambda x: result, idempotent=True))

    with pytest.raises(UnstorableResultError, match=words):
        safe(value).invoke(inputs={"x": 1}, conversation_id="job")
    assert safe("mended").resume("job").value == "mended"


def test_a_plain_tool_whose_result_was_refused_is_not_called_again():
    with pytest.raises(UnstorableResultError):
        term(lambda x: {x}).invoke(inputs={"x": 1}, conversation_id="job")
    with pytest.raises(OutcomeUnknownError):
        term(pytest.fail).resume("job")
    assert [run.id for run in term(str).runs.list(status="unknown")] == ["job"]


def test_a_term_that_is_not_stored_takes_and_gives_any_object():
    assert Program.from_term(var("x")).invoke(inputs={"x": Point(1)}).value == Point(1)


def test_a_tuple_is_a_list_from_the_moment_it_comes_in():
    turn = counter().start({"pair": (1, 2)})
    assert turn.context["pair"] == counter().resume(turn.conversation_id).context["pair"] == [1, 2]
