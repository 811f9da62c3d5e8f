"""Events, timers, actions, nesting and invoked work."""

import asyncio
import threading
import time

import pytest

from fsm_llm import (
    Budget,
    FSMError,
    HandlerBuilder,
    HandlerTiming,
    Program,
    attempt,
    call,
    chain,
    field,
    leaf,
    niah_term,
    tool,
    wait,
)
from fsm_llm.testing import FunctionOracle, ScriptedOracle, SimulatedClock
from fsm_llm.types import ConversationEndedError, InputError, InvariantError, TerminationError
from tests.bots import Chat, machine, shop, to, var
from tests.charts.helpers import chart, emitted, logged

FINAL = {"type": "final"}


@pytest.fixture(params=["memory", "sqlite:///runs.db"])
def session(request):
    return request.param


def test_exits_then_actions_then_entries(session):
    go = {"target_state": "b.y", "do": {"emit": "go"}}
    left = logged("l", states={"l1": logged("l1", on={"GO": go})})
    right = logged("r", states={"r1": logged("r1")})
    states = {
        "a": logged("a", type="parallel", states={"l": left, "r": right}),
        "b": logged("b", states={"x": logged("x", on={"N": "y"}), "y": logged("y", on={"N": "x"})}),
    }
    bot = chart(states, session=session)
    first = bot.start()
    assert (emitted(first), first.active) == (
        ["+a", "+l", "+l1", "+r", "+r1"],
        ("a.l.l1", "a.r.r1"),
    )
    second = bot.send(first.conversation_id, "GO")
    assert emitted(second) == ["-r1", "-r", "-l1", "-l", "-a", "go", "+b", "+y"]
    assert (second.state, second.value, second.oracle_calls) == ("b.y", "", 0)
    assert bot.runs.replay(first.conversation_id, strict=True).matches


def test_the_path_numbers_a_transition_as_it_was_written(session):
    go = [to("c"), to("b", logic=True)]  # the second is tried first
    states = {"a": {"on": {"GO": go}}, "b": {"states": {"x": {"on": {"N": "c"}}}}, "c": FINAL}
    bot = chart(states, session=session)
    path = bot.send(bot.start().conversation_id, "GO").path
    assert path == ("states.a.on.GO[1]", "states.b", "states.b.x")


def test_a_payload_is_guarded_and_held_to_the_fields():
    amount = var("_event.data.amount")
    pay = [to("big", logic={">": [amount, 100]}), to("paid", set={"sum": amount})]
    states = {"open": {"on": {"PAY": pay}}, "big": FINAL, "paid": {"output": {"sum": var("sum")}}}
    bot = chart(states, {"fields": {"sum": {"type": "number", "minimum": 1, "source": "host"}}})
    run = bot.start().conversation_id
    with pytest.raises(FSMError, match=r"states.open.on.PAY: 'sum' must be"):
        bot.send(run, "PAY", {"amount": -5})
    with pytest.raises(InputError, match="did you mean 'PAY'"):
        bot.send(run, "PAYY")
    done = bot.send(run, "PAY", {"amount": 5}, message_id="m")
    assert (done.status, done.output, done.context) == ("done", {"sum": 5}, {"sum": 5})
    assert bot.send(run, "PAY", {"amount": 5}, message_id="m") == done
    assert bot.send(bot.start().conversation_id, "PAY", {"amount": 500}).state == "big"


def test_timers_fire_in_order_and_go_with_their_state(session):
    nudge = {"do": {"emit": "nudge"}}
    states = {
        "open": {"after": {"1h": nudge, "2 days": "late"}, "on": {"HOLD": "held"}},
        "held": {"on": {"BACK": "open"}},
        "late": FINAL,
    }
    heard = []
    bot = chart(states, session=session, observers=[lambda result: heard.extend(emitted(result))])
    run = bot.start().conversation_id
    assert (bot.clock.advance("59m"), bot.clock.advance("1m"), heard) == (0, 1, ["nudge"])
    bot.send(run, "HOLD")
    assert bot.clock.advance("9d") == 0
    bot.send(run, "BACK")
    bot.clock.sleep(3 * 86_400)  # no worker runs
    with pytest.raises(ConversationEndedError):
        bot.send(run, "HOLD")
    assert (bot.runs.get(run).state, heard) == ("late", ["nudge"] * 2)
    assert bot.runs.replay(run, strict=True).matches


def test_a_delay_from_the_context_and_an_internal_move_that_keeps_it():
    inner = {"a": {}, "b": {}}
    on = {"B": {"target_state": ".b", "internal": True}}
    bot = chart({"w": {"states": inner, "on": on, "after": {"_limit": "end"}}, "end": FINAL})
    run, other = bot.start({"_limit": 10}).conversation_id, bot.start().conversation_id
    bot.clock.advance(6)
    assert bot.send(run, "B").state == "w.b"
    bot.clock.advance(4)
    assert [bot.runs.get(each).state for each in (run, other)] == ["end", "w.a"]


def test_an_early_event_is_dropped_unless_it_is_deferred():
    states = {"a": {"on": {"X": "b"}}, "b": {"on": {"Y": "c"}}, "c": FINAL}
    for top, state in (({}, "b"), ({"defer": ["Y"]}, "c")):
        bot = chart(states, top)
        run = bot.start().conversation_id
        assert bot.send(run, "Y").state == "a"
        assert bot.send(run, "X").state == state


def regions(**invokes):
    def region(work):
        return {"states": {"work": {"invoke": work, "transitions": [to("ok")]}, "ok": FINAL}}

    inner = {name: region(work) for name, work in invokes.items()}
    return {"both": {"type": "parallel", "states": inner, "transitions": [to("end")]}, "end": FINAL}


def test_regions_work_at_the_same_time_and_end_together():
    meeting = threading.Barrier(2, timeout=20)
    states = regions(a={"tool": "meet", "into": "x"}, b={"tool": "meet", "into": "y"})
    result = chart(states, tools={"meet": meeting.wait}).start()
    assert (result.status, sorted(result.context.values())) == ("done", [0, 1])


def test_the_result_of_work_whose_state_was_left_is_dropped():
    states = regions(a={"tool": "boom", "on_error": "lost"}, b={"tool": "fine", "into": "y"})
    states["lost"] = {"entry": {"set": {"why": var("_error.type")}}}
    result = chart(states, tools={"boom": lambda: 1 / 0, "fine": lambda: 1}).start()
    assert (result.state, result.context) == ("lost", {"why": "ToolExecutionError"})


def working(**invoke):
    work = {"invoke": {"into": "got", "on_error": "lost", **invoke}, "transitions": [to("end")]}
    return {"work": work, "end": FINAL, "lost": FINAL}


@pytest.mark.parametrize(("failures", "state"), [(2, "end"), (3, "lost")])
def test_retries_back_off(failures, state, session):
    clock, times = SimulatedClock(0), []

    def flaky():
        times.append(clock.now())
        return 1 / (len(times) > failures)

    states = working(tool="flaky", retries=2, backoff="10s")
    bot = chart(states, tools=[flaky], clock=clock, session=session)
    run = bot.start().conversation_id
    clock.advance("1h")
    assert (times, bot.runs.get(run).state) == ([0, 10, 30], state)


@pytest.mark.parametrize("how", ["start", "astart"])
def test_a_timeout_cancels_an_async_tool_and_only_an_idempotent_one_is_tried_again(how):
    ended = []

    async def slow():
        try:
            await asyncio.sleep(60)
        finally:
            ended.append("cancelled")

    for is_safe, tries in ((True, 2), (False, 1)):
        ended.clear()
        bot = chart(
            working(tool="slow", timeout="50ms", retries=1), tools=[tool(slow, idempotent=is_safe)]
        )
        result = bot.start() if how == "start" else asyncio.run(bot.astart())
        assert (result.state, ended) == ("lost", ["cancelled"] * tries)
        assert bot.runs.get(result.conversation_id).unknown == (not is_safe)
        assert bot.runs.replay(result.conversation_id, strict=True).matches


def test_a_timer_that_leaves_a_state_cuts_its_work_short():
    release, states = threading.Event(), working(tool="slow")
    states = {**states, "work": {**states["work"], "after": {"50ms": "late"}}, "late": FINAL}
    try:
        assert chart(states, tools={"slow": lambda: release.wait(60)}).start().state == "late"
    finally:
        release.set()


def test_a_timer_counts_from_the_end_of_the_work_before_it():
    clock = SimulatedClock(0)
    states = {**working(tool="slow"), "end": {"after": {"10s": "lost"}}}
    bot = chart(states, tools={"slow": lambda: clock.sleep(100)}, clock=clock)
    bot.start()
    assert (clock.advance(9), clock.advance(1)) == (0, 1)


def test_an_invoked_term_is_made_of_leaves_and_is_explained(session):
    term = chain([("x", leaf("Sum up {text}"))], leaf("Shorten {x}"))
    states = working(term=term.model_dump(), args={"text": "Long"}, model="other")
    del states["work"]["invoke"]["on_error"], states["lost"]
    model = ScriptedOracle("Sum", "S")
    bot = chart(states, oracles={"other": model}, session=session)
    assert bot.explain().start.calls == (2, 2)
    result = bot.start()
    assert (result.context, result.oracle_calls) == ({"got": "S"}, 2)
    assert bot.runs.replay(result.conversation_id, strict=True).matches


def test_an_invoked_term_may_leave_its_pieces_to_the_model():
    states = working(term=niah_term("?").model_dump(), args={"document": "x " * 9000})
    bot = chart(states, oracle=FunctionOracle(lambda request: "x"))
    result = bot.start()
    assert (result.context, result.oracle_calls) == ({"got": "x"}, bot.explain().start.calls.most)
    assert bot.runs.replay(result.conversation_id, strict=True).matches


def test_actions_call_tools_in_order_and_a_failure_fails_the_run():
    seen = []
    entry = [
        {"call": "note", "args": {"x": 1}, "into": "n"},
        {"call": "note", "args": {"x": var("n")}},
    ]
    states = {"a": {"entry": entry, "on": {"GO": "b"}}, "b": {"entry": {"call": "boom"}}}
    bot = chart(states, tools={"note": lambda x: seen.append(x) or x + 1, "boom": lambda: 1 / 0})
    result = bot.send(bot.start().conversation_id, "GO")
    assert (seen, result.status, result.value) == ([1, 2], "failed", "")


def test_a_cycle_without_a_wait_is_named():
    states = {
        "a": {"entry": {"send": "NEXT"}, "on": {"NEXT": "b"}, "max_visits": 3},
        "b": {"transitions": [to("a")]},
    }
    result = chart(states).start()
    assert (result.status, type(result.error)) == ("failed", TerminationError)
    assert "more than 3 times without a wait, in the cycle a -> b -> a" in str(result.error)
    again = {"a": {"entry": {"send": "X"}, "on": {"X": {"do": {"send": "X"}}}}}
    assert "'X' is sent again without end" in str(chart(again).start().error)


def test_no_event_gets_around_an_invariant_or_a_handler():
    paid = []
    states = {"a": {"on": {"GO": "b.pay"}}, "b": {"states": {"pay": {"entry": {"call": "pay"}}}}}
    top, tools = (
        {"invariants": [{"state": "b", "requires": var("ok")}]},
        {"pay": lambda: paid.append(1)},
    )
    bot = chart(states, top, tools=tools)
    assert isinstance(bot.send(bot.start().conversation_id, "GO").error, InvariantError)
    gate = HandlerBuilder("gate").at(HandlerTiming.PRE_TRANSITION).do(lambda context: 1 / 0)
    bot = chart(states, top, tools=tools, handlers=[gate])
    assert (bot.send(bot.start({"ok": True}).conversation_id, "GO").state, paid) == ("a", [])


def test_a_final_state_may_fail_the_run():
    result = chart({"a": {"error": {"cat": ["no ", var("x")]}}}).start({"x": "luck"})
    assert (result.status, str(result.error)) == ("failed", "no luck")


def talking_shop():
    flow = shop()
    inner = {name: flow["states"].pop(name) for name in ("basket", "contact", "review")}
    inner["review"]["after"] = {"1m": {"do": {"emit": "idle"}}}
    flow["states"] = {"form": {"states": inner, "after": {"1h": "dropped"}}, **flow["states"]}
    return {**flow, "initial_state": "form"}


def test_a_dialog_within_a_statechart_keeps_its_ways():
    chat = Chat(talking_shop(), clock=SimulatedClock())
    assert (chat.turn.value, chat.turn.state) == ("A reply.", "form.basket")
    assert chat.to_review().value == "2 mugs for 10?"
    assert chat.say("yes, but 3", count=3, ok=True).value == "3 mugs for 15?"
    assert chat.bot.clock.advance("2m") == 1
    turn = chat.say("yes", ok=True)
    assert (turn.state, turn.oracle_calls, chat.placed) == ("thanks", 2, [("mugs", 3)])
    assert chat.bot.explain().states["form.review"].calls.most == 2
    assert chat.bot.runs.replay(chat.id, strict=True).matches


def test_a_timer_may_speak():
    chat = Chat(talking_shop(), clock=SimulatedClock())
    chat.bot.clock.advance("1h")
    assert chat.bot.history(chat.id)[-1] == {"role": "assistant", "content": "Dropped."}


def test_an_invoked_dialog_takes_the_messages_until_its_state_is_left():
    buy = {"invoke": {"machine": shop(), "returns": ["receipt"]}, "transitions": [to("end")]}
    flow = machine(
        {"buy": {**buy, "after": {"1h": "late"}}, "end": FINAL, "late": {"say": "Late."}}
    )
    chat = Chat(flow, clock=SimulatedClock())
    assert (chat.to_review().stack, chat.turn.state) == (("buy",), "review")
    turn = chat.say("yes", ok=True)
    assert (turn.state, turn.value, turn.context) == ("end", "A reply.", {"receipt": "R-1"})
    chat = Chat(flow, clock=SimulatedClock())
    chat.bot.clock.advance("1h")
    assert (chat.bot.resume(chat.id).value, chat.bot.resume(chat.id).stack) == ("Late.", ())


def test_invoked_statecharts_have_their_own_events_timers_and_output(session):
    def child(event, delay):
        waiting = {"on": {event: "end"}, "after": {delay: "end"}}
        told = [{"emit": event}, {"send": "HEARD", "to": "parent"}]
        return machine({"wait": waiting, "end": {"entry": told, "output": {"by": event}}})

    states = regions(
        a={"machine": child("A", "1h"), "into": "a"}, b={"machine": child("B", "2h"), "into": "b"}
    )
    count = {"set": {"n": {"+": [var("n"), 1]}}}
    bot = chart(states, {"on": {"HEARD": count}}, session=session)
    run = bot.start({"n": 0}).conversation_id
    assert emitted(bot.send(run, "B")) == ["B"]
    bot.clock.advance("1h")
    result = bot.resume(run)
    assert (result.status, result.context["a"], result.context["b"]) == (
        "done",
        {"by": "A"},
        {"by": "B"},
    )
    assert result.context["n"] >= 1
    assert bot.runs.replay(run, strict=True).matches


def test_a_term_may_wait_and_limit_its_time():
    clock = SimulatedClock(100)
    assert Program.from_term(wait(5), clock=clock, oracle=ScriptedOracle()).invoke().value == 105
    slow = FunctionOracle(lambda request: time.sleep(0.5) or "Late")
    term = field(attempt(chain([("x", leaf("Go"))], call(print, "x")), seconds=0.05), "error")
    assert Program.from_term(term, oracle=slow).invoke().value["type"] == "TimedOutError"


def test_a_budget_that_runs_out_in_work_takes_the_error_path():
    bot = chart(working(term=leaf("Go").model_dump(), retries=3), budget=Budget(calls=0))
    assert bot.start().state == "lost"
