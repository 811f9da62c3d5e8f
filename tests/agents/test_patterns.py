"""What sets each pattern apart, and that none of them passes its bound."""

import asyncio
import threading
from math import inf

import pytest
from pydantic import BaseModel

import fsm_llm
from fsm_llm import Budget, Program, create_agent
from fsm_llm.stdlib import agents as a
from fsm_llm.testing import FunctionOracle, ScriptedOracle, tool_calls
from fsm_llm.types import BudgetExceededError, ConfigurationError, FSMError
from tests.agents.helpers import Stage, add, adding, name_of, said


def test_react_takes_two_calls_for_one_use_of_a_tool():
    model = Stage(think=[adding(), "It is 3."])
    result = create_agent("Be exact.", [add], oracle=model)("1 + 2?")
    assert (result.answer, result.success, result.oracle_calls) == ("It is 3.", True, 2)
    assert result.trace.tool_calls == [a.ToolCall("add", {"a": 1, "b": 2})]
    roles = [(each["role"], each["content"]) for each in model.requests[1].messages]
    assert roles == [("system", "Be exact."), ("user", "1 + 2?"), ("assistant", ""), ("tool", "3")]


def test_react_out_of_rounds_answers_with_what_it_has():
    model = Stage(think=adding(), conclude="About 3.")
    result = a.ReactAgent([add], max_iterations=2, oracle=model).run("?")
    assert (result.answer, result.success) == ("About 3.", False)
    assert [each.tool_choice for each in model.requests] == ["auto", "auto", "none"]


def test_rewoo_plans_unseen_and_passes_results_on():
    def step(**arguments):
        return {"plan": "", "tool": "add", "arguments": arguments}

    steps = [step(a=1, b=2), step(a="#E1", b="#E1"), step(a="#E9", b=0)]
    model = Stage(plan={"steps": steps}, solve="6")
    agent = a.REWOOAgent([add], oracle=model)
    assert agent.run("Double 1 + 2").oracle_calls == 2 == agent.explain().calls.least
    [evidence] = model.prompts("solve")
    assert 'add({"a": 3, "b": 3}) gave: 6' in evidence
    assert "needs #E9, which has no result" in evidence


def test_reflexion_starts_afresh_with_its_lessons():
    model = Stage(think=[adding(), "wrong", "right"], reflect="Count again.")
    judge = lambda c: a.EvaluationResult(c["final_answer"] == "right", feedback="too low")  # noqa: E731
    result = a.ReflexionAgent([add], judge, oracle=model).run("Sum")
    assert (result.answer, result.success) == ("right", True)
    assert "too low" in model.prompts("reflect")[0]
    [retry] = model.requests[-1].messages
    assert "Count again." in retry["content"]


def test_plan_and_execute_plans_anew_after_a_failed_step():
    model = Stage(
        plan={"steps": ["fetch", "ring", "never"]},
        replan={"steps": ["write"]},
        answer=["fetched", "FAILED: no answer", "written"],
        synthesise="Done.",
    )
    result = a.PlanExecuteAgent(oracle=model).run("Reach Ada")
    assert model.order == ["plan", "answer", "answer", "replan", "answer", "synthesise"]
    assert "fetched" in model.prompts("answer")[1]
    assert "no answer" in model.prompts("replan")[0]
    assert result.success


@pytest.mark.parametrize(
    ("logic", "tries", "calls"),
    [("AND", ["FAILED", "a", "b"], 5), ("OR", ["FAILED", "a"], 4), ("AND", ["at once"], 1)],
)
def test_adapt_divides_only_what_has_failed(logic, tries, calls):
    model = Stage(answer=tries, decompose={"steps": ["x", "y"], "logic": logic}, synthesise="So.")
    result = a.ADaPTAgent(oracle=model).run("Hard")
    assert (result.oracle_calls, result.success) == (calls, True)


def test_the_orchestrators_workers_run_together():
    meeting = threading.Barrier(3, timeout=20)

    def worker(subtask):
        meeting.wait()
        return a.AgentResult(subtask.upper())

    model = Stage(delegate={"steps": ["x", "y", "z", "one too many"]}, synthesise="All.")
    assert a.OrchestratorAgent(worker, max_workers=3, oracle=model).run("Split").success
    assert all(f"Result: {each}" in model.prompts("synthesise")[0] for each in "XYZ")


def test_a_chain_stops_at_a_gate():
    steps = [
        a.ChainStep("outline", "Outline", validation_fn=lambda c: "1." in c["outline"]),
        a.ChainStep("essay", "Essay", response_instructions="Write {it} out."),
    ]
    model = Stage(outline=["1. Bees", "Bees"], essay="Bees hum.")
    agent = a.PromptChainAgent(steps, oracle=model)
    assert agent.run("Bees").answer == "Bees hum."
    assert "1. Bees" in model.prompts("essay")[0]
    assert (agent.run("Bees").success, model.order[2:]) == (False, ["outline"])


def test_self_consistency_votes_across_spellings_and_temperatures():
    answers = {0.5: "7", 0.62: "$1,200.00", 0.75: "1200", 0.88: "9"}

    def sample(request):
        answer = answers.get(request.temperature)
        return {"reasoning": "", "answer": answer} if answer else "I would rather not."

    assert a.SelfConsistencyAgent(oracle=Stage(sample=sample)).run("?").answer == "$1,200.00"
    assert a.SelfConsistencyAgent(5, max, oracle=Stage(sample=sample)).run("?").answer == "9"


def test_a_debate_goes_on_until_the_judge_is_sure():
    rulings = [{"answer": "maybe", "settled": False}, {"answer": "yes", "settled": True}]
    model = Stage(proposal="P", criticism="C", rebuttal="R", judge=rulings)
    result = a.DebateAgent(critic_persona="A pedant.", oracle=model).run("Tea?")
    assert model.order == ["proposal", "criticism", "rebuttal", "judge"] * 2
    assert model.prompts("criticism")[0].startswith("A pedant.")
    assert (result.answer, "Criticism: C" in model.prompts("rebuttal")[0]) == ("yes", True)


def test_the_optimizer_revises_until_code_accepts():
    async def is_short(output, context):
        return a.EvaluationResult(len(output) <= context["most"], feedback="shorter")

    model = Stage(draft="far too long", revise="ok")
    assert a.EvaluatorOptimizerAgent(is_short, oracle=model).run("Go", {"most": 2}).answer == "ok"
    assert "shorter" in model.prompts("revise")[0]
    with pytest.raises(a.EvaluationError, match="returned a str"):
        a.EvaluatorOptimizerAgent(lambda *_: "fine", oracle=model).run("Go")


def test_the_checkers_score_is_held_to_the_threshold():
    scores = [{"feedback": "dull", "score": 6}, {"feedback": "", "score": 7}]
    model = Stage(draft="one", revise="two", check=scores)
    assert a.MakerCheckerAgent("A poet.", "An editor.", oracle=model).run("Go").answer == "two"
    assert [said(each).split("\n")[0] for each in model.requests] == ["A poet.", "An editor."] * 2


def test_reasoning_react_consults_a_strategy_within_its_own_term():
    model = Stage(
        think=[tool_calls(("reason", {"task": "7 eighths?"})), lambda r: r.messages[-1]["content"]],
        choose={"way": "simple_calculator"},
        extract_elements={"quantities": "", "expression": "7/8"},
    )
    result = a.ReasoningReactAgent([add], reasoning_model="wise", oracle=model).run("?")
    assert (result.answer, result.oracle_calls) == ("0.875", 4)
    assert [each.model for each in model.requests] == [None, "wise", "wise", None]


def test_an_agent_as_a_tool_keeps_its_model_and_is_counted():
    inner = a.ReactAgent([add], system_prompt="Inner.", oracle=ScriptedOracle(adding(), "3"))
    tools = a.ToolRegistry().register_agent(inner, "sums", "Does sums.")
    model = Stage(think=[tool_calls(("sums", {"task": "1+2"})), "Three."])
    result = create_agent("Outer.", tools, oracle=model).run("?")
    assert (result.oracle_calls, result.tools_used) == (4, ["sums", "add"])
    assert model.requests[-1].messages[-1]["content"] == "3"


def test_a_swarm_hands_the_task_on():
    desk = a.ReactAgent(system_prompt="You greet.")
    bills = a.ReactAgent([add], system_prompt="You know bills.")
    handoff = tool_calls(("transfer_to_bills", {"note": "about May"}))
    model = Stage({"desk.think": handoff, "bills.think": "It is paid."})
    result = a.SwarmAgent({"desk": desk, "bills": bills}, "desk", oracle=model).run("My bill?")
    assert (result.answer, result.oracle_calls) == ("It is paid.", 2)
    assert "You know bills." in model.requests[0].tools[0]["description"]
    assert "about May" in model.prompts("bills.think")[0]


def diamond(**settings):
    graph = a.AgentGraphBuilder()
    for name in "abcde":
        graph.add_node(name, a.ReactAgent())
    for source, target in ("ab", "ac", "bd", "cd"):
        graph.add_edge(source, target)
    return graph.add_edge("d", "e", lambda c: c["final_answer"] != "d").build(**settings)


def test_a_graph_joins_its_branches_and_follows_conditions():
    model = Stage({f"{name}.answer": name for name in "abcde"})
    result = diamond(oracle=model).run("Go")
    assert (result.answer, result.oracle_calls) == ("d", 4)
    assert model.prompts("d.answer")[0].endswith("B: b\n\nC: c")


def test_typed_output_is_an_instance():
    class Sum(BaseModel):
        total: int

    model = Stage(answer="Three.", output={"total": 3})
    agent = create_agent(config=a.AgentConfig(output_schema=Sum), oracle=model)
    assert agent.run("1+2").structured_output == Sum(total=3)


def endless(request):
    """It asks for all the tools that it may, divides all that it can, and is never content."""
    name = name_of(request).rpartition(".")[2]
    if request.tools:
        last = request.tools[-1]
        arguments = {"task": "more"} if "task" in last["parameters"]["properties"] else {}
        return tool_calls(*[(last["name"], arguments)] * 3)
    steps = {"steps": ["again"] * 9}
    return {
        "plan": {"steps": []} if "anyOf" in str(request.schema) else steps,
        "replan": steps,
        "delegate": steps,
        "decompose": {**steps, "logic": "OR"},
        "evaluate": {"feedback": "no", "passed": False},
        "sample": {"reasoning": "", "answer": "no"},
        "judge": {"answer": "no", "settled": False},
        "check": {"feedback": "no", "score": 0},
        "choose": {"way": "hybrid"},
    }.get(name, "FAILED")


def pair():
    return {name: a.ReactAgent([add], max_iterations=2) for name in "xy"}


PATTERNS = {
    "react": ({"tools": [add]}, 3, 3),
    "rewoo": ({"tools": [add]}, 2, 2),
    "reflexion": ({"tools": [add]}, 19, 19),
    "plan_execute": ({"tools": [add]}, 13, 49),
    "prompt_chain": ({"chain": [a.ChainStep("x", "X"), a.ChainStep("y", "Y")]}, 2, 2),
    "self_consistency": ({}, 5, 5),
    "debate": ({}, 12, 12),
    "orchestrator": ({"tools": [add]}, 17, 17),
    "adapt": ({"tools": [add]}, 47, 47),
    "evaluator_optimizer": ({"evaluation_fn": lambda *_: False}, 4, 4),
    "maker_checker": ({"maker_instructions": "m", "checker_instructions": "c"}, 8, 8),
    "reasoning_react": ({"tools": [add], "max_parallel_calls": 3}, 51, 51),
    "swarm": ({"agents": pair(), "entry_agent": "x", "max_handoffs": 3}, 4, 12),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_model_that_never_stops_stays_within_the_bound(pattern):
    given, calls, most = PATTERNS[pattern]
    settings = {"max_iterations": 2, "oracle": FunctionOracle(endless), "session": "runs.db"}
    agent = create_agent(pattern=pattern, **given, **settings)
    foreseen, result = agent.explain("Go"), asyncio.run(agent.arun("Go"))
    assert foreseen.calls.least <= result.oracle_calls
    assert (result.oracle_calls, foreseen.calls.most) == (calls, most)
    assert foreseen.tokens_in < inf
    assert agent.runs.replay(result.run_id, strict=True).matches
    assert "->" in agent.draw("dot")


def test_a_graph_has_a_bound():
    assert diamond(oracle=ScriptedOracle()).explain().calls.most == 5


def test_a_budget_stops_an_agent_and_a_larger_one_lets_it_go_on():
    model, settings = Stage(think=[adding(), adding(), "3"]), {"session": "runs.db"}
    with pytest.raises(BudgetExceededError):
        a.ReactAgent([add], oracle=model, budget=Budget(calls=2), **settings).run("?", run_id="r")
    assert a.ReactAgent([add], oracle=model, **settings).resume("r").answer == "3"
    assert len(model.requests) == 3


def test_an_agent_that_runs_out_of_time_says_how_to_go_on():
    def slowly(request):
        threading.Event().wait(0.05)
        return adding()

    with pytest.raises(a.AgentTimeoutError, match="resume"):
        a.ReactAgent([add], timeout_seconds=0.02, oracle=FunctionOracle(slowly)).run("?")


def test_a_stream_ends_on_the_answer_and_voids_thoughts():
    def shown(chunks):
        text = ""
        for chunk in chunks:
            text = "" if chunk.reset else text + chunk
        return text

    async def gathered(stream):
        return [chunk async for chunk in stream]

    for read in (list, lambda stream: asyncio.run(gathered(stream))):
        agent = a.ReactAgent([add], oracle=Stage(think=[adding(), "It is 3."]))
        chunks = read(stream := agent.run_stream("?"))
        assert (shown(chunks), len(chunks), stream.result.oracle_calls) == ("It is 3.", 3, 2)


def test_the_model_sees_the_context_but_no_secret_of_it():
    model = Stage(answer="Hi.")
    result = create_agent(oracle=model).run("Greet", {"who": "Ada", "api_key": "k", "_own": 1})
    assert model.prompts("answer") == ['Greet\n\nContext: {"who": "Ada"}']
    assert result.final_context["api_key"] == "k"


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: create_agent(pattern="reakt"), "did you mean 'react'"),
        (lambda: create_agent([add]), "pass tools= by name"),
        (lambda: create_agent(pattern="maker_checker"), "maker_instructions"),
        (lambda: create_agent(pattern="debate", tools=[add]), "uses no tools"),
        (lambda: create_agent(max_iterations=0), "max_iterations"),
        (lambda: create_agent(max_iteration=3), "did you mean 'max_iterations'"),
        (lambda: create_agent(tools={"a b": add}), "letters, digits"),
        (lambda: a.SwarmAgent(pair(), "z"), "no agent 'z'"),
        (lambda: a.AgentGraphBuilder().add_node("a", add).add_edge("a", "a").build(), "cycle"),
    ],
)
def test_a_mistake_is_found_when_the_agent_is_built(build, words):
    with pytest.raises(ConfigurationError, match=words):
        build()


STAGED = {
    "rewoo_term": ["plan"],
    "reflexion_term": ["attempt1", "evaluation", "reflection"],
    "memory_term": ["context"],
    "analytical_term": ["decomposition", "analysis"],
    "deductive_term": ["premises", "inference"],
    "inductive_term": ["examples", "pattern"],
    "abductive_term": ["observation", "hypothesis"],
    "analogical_term": ["source_domain", "mapping"],
    "creative_term": ["divergence", "combination"],
    "critical_term": ["examination", "evaluation"],
    "hybrid_term": ["facets", "strategies", "execution"],
    "calculator_term": ["parsed"],
    "classifier_term": ["domain", "structure", "needs"],
}


@pytest.mark.parametrize("name", STAGED)
def test_each_stage_of_a_factory_reads_the_one_before(name):
    prompts = [f"{{{each}}}+" for each in ["problem", *STAGED[name]]]
    model = FunctionOracle(said)
    result = Program.from_factory(getattr(fsm_llm, name), prompts, oracle=model).invoke(
        inputs={"problem": "p"}
    )
    assert (result.value, result.oracle_calls) == ("p" + "+" * len(prompts), len(prompts))


def test_the_factories_take_their_keywords_and_functions():
    term = fsm_llm.solve_term("{strategy} {solution}", final_prompt="{validation}!")
    inputs = {"problem": "p", "classify": str.upper, "dispatch": lambda way: way * 2}
    assert Program(term, oracle=FunctionOracle(said)).invoke(inputs=inputs).value == "P PP!"
    term = fsm_llm.memory_term("{task}", "{context.n}", context_schema_ref={"type": "object"})
    model = ScriptedOracle({"n": 5}, "five")
    assert Program(term, oracle=model).invoke(inputs={"task": "t"}).value == "five"
    with pytest.raises(FSMError, match="answer_prompt"):
        Program.from_factory(fsm_llm.memory_term, ["only one"])
