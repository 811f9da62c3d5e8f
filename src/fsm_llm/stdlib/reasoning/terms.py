"""Reasoning of a fixed shape, with the caller's prompts."""

from __future__ import annotations

from collections.abc import Sequence

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import Schema, call, chain, leaf
from fsm_llm.stdlib.staging import Stage, staged

analytical_term = staged("analytical_term", "decomposition", "analysis", "integration")
deductive_term = staged("deductive_term", "premises", "inference", "conclusion")
inductive_term = staged("inductive_term", "examples", "pattern", "generalization")
abductive_term = staged("abductive_term", "observation", "hypothesis", "selection")
analogical_term = staged(
    "analogical_term", Stage("source", "source_domain"), "mapping", "target_inference"
)
creative_term = staged("creative_term", "divergence", "combination", "refinement")
critical_term = staged("critical_term", "examination", "evaluation", "verdict")
hybrid_term = staged("hybrid_term", "facets", "strategies", "execution", "integration")
calculator_term = staged("calculator_term", Stage("parse", "parsed"), "compute")
classifier_term = staged("classifier_term", "domain", "structure", "needs", "recommendation")


def solve_term(
    validate_prompt: str,
    final_prompt: str,
    *,
    validate_input_vars: Sequence[str] = (),
    final_input_vars: Sequence[str] = (),
    validate_schema_ref: Schema | None = None,
    final_schema_ref: Schema | None = None,
    classify_var: str = "classify",
    dispatch_var: str = "dispatch",
    problem_var: str = "problem",
) -> Term:
    """Two calls about `{solution}`, which is `dispatch({strategy})`, of `classify(problem)`.

    `final_prompt` may name `{validation}` too.
    """
    return chain(
        [
            ("strategy", call(classify_var, problem_var)),
            ("solution", call(dispatch_var, "strategy")),
            ("validation", leaf(validate_prompt, validate_input_vars, validate_schema_ref)),
        ],
        leaf(final_prompt, final_input_vars, final_schema_ref),
    )
