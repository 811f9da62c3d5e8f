"""What a newcomer may well write, and what must then not happen quietly."""

from functools import partial

import pytest

from fsm_llm import Budget, ReasoningEngine, SwarmAgent, create_agent, tool
from fsm_llm.stdlib.patterns import collaboration, human_approval, reflection, tool_writer
from fsm_llm.stdlib.reasoning import calculate
from fsm_llm.testing import ScriptedOracle, tool_calls
from fsm_llm.types import BudgetExceededError, ConfigurationError, FSMError, InputError
from tests.agents.helpers import add, adding

M = {"model": "openai/x"}


async def yielding():
    yield 1


@pytest.mark.parametrize(
    ("slip", "cure"),
    [
        (lambda: create_agent(instructions="Be brief.", **M), "use 'system_prompt'"),
        (lambda: create_agent(pattern="debate", num_round=2, **M), "'num_rounds'"),
        (lambda: create_agent(timeout_seconds=-1, **M), "timeout_seconds must"),
        (lambda: create_agent(output_schema={"name": "string"}, **M), "JSON Schema"),
        (lambda: create_agent(tools=[yielding], **M), "return a list"),
        (lambda: create_agent(budget=Budget(calls=1), **M).as_tool("a", "b"), "the outer one"),
        (lambda: ReasoningEngine(max_retrys=1, **M), "'max_retries'"),
        (lambda: tool_writer([add], max_round=2, **M), "'max_rounds'"),
        (lambda: tool_writer([add], max_rounds=0, **M), "max_rounds must"),
        (lambda: human_approval([add], timeout="soon", **M), "no delay"),
        (lambda: collaboration([add], **M), "a dict from name"),
        (lambda: tool(requires_aproval=True), "'requires_approval'"),
    ],
)
def test_a_slip_is_refused_with_its_cure(slip, cure):
    with pytest.raises(ConfigurationError, match=cure):
        slip()


@pytest.mark.parametrize("pattern", [tool_writer, reflection, human_approval])
def test_a_pattern_without_a_task_calls_no_model(pattern):
    try:
        error = pattern([add], oracle=ScriptedOracle()).start({"tsak": "Add"}).error
    except FSMError as raised:
        error = raised
    assert "start it with a value for 'task'" in str(error)


@pytest.mark.parametrize("key", ["arguments", "parameters"])
def test_an_approver_changes_one_argument_and_a_stale_approval_asks_again(key):
    desk = human_approval([add], oracle=ScriptedOracle(adding(1, 2), "Done."))
    run = desk.start({"task": "Add"}).conversation_id
    assert dict(desk.send(run, "APPROVE", {"request": 7}).emitted)["ADMIN_MESSAGE"]["request"] == 1
    step = desk.send(run, "APPROVE", {"request": 1, key: {"b": 50}})
    assert dict(step.emitted)["SYSTEM_MESSAGE"]["use"]["text"] == "51"


def test_what_a_partial_has_fixed_is_not_the_models_to_see_or_give():
    def orders(user: str, limit: int = 5, **more) -> str:
        """List orders."""
        return user

    mine = tool(partial(orders, user="alice"))
    assert (mine.name, mine.description) == ("orders", "List orders.")
    assert list(mine.spec["parameters"]["properties"]) == ["limit"]
    model = ScriptedOracle(tool_calls(("orders", {"user": "bob"}), ("orders", {})), "Done.")
    refused, made = create_agent(tools=[mine], oracle=model).run("List").trace.steps
    assert (refused["ok"], made["text"]) == (False, "alice")


def test_an_agent_goes_on_under_a_larger_budget():
    model = ScriptedOracle(adding(), "3")
    agent = create_agent(tools=[add], oracle=model, budget=Budget(calls=1))
    with pytest.raises(BudgetExceededError):
        agent.run("Add", run_id="r")
    assert agent.resume("r", budget=Budget(calls=2)).answer == "3"


def test_two_agents_in_a_team_may_both_reason():
    agents = {name: create_agent(name, pattern="reasoning_react") for name in "ab"}
    assert SwarmAgent(agents, "a", oracle=ScriptedOracle("Yes.")).run("Well?").answer == "Yes."


def test_an_id_gives_no_solution_to_another_problem():
    model = ScriptedOracle({"quantities": "", "expression": "1 + 1"})
    engine = ReasoningEngine(strategy="simple_calculator", oracle=model)
    assert engine.solve_problem("One and one?", run_id="r")[0] == "2"
    with pytest.raises(InputError, match="another problem"):
        engine.solve_problem("Two and two?", run_id="r")


def test_decimals_keep_every_digit():
    assert calculate("1234567890123456.78 - 1234567890123456") == "0.78"
    assert calculate("1.00000000000000001 - 1") == "0.00000000000000001"
    with pytest.raises(InputError, match="too large"):
        calculate("1e999999999")
