"""A state that invokes another machine."""

import json
from pathlib import Path

import pytest

from fsm_llm.formats import inspect_definition
from fsm_llm.types import OracleError, OutcomeUnknownError, ToolNotFoundError
from tests.bots import Chat, machine, shop, to, var

URL = "sqlite:///shop.db"


def tracking():
    look = {"tool": "track", "args": {"code": var("code")}, "into": "town"}
    states = {
        "which": {
            "required_context_keys": ["code"],
            "say": "Which parcel of {item}?",
            "transitions": [to("look", needs=["code"])],
        },
        "look": {"invoke": look, "transitions": [to("found")]},
        "found": {"say": "It is in {town}."},
    }
    fields = {"code": {"sensitive": True}, "item": {}, "town": {"source": "host"}}
    return machine(states, fields=fields, name="tracking")


def with_aside(child=None, **invoke):
    flow = shop()
    flow["fields"]["town"] = flow["fields"]["parcel"] = {"source": "host"}
    flow["states"]["contact"]["transitions"].append(to("aside", description="Asks after a parcel"))
    invoke = {"machine": child or tracking(), "args": {"item": var("item")}, **invoke}
    flow["states"]["aside"] = {"invoke": invoke, "transitions": [to("contact")]}
    return flow


def in_aside(flow, track=lambda code: "Oslo", **settings):
    chat = Chat(flow, tools={"place": lambda item, count: "R-1", "track": track}, **settings)
    chat.say("2 mugs", item="mugs", count=2)
    chat.say("where is my parcel", next_state="aside")
    return chat


def test_the_path_goes_into_the_invoked_machine():
    assert in_aside(with_aside()).turn.path == (
        "states.contact.transitions[1]",
        "states.aside",
        "states.aside.invoke.machine.states.which",
    )


def test_another_task_is_done_and_the_form_resumes_after_a_restart():
    flow = with_aside(into="parcel")
    turn = in_aside(flow, session=URL).turn
    assert (turn.value, turn.state, turn.stack) == ("Which parcel of mugs?", "which", ("aside",))
    assert turn.wants_secret
    chat = Chat(flow, start=False, tools={"place": dict, "track": lambda code: "Oslo"}, session=URL)
    chat.turn = chat.bot.resume(turn.conversation_id)
    turn = chat.say("X-77123", code="X-77123")
    assert (turn.value, turn.state, turn.oracle_calls) == ("It is in Oslo. A reply.", "contact", 2)
    parcel = {"item": "mugs", "code": "[hidden]", "town": "Oslo", "_state": "found"}
    assert turn.context == {"item": "mugs", "count": 2, "parcel": parcel}
    assert chat.say("al@x.org, as for X-77123", email="al@x.org").value == "2 mugs for 10?"
    assert "77123" not in chat.everything_since(1) + str(chat.bot.runs.export(chat.id))
    assert chat.bot.runs.get(chat.id).sealed
    assert chat.bot.runs.replay(chat.id, strict=True).matches


@pytest.mark.parametrize(("merge", "town"), [("update", "Oslo"), ("preserve", "Rome")])
def test_what_it_returns_is_merged(merge, town):
    chat = in_aside(with_aside(returns=["town"], merge=merge), context={"town": "Rome"})
    assert chat.say("X-1", code="X-1").context["town"] == town


@pytest.mark.parametrize(("keys", "state"), [({}, "aside"), ({"on_error": "failed"}, "failed")])
def test_cancelling_it_never_counts_as_having_passed_it(keys, state):
    turn = in_aside(with_aside(**keys)).say("cancel", interruption="cancel")
    assert (turn.state, turn.status) == (state, "done")


def test_a_failed_call_in_it_leaves_both_as_they_were():
    chat = in_aside(with_aside())
    with pytest.raises(OracleError):
        chat.say("X-1", OracleError("down"))
    assert chat.say("X-1", code="X-1").state == "contact"


def test_its_failure_goes_to_on_error_and_its_unknown_outcome_holds_both():
    def doubt(code):
        raise OutcomeUnknownError("timed out")

    flow = with_aside(on_error="failed")
    assert in_aside(flow, lambda code: 1 / 0).say("X-1", code="X-1").value == "Failed."
    chat = in_aside(flow, doubt)
    with pytest.raises(OutcomeUnknownError):
        chat.say("X-1", code="X-1")
    chat.bot.runs.settle(chat.id, result="Bergen")
    assert chat.bot.resume(chat.id).value.startswith("It is in Bergen.")


def test_a_first_message_goes_to_the_machine_that_the_first_state_invokes():
    states = {
        "a": {"invoke": {"machine": tracking()}, "transitions": [to("b")]},
        "b": {"say": "Bye."},
    }
    chat = Chat(machine(states), start=False, tools={"track": lambda code: "Oslo"})
    assert chat.say("X-1", code="X-1").value == "It is in Oslo. Bye."


def test_its_tools_are_checked_before_any_call():
    with pytest.raises(ToolNotFoundError, match="'track'"):
        Chat(with_aside())


def test_a_path_is_beside_its_file_and_the_run_is_pinned_to_what_it_held():
    (folder := Path("flows")).mkdir()
    (folder / "tracking.json").write_text(json.dumps(tracking()))
    (folder / "shop.json").write_text(json.dumps(with_aside("tracking.json")))
    chat = in_aside(folder / "shop.json")
    (folder / "tracking.json").unlink()
    assert chat.bot.runs.replay(chat.id).matches
    [error] = inspect_definition(folder / "shop.json").errors
    assert "states.aside.invoke.machine: flows/tracking.json" in str(error)


def test_a_machine_that_invokes_itself_is_refused():
    Path("shop.json").write_text(json.dumps(with_aside("shop.json")))
    assert "cannot invoke itself" in str(inspect_definition("shop.json").errors[0])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"returns": ["twon"]}, "did you mean 'town'"),
        ({"returns": ["code"]}, "sensitive in 'tracking', and not here"),
        ({"tool": "track"}, "one of 'tool', 'term' and 'machine'"),
        ({"machine": {**tracking(), "initial_state": "wich"}}, "invoke.machine.initial_state"),
    ],
)
def test_a_slip_is_located(keys, words):
    assert words in str(inspect_definition(with_aside(**keys)).errors[0])


def test_a_secret_stays_masked_two_machines_up():
    states = {"a": {"invoke": {"machine": tracking()}, "transitions": [to("b")]}, "b": {"say": "."}}
    chat = in_aside(with_aside(machine(states, name="middle")))
    assert chat.say("X-77123", code="X-77123").state == "contact"
    seen = len(chat.requests)
    chat.say("I told you, X-77123")
    assert "77123" not in chat.everything_since(seen)


def test_a_word_of_the_models_cannot_come_back_as_a_gate():
    child, flow = tracking(), with_aside(returns=["cleared"])
    child["fields"]["cleared"], flow["fields"]["cleared"] = {}, {"source": "host"}
    flow["states"]["aside"]["invoke"]["machine"] = child
    flow["states"]["aside"]["transitions"] = [to("contact", logic=var("cleared"))]
    assert "trust it as the host's" in str(inspect_definition(flow).errors[0])
