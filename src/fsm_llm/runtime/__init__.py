"""Terms, their check and their executor. Nothing here does I/O."""

from fsm_llm.runtime import dsl
from fsm_llm.runtime.check import Needs, check
from fsm_llm.runtime.effects import Ask, Call, Conditional, Effect, Emit, Wait
from fsm_llm.runtime.execution import Execution
from fsm_llm.runtime.executor import compile_term
from fsm_llm.runtime.logic import evaluate_logic
from fsm_llm.runtime.ops import BUILTIN_OPS, ReduceOp
from fsm_llm.runtime.oracle import Oracle, Request, Watcher
from fsm_llm.runtime.terms import (
    Abs,
    App,
    Case,
    Combinator,
    CombinatorOp,
    Fix,
    Leaf,
    Let,
    Term,
    Var,
    is_term,
    leaves,
    load_term,
    walk,
)

__all__ = [
    "BUILTIN_OPS",
    "Abs",
    "App",
    "Ask",
    "Call",
    "Case",
    "Combinator",
    "CombinatorOp",
    "Conditional",
    "Effect",
    "Emit",
    "Execution",
    "Fix",
    "Leaf",
    "Let",
    "Needs",
    "Oracle",
    "ReduceOp",
    "Request",
    "Term",
    "Var",
    "Wait",
    "Watcher",
    "check",
    "compile_term",
    "dsl",
    "evaluate_logic",
    "is_term",
    "leaves",
    "load_term",
    "walk",
]
