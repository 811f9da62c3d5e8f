"""Processes that die, and the next ones that take their runs up."""

import os

import pytest

from fsm_llm import HandlerBuilder, HandlerTiming, Program, abs_, call, chain, fmap, leaf, tool
from fsm_llm.testing import FunctionOracle
from fsm_llm.types import (
    ConversationEndedError,
    InputError,
    OracleError,
    OutcomeUnknownError,
    ProviderError,
    ReplayMismatchError,
    ToolExecutionError,
)
from tests.durability.bank import DETAILS, HELLO, IDENTIFY, URL, YES, Bank, note, noted, say
from tests.durability.workers import pause


def die_in(spawn, effect, text=YES, run="c", **settings):
    spawn(say, text, run, during={effect: pause}, **settings).paused().kill()


def rate_limit():
    raise ProviderError("429: too many requests")


def test_a_reply_that_fails_after_the_payment_is_retried_without_a_second_payment():
    bank = Bank(during={"reply": rate_limit}).to_confirm()
    first, again = bank.say(YES), say(YES)
    assert (first.state, first.context["receipt"]) == ("sent", "R-1")
    assert again == first
    assert isinstance(again.error, ProviderError)
    with pytest.raises(ConversationEndedError):
        bank.bot.invoke(YES, conversation_id="c")
    assert len(noted("pay")) == 1


def test_a_tool_runs_once_though_each_message_goes_to_a_new_process(spawn):
    Bank().bot.start(conversation_id="c")
    turns = [spawn(say, text).result() for text in (IDENTIFY, DETAILS, YES)]
    assert [turn.state for turn in turns] == ["details", "confirm", "sent"]
    assert (len(noted("check")), len(noted("pay"))) == (1, 1)
    assert [spawn(say, text).result() for text in (IDENTIFY, DETAILS, YES)] == turns
    assert noted("understand") == [IDENTIFY, DETAILS, YES]


def test_an_idempotent_tool_is_called_again_with_the_same_key_however_often_it_dies(spawn):
    bank = Bank(keyed=True).to_confirm()
    die_in(spawn, "pay", keyed=True)
    assert bank.runs.get("c").status == "interrupted"
    die_in(spawn, "pay", keyed=True)
    assert bank.say(YES).state == "sent"
    assert noted("pay") == [noted("pay")[0]] * 3
    assert noted("understand").count(YES) == 1
    assert bank.runs.list(status="unknown") == []
    assert bank.runs.replay("c", strict=True).matches


def test_another_conversation_has_another_key():
    for run in ("c", "d"):
        Bank(keyed=True).to_confirm(run).say(YES, run)
    assert len(set(noted("pay")) - {None}) == 2


def test_a_plain_tool_that_dies_goes_to_on_error_and_is_listed(spawn):
    bank = Bank().to_confirm()
    die_in(spawn, "pay")
    turn = bank.say(YES)
    assert (turn.state, turn.value) == ("failed", "Check your account.")
    assert bank.say(YES) == turn
    assert len(noted("pay")) == 1
    assert [run.id for run in bank.runs.list(status="unknown")] == ["c"]
    [doubt] = bank.runs.show("c")["unknown"]
    assert (doubt["call"], doubt["args"]) == ("pay", {"amount": 40})
    assert bank.runs.replay("c", strict=True).matches


def test_without_on_error_it_is_held_for_a_person_whatever_is_sent(spawn):
    bank = Bank(on_error=False).to_confirm()
    die_in(spawn, "pay", on_error=False)
    for attempt in (
        lambda: bank.say(YES),
        lambda: bank.bot.invoke(YES, conversation_id="c"),
        lambda: bank.bot.resume("c"),
        lambda: bank.bot.end("c"),
    ):
        with pytest.raises(OutcomeUnknownError, match=r"'pay' is unknown.*settle"):
            attempt()
        assert (bank.runs.get("c").status, bank.runs.get("c").unknown) == ("unknown", 1)
    assert bank.say(DETAILS).state == "confirm"  # what was answered still is
    assert len(noted("pay")) == 1


def test_a_tool_that_is_called_idempotent_only_after_the_crash_is_not_repeated(spawn):
    Bank().to_confirm()
    die_in(spawn, "pay")
    assert say(YES, keyed=True).state == "failed"
    assert noted("pay") == [None]


@pytest.mark.parametrize("effect", ["understand", "reply"])
def test_a_death_in_a_model_call_repeats_that_call_alone(spawn, effect):
    bank = Bank().to_confirm()
    die_in(spawn, effect)
    turn = spawn(say, YES).result()
    assert (turn.state, turn.value, turn.oracle_calls) == ("sent", "It is on its way.", 2)
    calls = {"understand": noted("understand").count(YES), "reply": len(noted("reply"))}
    assert calls == {"understand": 1, "reply": 1, effect: 2}
    assert (len(noted("pay")), bank.heard().count(YES)) == (1, 1)


def test_resume_finishes_the_step_and_the_retry_fetches_its_result(spawn):
    bank = Bank().to_confirm()
    die_in(spawn, "reply")
    assert bank.bot.resume("c") == bank.say(YES)
    assert (bank.runs.get("c").status, len(noted("pay"))) == ("done", 1)


def test_an_open_step_is_finished_before_the_next_event_is_taken(spawn):
    bank = Bank().to_confirm()
    die_in(spawn, "reply", YES)
    assert bank.bot.end("c").state == "sent"
    assert (bank.heard()[-1], len(noted("pay"))) == (YES, 1)


def test_a_message_of_which_nothing_had_come_yet_leaves_the_run_as_it_was(spawn):
    bank = Bank().to_confirm()
    die_in(spawn, "understand", YES)
    assert (bank.bot.resume("c").state, noted("pay")) == ("confirm", [])


def test_a_first_message_that_dies_is_sent_again_to_the_same_conversation(spawn):
    die_in(spawn, "understand", HELLO, None)
    [begun] = Bank().runs.list()
    assert say(HELLO, None).conversation_id == begun.id
    assert [(run.id, run.turns) for run in Bank().runs.list()] == [(begun.id, 1)]


def mail_on_paying(then=tuple):
    def mail(context):
        note("mail")
        then()

    handler = HandlerBuilder("mail").at(HandlerTiming.POST_TRANSITION).on_state("sent").do(mail)
    return Bank(handlers=[handler], during={"reply": then}).say(YES)


def test_a_handler_that_dies_is_not_run_again(spawn):
    bank = Bank().to_confirm()
    spawn(mail_on_paying, pause).paused().kill()
    assert mail_on_paying().state == "sent"
    assert (len(noted("mail")), len(noted("pay")), bank.runs.get("c").unknown) == (1, 1, 1)


def test_an_interrupt_in_a_tool_frees_the_run_and_leaves_the_outcome_unknown():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Bank(during={"pay": interrupt}).to_confirm().say(YES)
    assert (say(YES).state, len(noted("pay"))) == ("failed", 1)


STEPS = chain(
    {"one": leaf("first {text}"), "two": call("file", "one"), "three": leaf("last {two}")}, "three"
)


def run_steps(inputs=None, during=None):
    def effect(name, text):
        note(name)
        (during or {}).get(name, tuple)()
        return text

    def answer(request):
        return effect((text := request.messages[-1]["content"]).split()[0], text)

    tools = {"file": lambda text: effect("file", text)}
    program = Program.from_term(STEPS, oracle=FunctionOracle(answer), tools=tools, session=URL)
    return program.invoke(inputs=inputs, conversation_id="job") if inputs else program.resume("job")


def step_counts():
    return [len(noted(name)) for name in ("first", "file", "last")]


def test_a_term_whose_last_step_failed_is_resumed_without_the_earlier_calls(spawn):
    with pytest.raises(OracleError, match="429"):
        run_steps({"text": "draft"}, {"last": rate_limit})
    assert Bank().runs.get("job").status == "failed"
    assert spawn(run_steps).result().value == "last first draft"
    assert step_counts() == [1, 1, 2]


@pytest.mark.parametrize("inputs", [None, {"text": "draft"}], ids=["resume", "invoke"])
def test_a_term_that_dies_goes_on_by_its_id_and_then_only_gives_its_value(spawn, inputs):
    spawn(run_steps, {"text": "draft"}, {"last": pause}).paused().kill()
    result = spawn(run_steps, inputs).result()
    assert (result.value, result.oracle_calls) == ("last first draft", 2)
    assert run_steps(inputs) == result
    with pytest.raises(InputError, match="other inputs"):
        run_steps({"text": "another"})
    assert step_counts() == [1, 1, 2]


def test_a_term_that_dies_in_a_plain_tool_is_held(spawn):
    spawn(run_steps, {"text": "draft"}, {"file": pause}).paused().kill()
    for _ in range(2):
        with pytest.raises(OutcomeUnknownError):
            run_steps()
    assert step_counts() == [1, 1, 0]
    assert [(run.id, run.unknown) for run in Bank().runs.list(status="unknown")] == [("job", 1)]


def fan_out(dies):
    @tool(idempotent=True)
    def send(item, idempotency_key):
        note(item, idempotency_key)
        if dies and item == "d":
            os._exit(1)
        return item.upper()

    term = fmap(abs_("x", call("send", "x")), "items")
    program = Program.from_term(term, tools=[send], session=URL, concurrency=2)
    return program.invoke(inputs={"items": list("abcde")}, conversation_id="job").value


def test_parallel_tools_each_keep_a_key_of_their_own(spawn):
    with pytest.raises(EOFError):
        spawn(fan_out, True).result()
    assert fan_out(False) == list("ABCDE")
    keys = [set(noted(item)) for item in "abcde"]
    assert [len(each) for each in keys] == [1] * 5
    assert len(set.union(*keys)) == 5
    assert sum(len(noted(item)) for item in "abcde") <= 7  # two were under way


def test_a_tool_that_has_been_renamed_since_it_ran_is_not_run_under_its_new_name():
    def program(name):
        term = chain([("paid", call(name))], call("file", "paid"))
        tools = {name: lambda: note("pay"), "file": lambda paid: 1 / 0}
        return Program.from_term(term, tools=tools, session=URL)

    with pytest.raises(ToolExecutionError):
        program("pay").invoke(conversation_id="job")
    with pytest.raises(ReplayMismatchError, match="'pay' was called"):
        program("charge").resume("job")
    assert len(noted("pay")) == 1


def test_an_unnamed_term_does_not_give_another_terms_value():
    Program.from_term(call("pay"), tools={"pay": list}, session=URL).invoke(conversation_id="o1")
    refund = Program.from_term(call("refund"), tools={"refund": list}, session=URL)
    with pytest.raises(InputError, match="another term's"):
        refund.invoke(conversation_id="o1")
