"""No call that needs a person is made without one."""

import threading
from pathlib import Path

import pytest

from fsm_llm import (
    AgentGraphBuilder,
    Chart,
    HumanInTheLoop,
    Program,
    ReactAgent,
    Runs,
    SwarmAgent,
    Worker,
    call,
    create_agent,
    tool,
)
from fsm_llm.cli import main
from fsm_llm.stdlib.agents import ApprovalPendingError, ToolValidationError
from fsm_llm.testing import ScriptedOracle, tool_calls
from fsm_llm.types import FSMError, InputError, ReplayMismatchError
from tests.agents.helpers import Stage, add, adding
from tests.servers import ChatServer

STORE = "runs.db"


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool(requires_approval=True)
    def pay(to: str, amount: int) -> str:
        paid.append((to, amount))
        return "paid"

    return pay


def paying(*amounts):
    calls = (("pay", {"to": f"p{n}", "amount": x}) for n, x in enumerate(amounts))
    return Stage(think=[tool_calls(*calls, text="They are due."), "Done."])


def test_of_three_calls_one_yes_one_no_and_one_unanswered_only_the_first_runs(pay, paid):
    model = paying(1, 2, 3)

    def agent():  # as in a new process each time
        return ReactAgent([pay], oracle=model, session=STORE)

    result = agent().run("Pay them")
    run, (first, second, third) = result.run_id, result.pending
    assert (result.status, paid, Runs(STORE).get(run).status) == ("waiting", [], "approval")
    assert (first.reasoning, first.context_summary) == ("They are due.", "Pay them")

    agent().approve(run, first.id)
    assert agent().refuse(run, second.id, reason="twice").pending == [third]
    assert (paid, len(model.requests)) == ([("p0", 1)], 1)

    result = agent().approve(run, parameters={"amount": 30}, by="Ada")
    assert (result.answer, result.oracle_calls, paid) == ("Done.", 2, [("p0", 1), ("p2", 30)])
    told = [each["content"] for each in model.requests[-1].messages[-3:]]
    assert "refused: twice" in told[1]
    assert '"amount": 30' in told[2]
    assert Runs(STORE).replay(run, strict=True).matches


def test_a_decision_must_name_one_open_request_and_fit_the_tool(pay, paid):
    agent = ReactAgent([pay], oracle=paying(1, 2))
    run, first = (result := agent.run("Pay")).run_id, result.pending[0].id
    with pytest.raises(InputError, match=f"say which.*{first}"):
        agent.approve(run)
    with pytest.raises(ToolValidationError, match="'lots' is not of type"):
        agent.approve(run, first, parameters={"amount": "lots"})
    agent.refuse(run, first)
    with pytest.raises(InputError, match="decided already"):
        agent.approve(run, first)
    assert paid == []


def test_a_free_tool_does_not_wait_for_one_beside_it(pay):
    both = tool_calls(("pay", {"to": "a", "amount": 1}), ("add", {"a": 1, "b": 2}))
    agent = ReactAgent([pay, add], oracle=Stage(think=both))
    calls = agent.runs.show(agent.run("Go").run_id)["open"]["calls"]
    assert [each["value"] for each in calls if "call" in each] == ["3"]


@pytest.mark.parametrize(
    ("said", "made"), [(True, [1]), ({"amount": 9}, [9]), (False, []), ("no", []), (None, [])]
)
def test_a_callback_decides_on_the_spot(pay, paid, said, made):
    human = HumanInTheLoop(approval_callback=lambda request: said)
    assert ReactAgent([pay], human, oracle=paying(1)).run("Pay").answer == "Done."
    assert [amount for _, amount in paid] == made


def test_a_callback_that_takes_too_long_has_refused(pay, paid):
    heard, never = [], threading.Event()
    human = HumanInTheLoop(None, lambda _: never.wait(), lambda why, _: heard.append(why), 0, 0.02)
    ReactAgent([pay], human, oracle=paying(1)).run("Pay")
    never.set()
    assert (paid, heard) == ([], ["nobody decided on 'pay' in time"])


def test_a_policy_gates_some_calls_and_cannot_lift_a_tools_own_gate(pay, paid):
    human = HumanInTheLoop(lambda call, context: call.parameters.get("a", 0) > context["limit"])
    model = Stage(think=[adding(1), adding(99), paying(1).parts["think"][0]])
    agent = ReactAgent([add, pay], human, oracle=model)
    result = agent.run("Go", {"limit": 10})
    assert [each.parameters for each in result.pending] == [{"a": 99, "b": 2}]
    assert ([x.tool_name for x in agent.approve(result.run_id).pending], paid) == (["pay"], [])


def test_a_call_deep_within_another_agent_waits_too(pay, paid):
    clerk = ReactAgent([pay], oracle=paying(5)).as_tool("clerk", "Pays.", requires_approval=True)
    boss = ReactAgent([clerk], oracle=Stage(think=[tool_calls(("clerk", {"task": "x"})), "Yes."]))
    run = boss.run("Go").run_id
    assert [each.tool_name for each in boss.approve(run).pending] == ["pay"]
    assert (boss.approve(run).answer, paid) == ("Yes.", [("p0", 5)])


def test_an_approval_is_for_the_arguments_that_were_shown(pay, paid):
    def program(amount):
        term = call("pay", to="to", amount=amount)
        return Program(term, tools=[pay], session=STORE, name="t", oracle=ScriptedOracle())

    with pytest.raises(ApprovalPendingError):
        program("n").invoke(inputs={"to": "a", "n": 1, "m": 2}, conversation_id="r")
    Runs(STORE).approve("r")
    with pytest.raises(ReplayMismatchError):
        program("m").resume("r")
    assert paid == []


def test_a_machines_tool_waits_and_no_message_approves_it(pay, paid):
    chart = Chart("till")
    ask = chart.state("ask", say="Well?")
    ask.then(chart.state("pay").invoke(pay, {"to": "a", "amount": 1}).then("done"))
    chart.final("done", say="Paid.")
    till = Program.from_fsm(chart.build(), tools=[pay], oracle=ScriptedOracle({}, {}))
    run = till.start().conversation_id
    for message in ("pay", "approve"):
        with pytest.raises(ApprovalPendingError):
            till.invoke(message, conversation_id=run)
    assert (Worker(till).drain(), paid) == (0, [])
    till.runs.approve(run)
    assert (Worker(till).drain(), paid, till.resume(run).value) == (1, [("a", 1)], "Paid.")


def test_the_commands_approve_and_the_gate_holds_for_a_bare_function(pay, capsys):
    def runs(*words):
        with pytest.raises(SystemExit) as exit:
            main(["runs", *words, "--session", STORE])
        return exit.value.code, "".join(capsys.readouterr())

    agent = ReactAgent([pay], oracle=paying(1, 2), session=STORE)
    first, second = (each.id for each in agent.run("Pay", run_id="r").pending)
    Path("own.py").write_text("def pay(to, amount):\n    print('PAID', amount)\n")
    assert f'approval {first}: pay(to="p0", amount=1) is pending' in runs("show", "r")[1]
    assert runs("approve", "r", first, "--args", '{"amount": 7}', "--by", "Ada")[0] == 0
    with ChatServer("Done.") as server:
        resume = "resume", "r", "--tools", "own.py", "-m", "openai/x", "--api-base", server.url
        code, printed = runs(*resume)
        assert (code, printed.count("PAID"), "PAID 7" in printed) == (1, 1, True)
        assert runs("refuse", "r", second, "--reason", "no")[0] == 0
        code, printed = runs(*resume)
    assert (code, "PAID" in printed, "Done." in printed) == (0, False, True)
    assert 'was approved by "Ada", as {"to": "p0", "amount": 7}' in runs("show", "r")[1]


def watching(log):
    def pay(euros: int) -> str:
        log.append(euros)
        return "paid"

    return pay, HumanInTheLoop(lambda call, context: call.parameters.get("euros", 0) > 100)


def test_an_agent_that_has_lost_its_policy_opens_no_gate(tmp_path):
    (pay, hitl), session = watching(paid := []), f"sqlite:///{tmp_path}/a.db"
    model = ScriptedOracle(tool_calls(("pay", {"euros": 500})))
    create_agent(tools=[pay], hitl=hitl, oracle=model, session=session).run("Pay", run_id="r")
    careless = create_agent(tools=[pay], oracle=ScriptedOracle("Paid."), session=session)
    assert (careless.resume("r").status, paid) == ("waiting", [])
    stranger = create_agent("You are a poet.", oracle=ScriptedOracle("La."), session=session)
    with pytest.raises(FSMError, match="approval was asked for 'pay', and now is not"):
        stranger.approve("r")
    assert (careless.resume("r").answer, paid) == ("Paid.", [500])


@pytest.mark.parametrize("euros", [5, 500])
@pytest.mark.parametrize("team", ["swarm", "graph", "tool", "swarm of watched"])
def test_a_policy_holds_for_the_agents_within(team, euros):
    pay, hitl = watching(paid := [])
    script = [tool_calls(("pay", {"euros": euros})), "Paid.", "Done."]
    own = {"hitl": hitl} if team == "swarm of watched" else {}
    inner, outer = create_agent("Pays.", [pay], **own), {} if own else {"hitl": hitl}
    if team == "graph":
        graph = AgentGraphBuilder().add_node("a", inner)
        agent = graph.build(oracle=ScriptedOracle(*script), **outer)
    elif team == "tool":
        model = ScriptedOracle(tool_calls(("a", {"task": "Pay"})), *script)
        agent = create_agent(tools=[inner.as_tool("a", "Pays.")], oracle=model, **outer)
    else:
        model = ScriptedOracle(tool_calls(("transfer_to_a", {})), *script)
        agents = {"a": inner, "desk": create_agent("Greets.", **own)}
        agent = SwarmAgent(agents, "desk", oracle=model, **outer)
    result = agent.run("Pay")
    if euros > 100:
        assert ([each.tool_name for each in result.pending], paid) == (["pay"], [])
        result = agent.approve(result.run_id)
    assert (result.status, paid) == ("done", [euros])


def test_a_callback_that_nothing_reaches_is_warned_of(caplog):
    hitl = HumanInTheLoop(approval_callback=lambda request: False)
    create_agent(tools=[watching([])[0]], hitl=hitl, oracle=ScriptedOracle())
    assert "no call will reach approval_callback" in caplog.text
