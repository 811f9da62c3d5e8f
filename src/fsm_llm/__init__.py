"""Stateful LLM programs, written as state machines or λ-terms, on one small typed runtime.

Names load when they are first used, so importing this costs next to nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fsm_llm.dialog import compile_fsm
    from fsm_llm.handlers import (
        BaseHandler,
        FSMHandler,
        HandlerBuilder,
        HandlerTiming,
        compose,
        create_handler,
    )
    from fsm_llm.machine import (
        ClassificationExtractionConfig,
        FieldExtractionConfig,
        FieldSpec,
        FSMDefinition,
        Invariant,
        Invoke,
        State,
        Transition,
        TransitionCondition,
    )
    from fsm_llm.profiles import (
        HarnessProfile,
        ProviderProfile,
        get_harness_profile,
        get_provider_profile,
        register_harness_profile,
        register_provider_profile,
        unregister_harness_profile,
        unregister_provider_profile,
    )
    from fsm_llm.program import Program, Result
    from fsm_llm.runs import Runs
    from fsm_llm.runtime import (
        BUILTIN_OPS,
        Abs,
        App,
        Case,
        Combinator,
        CombinatorOp,
        Fix,
        Leaf,
        Let,
        Oracle,
        ReduceOp,
        Term,
        Var,
        evaluate_logic,
        is_term,
        load_term,
    )
    from fsm_llm.runtime.dsl import (
        abs_,
        app,
        attempt,
        call,
        call_if_given,
        case_,
        chain,
        concat,
        cross,
        emit,
        ffilter,
        field,
        fix,
        fmap,
        host_call,
        leaf,
        let_,
        literal,
        peek,
        record,
        reduce_,
        rule,
        split,
        var,
    )
    from fsm_llm.stdlib.agents import react_term
    from fsm_llm.stores import MemoryStore, SQLiteStore
    from fsm_llm.tools import Tool, tool
    from fsm_llm.types import (
        ASTConstructionError,
        ConfigurationError,
        ConversationEndedError,
        DefinitionError,
        FSMError,
        HandlerExecutionError,
        LLMResponseError,
        OracleError,
        OutcomeUnknownError,
        ProgramModeError,
        StoreError,
        TerminationError,
        ToolExecutionError,
        Usage,
    )

__all__ = [
    "BUILTIN_OPS",
    "ASTConstructionError",
    "Abs",
    "App",
    "BaseHandler",
    "Case",
    "ClassificationExtractionConfig",
    "Combinator",
    "CombinatorOp",
    "ConfigurationError",
    "ConversationEndedError",
    "DefinitionError",
    "FSMDefinition",
    "FSMError",
    "FSMHandler",
    "FieldExtractionConfig",
    "FieldSpec",
    "Fix",
    "HandlerBuilder",
    "HandlerExecutionError",
    "HandlerTiming",
    "HarnessProfile",
    "Invariant",
    "Invoke",
    "LLMResponseError",
    "Leaf",
    "Let",
    "MemoryStore",
    "Oracle",
    "OracleError",
    "OutcomeUnknownError",
    "Program",
    "ProgramModeError",
    "ProviderProfile",
    "ReduceOp",
    "Result",
    "Runs",
    "SQLiteStore",
    "State",
    "StoreError",
    "Term",
    "TerminationError",
    "Tool",
    "ToolExecutionError",
    "Transition",
    "TransitionCondition",
    "Usage",
    "Var",
    "abs_",
    "app",
    "attempt",
    "call",
    "call_if_given",
    "case_",
    "chain",
    "compile_fsm",
    "compose",
    "concat",
    "create_handler",
    "cross",
    "emit",
    "evaluate_logic",
    "ffilter",
    "field",
    "fix",
    "fmap",
    "get_harness_profile",
    "get_provider_profile",
    "host_call",
    "is_term",
    "leaf",
    "let_",
    "literal",
    "load_term",
    "peek",
    "react_term",
    "record",
    "reduce_",
    "register_harness_profile",
    "register_provider_profile",
    "rule",
    "split",
    "tool",
    "unregister_harness_profile",
    "unregister_provider_profile",
    "var",
]

# A name is taken from the first of these modules that has it.
_HOMES = (
    "runtime.dsl",
    "runtime",
    "types",
    "handlers",
    "profiles",
    "machine",
    "dialog",
    "tools",
    "stores",
    "stdlib.agents",
    "runs",
    "program",
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("fsm-llm")
    for home in _HOMES if name in __all__ else ():
        if name in vars(module := import_module(f"fsm_llm.{home}")):
            value = globals()[name] = getattr(module, name)
            return value
    if name.isalpha() and find_spec(f"fsm_llm.{name}"):  # as in fsm_llm.testing.FunctionOracle
        return import_module(f"fsm_llm.{name}")
    raise AttributeError(f"module 'fsm_llm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
