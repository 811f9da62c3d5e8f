"""Which move is taken, and what happens on the way."""

import pytest

from fsm_llm import Program, compile_fsm, load_term
from fsm_llm.runtime import Combinator, Leaf, walk
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import (
    InvariantError,
    OracleError,
    TerminationError,
    ToolError,
    ToolExecutionError,
    ToolNotFoundError,
    TransitionEvaluationError,
)
from tests.bots import Chat, machine, shop, to, var

WORDED = {"conditions": [{"description": "the user says so"}]}


def fork(*transitions, **keys):
    ends = {each["target_state"]: {"say": "."} for each in transitions}
    ends.pop("start", None)
    return machine({"start": {"say": "?", "transitions": list(transitions), **keys}, **ends})


@pytest.mark.parametrize(
    ("transitions", "pick", "state"),
    [
        ([to("a")], None, "a"),
        ([to("a"), to("b")], None, "start"),
        ([to("a"), to("b")], "b", "b"),
        ([to("a"), to("b")], "nowhere", "start"),
        ([to("a"), to("b")], ["b"], "start"),
        ([{**to("a"), **WORDED}], None, "start"),
        ([{**to("a"), **WORDED}], "a", "a"),
        ([to("a", logic=False), to("b")], "a", "start"),
        ([to("a", logic=True, priority=1), to("b", priority=2)], "b", "a"),
        ([to("a", logic=True, priority=2), to("b", priority=2)], "b", "b"),
        ([to("a", logic=True, priority=3), to("b", priority=2)], None, "a"),
        ([to("a", needs=["_fsm_id"], priority=1), to("b", priority=2)], "b", "b"),
        ([to("a", logic=True, priority=5), to("b", logic=True, priority=4)], None, "b"),
        ([to("a", logic=True), to("b", logic=True)], None, "a"),
        ([to("a", logic={"<": [var("age"), 18]})], None, "start"),
        ([to("a", logic={"/": [1, 0]}), to("b", logic=True)], "a", "b"),
    ],
)
def test_which_move(transitions, pick, state):
    assert Chat(fork(*transitions)).say("hi", next_state=pick).state == state


def test_the_path_has_the_places_of_this_turn_in_order():
    chat = Chat(shop(), tools={"place": lambda item, count: 1 / 0})
    assert chat.turn.path == ("states.basket",)
    assert chat.say("hm").path == ()
    chat.to_review()
    assert chat.say("yes", ok=True).path == (
        "states.review.transitions[0]",
        "states.order",
        "states.order.invoke.on_error",
        "states.failed",
    )


def test_the_move_is_an_enum_of_targets_with_their_wording():
    chat = Chat(
        fork(to("a", description="x", llm_description="Apples"), to("b", description="Bees"))
    )
    chat.say("hi")
    assert chat.offered()["next_state"]["enum"] == ["a", "b", None]
    assert "Apples" in chat.prompt()
    assert "Bees" in chat.prompt()


def test_no_call_is_made_when_there_is_nothing_to_understand():
    flow = fork(to("a", logic=var("vip")), to("b", logic={"!": var("vip")}))
    assert (turn := Chat(flow).say("hi")).oracle_calls == 0
    assert turn.state == "b"


def test_passing_stops_at_a_choice_that_rests_on_wording():
    flow = shop()
    flow["states"]["contact"]["transitions"].append(to("dropped", description="gives up"))
    assert Chat(flow).to_review().state == "contact"


def working(*transitions, tool=lambda: 1, invoke=(), keys=(), **top):
    flow = fork(*transitions, invoke={"tool": "work", "into": "n", **dict(invoke)}, **dict(keys))
    if on_error := dict(invoke).get("on_error"):
        flow["states"][on_error] = {"say": "Oops."}
    return Chat({**flow, **top}, tools={"work": tool}).turn


def test_where_no_message_is_awaited_no_condition_means_else():
    otherwise, one = to("other", priority=0), to("one", logic={"==": [var("n"), 1]}, priority=9)
    assert working(otherwise, one).state == "one"
    assert working(otherwise, one, tool=lambda: 2).state == "other"


def test_set_reads_the_context_as_it_was_and_null_clears():
    turn = working(to("end", set={"n": None, "m": {"+": [var("n"), 1]}, "pair": {"a": 1, "b": 2}}))
    assert turn.context == {"m": 2, "pair": {"a": 1, "b": 2}}


def test_a_failing_set_names_its_place_and_takes_no_move():
    with pytest.raises(TransitionEvaluationError, match=r"start.transitions\[0\].set.*absent"):
        Chat(fork(to("a", set={"n": {"+": [var("n"), 1]}}))).say("hi")


def test_a_cycle_stops_at_max_visits():
    calls = []
    turn = working(
        to("start"), to("end", logic=False), tool=lambda: calls.append(1), keys={"max_visits": 3}
    )
    assert (turn.status, len(calls), type(turn.error)) == ("failed", 3, TerminationError)
    assert "start -> start" in str(turn.error)


def test_a_long_cycle_within_its_bound_ends():
    count = iter(range(1, 9999))
    loop = to("start", logic={"<": [var("n"), 2000]})
    assert (
        working(loop, to("end"), tool=lambda: next(count), keys={"max_visits": 2000}).state == "end"
    )


def test_a_broken_invariant_fails_the_run_before_the_state_acts():
    chat = Chat(
        {**shop(), "invariants": [{"state": "order", "requires": {"<": [var("total"), 10]}}]}
    )
    chat.to_review()
    turn = chat.say("yes", ok=True)
    assert (turn.status, turn.state, chat.placed) == ("failed", "review", [])
    assert isinstance(turn.error, InvariantError)


@pytest.mark.parametrize("tool", [lambda: 1 / 0, lambda: "many", lambda: object()])
def test_a_failed_tool_takes_the_error_path_or_fails_the_run(tool):
    fields = {"n": {"type": "integer", "source": "host"}}
    turn = working(to("end"), tool=tool, invoke={"on_error": "oops"}, fields=fields)
    assert (turn.state, turn.status, turn.error) == ("oops", "done", None)
    turn = working(to("end"), tool=tool, fields=fields)
    assert (turn.state, turn.status) == ("start", "failed")
    assert isinstance(turn.error, ToolExecutionError)


def test_the_text_false_from_a_tool_opens_no_gate():
    fields = {"n": {"type": "boolean", "source": "host"}}
    turn = working(to("in", logic=var("n")), to("out"), tool=lambda: "false", fields=fields)
    assert turn.state == "out"


def test_tools_are_needed_only_to_run_and_then_before_any_call():
    bot = Program.from_fsm(shop(), oracle=ScriptedOracle(), tools={"plase": print})
    with pytest.raises(ToolNotFoundError, match=r"'place' in state 'order' \(there is 'plase'\)"):
        bot.start()
    with pytest.raises(ToolError, match="does not fit"):
        Chat(shop(), tools={"place": lambda thing: 1})


@pytest.mark.parametrize("failing", ["understand", "reply"])
def test_a_failure_before_any_action_leaves_the_conversation_as_it_was(failing):
    chat = Chat(shop())
    before = chat.bot.store.load(chat.id), chat.bot.history(chat.id)
    chat.reply = OracleError("down")
    with pytest.raises(OracleError):
        chat.say("2 mugs", OracleError("down") if failing == "understand" else {"count": 2})
    assert (chat.bot.store.load(chat.id), chat.bot.history(chat.id)) == before


def test_once_a_tool_has_acted_a_failed_reply_still_commits():
    chat = Chat(shop())
    chat.to_review()
    chat.reply = OracleError("429")
    turn = chat.say("yes", ok=True)
    assert (turn.state, turn.status, str(turn.error)) == ("thanks", "done", "429")
    assert turn.value.startswith("Sorry")
    assert chat.placed == [("mugs", 2)]


def test_a_dialog_is_a_real_term():
    term = compile_fsm(shop())
    nodes = list(walk(term))
    guards = [n.data["logic"] for n in nodes if isinstance(n, Combinator) and n.op == "rule"]
    assert {"==": [var("ok"), True]} in guards
    assert any("CONTACT" in node.template for node in nodes if isinstance(node, Leaf))
    oracle = ScriptedOracle({"item": "mugs", "count": 2}, "Your email?")
    loaded = Program.from_term(
        load_term(term.model_dump_json()), oracle=oracle, tools={"place": print}
    )
    event = {"type": "message", "text": "2 mugs"}
    outcome = loaded.invoke(inputs={"snapshot": None, "event": event}).value
    assert (outcome["snapshot"]["state"], outcome["reply"]) == ("contact", "Your email?")
