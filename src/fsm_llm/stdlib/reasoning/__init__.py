"""Nine ways to reason, each a machine, and the engine that picks one."""

from fsm_llm.primitives.arithmetic import calculate
from fsm_llm.stdlib.reasoning.engine import ReasoningEngine, reasoning_machine
from fsm_llm.stdlib.reasoning.strategies import ReasoningType, strategy_machine
from fsm_llm.stdlib.reasoning.terms import (
    abductive_term,
    analogical_term,
    analytical_term,
    calculator_term,
    classifier_term,
    creative_term,
    critical_term,
    deductive_term,
    hybrid_term,
    inductive_term,
    solve_term,
)
from fsm_llm.types import ReasoningClassificationError, ReasoningExecutionError

__all__ = [
    "ReasoningClassificationError",
    "ReasoningEngine",
    "ReasoningExecutionError",
    "ReasoningType",
    "abductive_term",
    "analogical_term",
    "analytical_term",
    "calculate",
    "calculator_term",
    "classifier_term",
    "creative_term",
    "critical_term",
    "deductive_term",
    "hybrid_term",
    "inductive_term",
    "reasoning_machine",
    "solve_term",
    "strategy_machine",
]
