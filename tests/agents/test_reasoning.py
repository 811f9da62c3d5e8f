"""The strategies, the engine around them, and the arithmetic that no model does."""

import asyncio

import pytest

from fsm_llm import Budget, Program, ReasoningEngine, ReasoningType
from fsm_llm.stdlib.reasoning import (
    ReasoningClassificationError,
    ReasoningExecutionError,
    calculate,
    strategy_machine,
)
from fsm_llm.testing import FunctionOracle, ScriptedOracle
from fsm_llm.types import BudgetExceededError, InputError
from tests.agents.helpers import Stage, name_of, said

STATES = {
    "analytical": "decompose analyze_components identify_patterns integrate_findings",
    "deductive": "identify_premises apply_logic derive_conclusion",
    "inductive": "gather_observations identify_commonalities form_hypothesis test_generalization",
    "abductive": "identify_observations generate_hypotheses evaluate_hypotheses "
    "select_best_explanation",
    "analogical": "define_target_problem find_source_analogs map_correspondences "
    "transfer_insights evaluate_analogy_fit",
    "creative": "explore_perspectives generate_ideas combine_concepts evaluate_novelty",
    "critical": "identify_claims examine_evidence analyze_logic consider_alternatives "
    "form_judgment",
    "hybrid": "identify_components apply_analytical apply_logical apply_creative "
    "critical_evaluation integrate_solution finalize_hybrid",
}


@pytest.mark.parametrize("strategy", STATES)
def test_a_strategy_goes_through_its_states_and_each_reads_the_earlier(strategy):
    states = STATES[strategy].split()
    model = Stage({name: f"<{name}>" for name in states})
    output = (
        Program.from_fsm(strategy_machine(strategy), oracle=model).start({"problem": "?"}).output
    )
    assert [each["kind"] for each in output["steps"]] == model.order == states
    assert output["answer"] == f"<{states[-1]}>"
    assert all(f"<{name}>" in said(model.requests[-1]) for name in states[:-1])


def test_the_calculator_leaves_the_sum_to_code_and_is_told_of_a_slip():
    sums = [{"quantities": "", "expression": x} for x in ("apples * 2", "1234567 * 7654321")]
    model = Stage(choose={"way": "simple_calculator"}, extract_elements=sums)
    solution, info = ReasoningEngine(oracle=model).solve_problem("?", {"apples": 3})
    assert (solution, info["oracle_calls"]) == (str(1234567 * 7654321), 3)
    assert "apples is no number" in model.prompts("extract_elements")[1]
    assert info["reasoning_trace"]["reasoning_types_used"] == ["simple_calculator"]


def test_a_rejected_answer_is_tried_again_with_the_reason():
    verdicts = [{"reason": "Socrates is no cat", "is_valid": x} for x in (False, True)]
    model = Stage(
        identify_premises="p", apply_logic="l", derive_conclusion=["a", "b"], validate=verdicts
    )
    engine = ReasoningEngine(strategy="deductive", oracle=model, session="runs.db")
    solution, info = asyncio.run(engine.asolve_problem("?", run_id="r"))
    assert (solution, info["reasoning_trace"]["final_confidence"]) == ("b", 0.5)
    assert "Socrates is no cat" in model.prompts("identify_premises")[1]
    assert (engine.solve_problem("?", run_id="r")[0], len(model.requests)) == ("b", 8)


@pytest.mark.parametrize("strategy", [each.value for each in ReasoningType])
def test_a_model_that_is_never_content_stays_within_the_bound(strategy):
    answers = {
        "choose": {"way": strategy},
        "validate": {"reason": "no", "is_valid": False},
        "extract_elements": {"quantities": "", "expression": "1/0"},
    }
    asked = []
    model = FunctionOracle(lambda ask: asked.append(ask) or answers.get(name_of(ask), "Hm."))
    engine = ReasoningEngine(oracle=model)
    if strategy == "simple_calculator":
        with pytest.raises(ReasoningExecutionError, match="divides by zero"):
            engine.solve_problem("?")
    else:
        assert not engine.solve_problem("?")[1]["is_valid"]
    assert len(asked) == 1 + 4 * (len(STATES.get(strategy, "").split()) + 1)
    assert len(asked) <= engine.explain().calls.most == 41


def test_failures_have_their_own_errors():
    with pytest.raises(ReasoningClassificationError):
        ReasoningEngine(oracle=ScriptedOracle("I cannot say.")).solve_problem("?")
    with pytest.raises(BudgetExceededError):
        ReasoningEngine(
            strategy="creative", oracle=FunctionOracle(said), budget=Budget(calls=2)
        ).solve_problem("?")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^10 ÷ 4 =", "256"),
        ("$1,200 * 15%", "180"),
        ("17 % 5", "2"),
        ("1/3", "0.333333333333"),
        ("max(1,200, 3)", "200"),
        ("round(2.5) + sqrt(16) + factorial(3)", "13"),
        ("-2 ** 64", str(-(2**64))),
    ],
)
def test_arithmetic_is_exact(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os').getcwd()",
        "(1).real",
        "'a' * 9",
        "9**9**9**9",
        "factorial(10**9)",
        "round(1, 10**9)",
        "1e9999",
        "(-1) ** 0.5",
        "(" * 400 + "1" + ")" * 400,
        "1+" * 600 + "1",
        "1\0",
        "",
    ],
)
def test_anything_else_is_refused(expression):
    with pytest.raises(InputError):
        calculate(expression)
