"""The workflow library."""

import asyncio
import functools
import threading
from types import SimpleNamespace

import pytest

from fsm_llm import (
    ConfigurationError,
    Program,
    branch_term,
    leaf,
    linear_term,
    literal,
    parallel_term,
    react_term,
    retry_term,
    switch_term,
    tool,
)
from fsm_llm.stdlib import workflows as w
from fsm_llm.stdlib.workflows import WorkflowEvent, WorkflowStatus, WorkflowStep, WorkflowStepResult
from fsm_llm.testing import FunctionOracle, ScriptedOracle, SimulatedClock
from fsm_llm.types import OutcomeUnknownError
from tests.bots import machine, to


def in_loop(test):
    @functools.wraps(test)
    def run(*args, **keywords):
        asyncio.run(test(*args, **keywords))

    return run


def engine_of(*steps, **settings):
    settings = {"clock": SimulatedClock(0), "oracle": ScriptedOracle(), **settings}
    engine = w.WorkflowEngine(**settings)
    engine.program = engine.register_workflow(w.linear_workflow("flow", "Flow", steps))
    engine.clock = settings["clock"]
    return engine


async def outcome(*steps, context=None, **settings):
    engine = engine_of(*steps, **settings)
    run = await engine.start_workflow("flow", context)
    engine.clock.advance("1h")
    assert engine.runs.replay(run, strict=True).matches
    return engine.get_workflow_instance(run)


def end(name):
    return w.auto_step(name, name, "", lambda context: {"end": name})


def path(instance):
    return [each.step_id for each in instance.history]


@in_loop
async def test_functions_conditions_and_switches():
    async def price(item):
        return {"total": len(item), "other": 0}

    got = await outcome(
        w.auto_step("take-order", "Take", "2. price", lambda context: {"item": "mug", "no": None}),
        w.api_step("2. price", "Price", price, "check", "low", {"item": "item"}, {"sum": "total"}),
        w.condition_step("check", "Check", lambda context: context["sum"] > 2, "sort", "low"),
        w.switch_step("sort", "Sort", "sum", {"3": "three"}, "low"),
        end("three"),
        end("low"),
        context={"_own": 1},
        session="sqlite:///runs.db",
    )
    assert (got.status, got.current_step_id) == (WorkflowStatus.COMPLETED, "three")
    assert got.context == {"_own": 1, "item": "mug", "no": None, "sum": 3, "end": "three"}
    assert path(got) == ["take-order", "2. price", "check", "sort", "three"]


@in_loop
async def test_a_failure_takes_its_route_or_fails_the_run():
    assert path(await outcome(w.api_step("a", "", lambda: 1 / 0, "", "b"), end("b"))) == ["a", "b"]
    for step in (
        w.api_step("a", "", lambda: 1 / 0),
        w.auto_step("a", "", "", lambda context: 1 / 0),
    ):
        got = await outcome(step)
        assert (got.status, "division by zero" in got.error) == (WorkflowStatus.FAILED, True)
    got = await outcome(w.llm_step("a", "", None, "Go", {}, {}, "b"), end("b"))
    assert (got.status, path(got)) == (WorkflowStatus.FAILED, ["a"])


@in_loop
async def test_a_model_step_is_a_leaf_on_any_model():
    class Own:
        async def generate(self, prompt):
            return f"{prompt} Score: 7."

    mapping = {"score": r"Score: (\d+)", "all": ""}
    steps = (
        w.llm_step("a", "", Own(), "Rate {thing}.", {"thing": "item"}, mapping, "b"),
        w.llm_step("b", "", None, "Say {score}", {}, {"said": "nowhere"}),
    )
    got = await outcome(*steps, context={"item": "{x}"}, oracle=ScriptedOracle("Seven"))
    assert got.context == {
        "item": "{x}",
        "score": "7",
        "all": "Rate {x}. Score: 7.",
        "said": "Seven",
    }
    assert engine_of(*steps).program.explain().calls.most == 2
    assert engine_of(*steps).program.explain().start.calls == (2, 2)


def paying():
    wait = w.wait_event_step("pay", "", "paid", "ok", 60, "late", {"ref": "id"})
    return w.timer_step("pause", "", 10, "pay"), wait, end("ok"), end("late")


@in_loop
async def test_events_go_to_one_run_or_to_all_that_wait_and_an_early_one_is_kept():
    engine = engine_of(*paying())
    early, one, two = [await engine.start_workflow("flow") for _ in range(3)]
    assert await engine.process_event(WorkflowEvent("paid", {"id": 0})) == []
    assert await engine.process_event(WorkflowEvent("paid", {"id": 1}, early)) == []
    engine.clock.advance(10)
    assert engine.get_workflow_context(early) == {"ref": 1, "end": "ok"}
    assert await engine.process_event(WorkflowEvent("paid", {"id": 2}), one) == [one]
    assert engine.get_active_workflows() == [two]
    assert await engine.process_event(WorkflowEvent("paid")) == [two]
    late = await engine.start_workflow("flow")
    engine.clock.advance(70)
    assert engine.get_workflow_context(late) == {"end": "late"}
    assert engine.get_statistics()["status_breakdown"] == {"completed": 4}
    with pytest.raises(w.WorkflowEventError, match="did you mean 'paid'"):
        await engine.process_event(WorkflowEvent("payd"), late)


@in_loop
async def test_timeouts_cancelling_and_limits():
    engine = engine_of(*paying(), max_concurrent_workflows=2, max_completed_instances=1)
    slow = await engine.start_workflow("flow", workflow_timeout=30)
    other = await engine.start_workflow("flow", instance_id="other")
    with pytest.raises(w.WorkflowResourceError):
        await engine.start_workflow("flow")
    assert [await engine.cancel_workflow(other) for _ in "12"] == [True, False]
    engine.clock.advance(30)
    assert engine.get_workflow_status(other) == WorkflowStatus.CANCELLED
    assert engine.get_workflow_instance(slow).error == "the workflow has timed out"
    await engine.start_workflow("flow")
    assert engine.get_workflow_instance(slow) is None


@in_loop
async def test_the_engine_fires_timers_by_itself_and_after_a_restart():
    def make():
        engine = w.WorkflowEngine(session="runs.db", model="local")
        engine.register_workflow(w.linear_workflow("flow", "", [w.timer_step("t", "", 0.3)]))
        return engine

    first, second = make(), make()
    run = await first.start_workflow("flow")
    await first.shutdown()
    await second.start()
    for _ in range(600):
        if second.get_workflow_status(run) == WorkflowStatus.COMPLETED:
            break
        await asyncio.sleep(0.05)
    await second.shutdown()
    assert second.get_workflow_instance(run).completed_at


@in_loop
async def test_parallel_steps_run_together_and_may_wait():
    meeting = threading.Barrier(2, timeout=20)
    both = [w.auto_step(name, "", "unused", lambda context: {"n": meeting.wait()}) for name in "ab"]
    got = await outcome(w.parallel_step("all", "", [*both, w.timer_step("t", "", 5)]))
    assert (sorted(got.context), sorted(got.context.values())) == (["step_0_n", "step_1_n"], [0, 1])
    total = w.parallel_step("all", "", [end("x"), end("y")], "", None, lambda got: {"n": len(got)})
    assert (await outcome(total)).context == {"n": 2}
    broken = [end("x"), w.auto_step("y", "", "", lambda context: 1 / 0)]
    assert path(await outcome(w.parallel_step("all", "", broken, "", "b"), end("b"))) == [
        "all",
        "b",
    ]


@pytest.mark.parametrize(("failures", "last"), [(2, "ok"), (9, "bad")])
@in_loop
async def test_a_retry_waits_longer_each_time(failures, last):
    clock, times = SimulatedClock(0), []

    def flaky():
        times.append(clock.now())
        return 1 / (len(times) > failures)

    step = w.retry_step("r", "", w.api_step("a", "", flaky, "ok", "bad"), 2, 10)
    got = await outcome(step, end("ok"), end("bad"), clock=clock)
    assert (times, path(got)) == ([0, 10, 30], ["r", last])


@in_loop
async def test_a_call_that_may_have_acted_is_not_retried():
    calls = []

    async def slow(context):
        calls.append(1)
        await asyncio.sleep(60)

    got = await outcome(w.retry_step("r", "", w.auto_step("a", "", "", slow, timeout=0.05), 3, 0))
    assert (got.status, calls, "in time" in got.error) == (WorkflowStatus.FAILED, [1], True)


@in_loop
async def test_an_idempotent_function_goes_on_after_a_crash_with_its_key():
    class Crash(BaseException):
        pass

    keys = []

    @tool(idempotent=True)
    async def charge(idempotency_key):
        keys.append(idempotency_key)
        if len(keys) == 1:
            raise Crash

    engine = engine_of(w.api_step("a", "", charge, "b"), end("b"), session="runs.db")
    with pytest.raises(Crash):
        await engine.start_workflow("flow", instance_id="one")
    assert engine.get_workflow_status("one") == WorkflowStatus.RUNNING
    await engine.advance_workflow("one")
    assert (engine.get_workflow_context("one"), keys) == ({"end": "b"}, keys[:1] * 2)


NAMES = machine(
    {
        "ask": {
            "required_context_keys": ["name"],
            "say": "Name, {title}?",
            "transitions": [to("bye", needs=["name"])],
        },
        "bye": {"say": "Bye, {name}."},
    },
    fields={"name": {"type": "string"}, "title": {"source": "host"}},
)
HEARS = FunctionOracle(lambda request: {"name": "Ada"})


def talk(**more):
    mappings = {"initial_context": {"title": "t"}, "context_mapping": {"who": "name"}}
    return w.conversation_step("talk", "", "ok", fsm_definition=NAMES, **mappings, **more), end(
        "ok"
    )


@in_loop
async def test_a_conversation_plays_its_script():
    got = await outcome(
        *talk(auto_messages=["hm", "Ada", "unheard"]), context={"t": "Dr"}, oracle=HEARS
    )
    assert got.context["who"] == "Ada"
    assert got.context["conversation_talk_data"] == {"title": "Dr", "name": "Ada"}


@in_loop
async def test_or_waits_for_a_person():
    engine = engine_of(*talk(conversation_timeout=60), oracle=HEARS)
    run, other = [await engine.start_workflow("flow", {"t": "Dr"}) for _ in "12"]
    assert engine.get_workflow_instance(run).reply == "Name, Dr?"
    assert (await engine.send_message(run, "Ada")).value == "Bye, Ada."
    assert engine.get_workflow_context(run)["who"] == "Ada"
    engine.clock.advance(60)
    assert engine.get_workflow_instance(other).error == "step 'talk' did not end in time"
    with pytest.raises(w.WorkflowStateError):
        await engine.send_message(other, "Ada")


@in_loop
async def test_an_agent_is_any_program_and_its_calls_are_the_workflows():
    term = react_term("Pick for {question}", "Got {observation}")
    echo = FunctionOracle(lambda request: request.messages[-1]["content"])
    agents = {
        "Got Pick for Find x": Program.from_term(term, oracle=echo),
        "Got PICK FOR FIND X": Program.from_term(
            term, oracle=echo, tools={"tool_dispatch": str.upper}
        ),
        "Name, ?": Program.from_fsm(NAMES, oracle=HEARS),
        "Find x!": SimpleNamespace(
            run=lambda task: SimpleNamespace(answer=f"{task}!", success=True)
        ),
    }
    for answer, agent in agents.items():
        step = w.agent_step("a", "", agent, "Find {thing}", "", {"said": "answer"})
        got = await outcome(step, context={"thing": "x"})
        assert got.context == {
            "thing": "x",
            "agent_answer": answer,
            "agent_success": True,
            "said": answer,
        }
    step = w.agent_step("a", "", agents["Got Pick for Find x"])
    assert engine_of(step).program.explain().start.calls.most == 2


class Countdown(WorkflowStep):
    async def execute(self, context):
        left = context["n"] - 1
        return WorkflowStepResult(True, {"n": left}, "count" if left else context["then"])


@in_loop
async def test_a_step_of_ones_own_may_loop_and_lead_anywhere():
    steps = Countdown("count", ""), end("ok")
    got = await outcome(*steps, context={"n": 60, "then": "ok"})
    assert (len(got.history), got.status) == (61, WorkflowStatus.COMPLETED)
    assert "which is no step" in (await outcome(*steps, context={"n": 1, "then": "ko"})).error
    assert "count -> count" in (await outcome(*steps, context={"n": -1, "then": ""})).error


@in_loop
async def test_a_step_runs_alone():
    assert await end("x").execute({}) == WorkflowStepResult(True, {"end": "x"}, "")
    step = w.llm_step("a", "", ScriptedOracle("Hi"), "Greet {who}", {}, {"text": ""}, "next")
    assert await step.execute({"who": "Al"}) == WorkflowStepResult(True, {"text": "Hi"}, "next")
    assert (await w.timer_step("t", "", 0.01, "next").execute({})).next_state == "next"


@in_loop
async def test_two_thousand_steps():
    def count(context):
        return {"n": context["n"] + 1}

    steps = [w.auto_step(f"s{n}", "", f"s{n + 1}" * (n < 1999), count) for n in range(2000)]
    engine = engine_of(*steps)
    assert engine.get_workflow_context(await engine.start_workflow("flow", {"n": 0})) == {"n": 2000}


def test_every_slip_is_named():
    flow = (
        w.create_workflow("flow", "")
        .with_initial_step(w.auto_step("a", "", "shpi"))
        .with_step(end("ship"))
    )
    with pytest.raises(w.WorkflowValidationError, match="did you mean 'ship'"):
        flow.validate()
    with pytest.raises(w.WorkflowValidationError, match="no step leads to 'b'"):
        w.workflow_builder("flow", "").set_initial_step(end("a")).add_step(end("b")).build()
    with pytest.raises(w.WorkflowDefinitionError, match="two steps"):
        w.event_driven_workflow("flow", "", [end("a")], end("a"), [])


def value(term, **inputs):
    model = FunctionOracle(lambda request: request.messages[-1]["content"])
    return Program.from_term(term, oracle=model).invoke(inputs=inputs).value


def test_the_five_terms():
    yes, no = literal("yes"), literal("no")
    assert value(linear_term(("a", leaf("1{x}")), ("b", leaf("2{a}"))), x="0") == "210"
    verdicts = [
        value(branch_term("f", yes, no), input=x, f=lambda x: x) for x in (True, "true", False)
    ]
    assert verdicts == ["yes", "yes", "no"]
    assert value(switch_term("f", {"A": yes}, no), input="a", f=str.upper) == "yes"
    term = parallel_term([("a", leaf("1{x}")), ("b", leaf("2{x}"))])
    assert value(term, x="0") == "1020"
    assert Program.from_term(term, model="local").explain().rounds == (1, 1)
    for enough, last in ((2, 2), (9, 3)):
        tries = iter(range(1, 9))
        given = {
            "body": lambda x, tries=tries: next(tries),
            "ok": lambda n, enough=enough: n >= enough,
        }
        assert value(retry_term("body", "ok"), input=0, **given) == last
    with pytest.raises(ConfigurationError):
        linear_term(("a", yes))


def started(steps, context=None, **settings):
    program = w.WorkflowEngine(**settings).register_workflow(w.linear_workflow("x", "", steps))
    return program, program.start(context, conversation_id="r")


@pytest.mark.parametrize(
    ("raised", "kind"),
    [(ValueError("no"), "WorkflowStepError"), (OutcomeUnknownError("no"), "OutcomeUnknownError")],
)
def test_a_failure_branch_can_tell_whether_the_step_may_have_acted(raised, kind):
    def pay():
        raise raised

    _, result = started([w.api_step("pay", "", pay, "", "other"), w.auto_step("other", "")])
    assert result.context["last_error"]["type"] == kind


def test_a_settled_step_goes_on_with_the_values_that_it_is_given():
    def pay(context):
        raise OutcomeUnknownError("the line went dead")

    steps = [w.auto_step("pay", "", "ship", pay), w.auto_step("ship", "")]
    program = w.WorkflowEngine().register_workflow(w.linear_workflow("x", "", steps))
    with pytest.raises(OutcomeUnknownError):
        program.start(conversation_id="r")
    program.runs.settle("r", result={"receipt": "R-7"})
    assert (program.resume("r").status, program.resume("r").context) == ("done", {"receipt": "R-7"})


def test_a_prompt_with_a_hole_is_not_sent():
    model = ScriptedOracle()
    program, _ = started([w.llm_step("ask", "", None, "Dear {nme}")], {"name": "A"}, oracle=model)
    assert ("reads {nme}" in str(program.resume("r").error), model.requests) == (True, [])


def test_an_event_without_a_mapped_key_leaves_no_stale_value():
    program, _ = started(
        [w.wait_event_step("a", "", "E", event_mapping={"ok": "ok"})], {"ok": True}
    )
    assert not program.send("r", "E", {}).context["ok"]
