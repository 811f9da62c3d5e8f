"""The five patterns that are statecharts."""

import pytest

from fsm_llm import (
    Action,
    Budget,
    Chart,
    MetaBuilderAgent,
    Program,
    ReactAgent,
    ReasoningEngine,
    Worker,
    fmap,
    leaf,
    literal,
    rule,
    tool,
)
from fsm_llm.stdlib import patterns
from fsm_llm.stdlib import workflows as w
from fsm_llm.stdlib.charts import get
from fsm_llm.testing import FunctionOracle, SimulatedClock, tool_calls
from tests.agents.helpers import Stage, add, adding, said

TASK = {"task": "1 + 2?"}


def test_the_writer_answers_every_call_and_says_what_it_did():
    both = tool_calls(("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4}))
    result = patterns.tool_writer([add], oracle=Stage(write=[both, "3 and 7"])).start(TASK)
    [(name, data)] = result.emitted
    assert (name, [each["text"] for each in data["uses"]]) == ("SYSTEM_MESSAGE", ["3", "7"])
    assert (result.output, result.oracle_calls) == ({"answer": "3 and 7"}, 2)


def test_reflection_writes_again_after_the_critic():
    model = Stage(write=[adding(), "first", "second"], critique="Say more.")
    result = patterns.reflection([add], oracle=model).start(TASK)
    assert (result.output["answer"], model.order[2:]) == ("second", ["critique", "write"])
    assert "first\n\nA critic says:\nSay more." in model.prompts("write")[-1]
    assert [each.name for each in result.emitted] == ["SYSTEM_MESSAGE", "CRITIQUE"]


def team():
    echo = Chart("echo", description="Repeats.")
    echo.final("done", output={"answer": get("task")}, entry=Action(emit="ECHOED"))
    return {"shout": lambda task: task.upper(), "echo": echo.build(), "sums": ReactAgent([add])}


def test_the_planner_gives_work_to_functions_machines_and_agents():
    orders = [tool_calls((name, {"task": name})) for name in ("shout", "echo", "sums", "done")]
    model = Stage(plan=orders, think=[adding(), "three"], summarise="All.")
    result = patterns.collaboration(team(), oracle=model).start(TASK)
    assert all(x in model.prompts("summarise")[0] for x in (": SHOUT", ": echo", ": three"))
    assert (result.output["answer"], result.emitted[1].name) == ("All.", "ECHOED")


def test_each_call_waits_for_the_approver_and_not_for_the_user():
    made, clock = [], SimulatedClock()
    pay = tool("pay", requires_approval=True)(lambda amount: made.append(amount))
    model = Stage(write=[tool_calls(*[("pay", {"amount": n}) for n in (1, 2, 3)]), "Done."])
    desk = patterns.human_approval([pay], oracle=model, clock=clock)
    run = (result := desk.start(TASK)).conversation_id
    assert result.emitted[0].data["request"] == 1
    desk.send(run, "USER_MESSAGE", {"text": "approve", "request": 1})
    assert made == []
    for _ in range(2):  # the second is stale, and must not approve the next call
        desk.send(run, "APPROVE", {"request": 1, "arguments": {"amount": 10}})
    desk.send(run, "REFUSE", {"request": 2, "reason": "Too much."})
    clock.advance("7d")
    assert (made, desk.resume(run).output) == ([10], {"answer": "Done."})
    assert all(words in said(model.requests[-1]) for words in ("Too much.", "Nobody decided"))


def design(tool="add", value="{task}"):
    arguments = [{"name": "a", "value": "1"}, {"name": "b", "value": "2"}]
    steps = [
        {"name": "sum", "kind": "tool", "tool": tool, "arguments": arguments, "jumps": []},
        {"name": "tell", "kind": "write", "prompt": f"{value} It is {{sum}}."},
        {"name": "end", "kind": "end", "say": "{tell}"},
    ]
    return {"name": "made up", "steps": steps}


def test_a_model_writes_a_machine_mends_it_and_it_runs_as_a_child():
    def model(request):
        if not request.schema:
            return said(request)
        return design() if "'tsak' is no field" in said(request) else design(value="{tsak}")

    maker = patterns.agent_creation([add], oracle=FunctionOracle(model))
    assert maker.start(TASK, conversation_id="r").oracle_calls == 2
    Worker(maker).drain()
    assert maker.resume("r").output == {"answer": "1 + 2? It is 3."}
    assert [run.id for _, run in maker.runs.tree("r")] == ["r", "r/made"]


def test_the_child_spends_its_parents_budget():
    maker = patterns.agent_creation([add], oracle=Stage(design=design()), budget=Budget(calls=1))
    maker.start(TASK, conversation_id="r")
    Worker(maker).drain()
    assert "budget is 1 call" in str(maker.resume("r").error)


def one_state(**keys):
    work = {**keys, "transitions": [{"target_state": "b"}]}
    return {"name": "x", "initial_state": "a", "states": {"a": work, "b": {"type": "final"}}}


def invoking(term):
    return one_state(invoke={"term": term.model_dump(mode="json")})


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (one_state(invoke={"tool": "rob"}), "calls 'rob', which it is not granted"),
        (invoking(fmap(rule("rob", literal(0)), literal([1]))), "no tool 'rob'"),
        (one_state(invoke={"machine": "other.yaml"}), "valid dictionary"),
        (one_state(entry={"send": "PAY", "to": "victim"}), "to its parent alone"),
        (invoking(leaf("Hi", model_override="dear")), "no model"),
        ("import os", "valid dictionary"),
    ],
)
def test_a_machine_that_was_made_gets_no_more_than_its_grant(machine, words):
    robbed, chart = [], Chart("parent", ["machine"], actors={"made": {"tools": ["add"]}})
    chart.state("run", entry=Action(spawn="made", machine=get("machine"))).on("done.made", "end")
    chart.final("end")
    tools = {"add": add, "rob": lambda *x: robbed.append(x)}
    parent = Program.from_fsm(chart.build(), tools=tools, oracle=Stage())
    parent.start({"machine": machine}, conversation_id="r")
    Worker(parent).drain()
    with pytest.raises(Exception, match=words):
        raise parent.resume("r").error
    assert robbed == []


@pytest.mark.parametrize(
    ("make", "calls"),
    [
        (lambda **s: patterns.tool_writer([add], max_rounds=3, **s), 4),
        (lambda **s: patterns.reflection([add], max_rounds=3, **s), 4),
        (lambda **s: patterns.collaboration({"add": str}, max_rounds=3, **s), 5),
        (lambda **s: patterns.human_approval([add], **s), 1),
        (lambda **s: patterns.agent_creation([add], **s), 3),
    ],
)
def test_a_model_that_never_stops_stays_within_the_bound(make, calls):
    again = tool_calls(("add", {"task": "more"}))
    program = make(oracle=Stage(write=again, plan=again, summarise=".", design=design(value="{x}")))
    assert program.start(TASK).oracle_calls == calls <= program.explain().start.calls.most < 100


def test_an_agent_is_a_workflows_step_with_its_calls_counted():
    agent = ReactAgent([add], oracle=Stage(think=[adding(), "3"]))
    flow = w.linear_workflow("sums", "", [w.agent_step("ask", "", agent)])
    result = w.WorkflowEngine().register_workflow(flow).start(TASK)
    assert (result.context["agent_answer"], result.oracle_calls) == ("3", 2)


def test_the_librarys_own_machines_draw_no_warning(caplog):
    for make in (patterns.tool_writer, patterns.reflection, patterns.human_approval):
        make([add], oracle=Stage())
    patterns.collaboration({"add": str}, oracle=Stage())
    patterns.agent_creation([add], oracle=Stage())
    ReasoningEngine(oracle=Stage())
    MetaBuilderAgent(oracle=Stage())
    assert caplog.messages == []
