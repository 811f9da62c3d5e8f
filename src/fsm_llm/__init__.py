"""Stateful LLM programs, written as state machines or λ-terms, on one small typed runtime.

Names load when they are first used, so importing this costs next to nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from fsm_llm.compat import paths as _paths

if TYPE_CHECKING:
    from fsm_llm.compat.api import API, ContextMergeStrategy
    from fsm_llm.compat.checking import (
        FSMValidationResult,
        FSMValidator,
        load_fsm_from_file,
        validate_fsm_from_file,
        visualize_fsm_ascii,
        visualize_fsm_from_file,
    )
    from fsm_llm.compat.decorator import (
        DefaultResponse,
        FSMRun,
        FSMState,
        ImmediateStateChange,
        LLMStateMachine,
        LLMUtilities,
        wrap_into_json_response,
    )
    from fsm_llm.compat.executor import Executor
    from fsm_llm.compat.inert import InvalidTransitionError, TransitionEvaluatorConfig
    from fsm_llm.compat.llm import (
        FieldExtractionRequest,
        FieldExtractionResponse,
        LiteLLMInterface,
        LLMInterface,
        ResponseGenerationRequest,
        ResponseGenerationResponse,
    )
    from fsm_llm.compat.memory import ContextCompactor, WorkingMemory
    from fsm_llm.compat.sessions import FileSessionStore, SessionState, SessionStore
    from fsm_llm.dialog import compile_fsm
    from fsm_llm.handlers import (
        BaseHandler,
        FSMHandler,
        HandlerBuilder,
        HandlerTiming,
        compose,
        create_handler,
    )
    from fsm_llm.host.budget import Budget
    from fsm_llm.machine import (
        Action,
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
    from fsm_llm.oracles import limit_provider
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
    from fsm_llm.program import CostAccumulator, LeafCall, Program, Result, Worker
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
        length,
        let_,
        literal,
        peek,
        pieces,
        record,
        reduce_,
        rule,
        split,
        var,
        wait,
    )
    from fsm_llm.runtime.ops import pure
    from fsm_llm.runtime.planner import ExplainOutput, Plan, PlanInputs, plan
    from fsm_llm.stdlib.agents import react_term
    from fsm_llm.stdlib.charts import Chart
    from fsm_llm.stdlib.classification import (
        ClassificationPromptConfig,
        ClassificationResult,
        ClassificationSchema,
        Classifier,
        HierarchicalClassifier,
        HierarchicalResult,
        HierarchicalSchema,
        IntentDefinition,
        IntentRouter,
        IntentScore,
        MultiClassificationResult,
        classify_hierarchical_term,
        classify_multi_term,
        classify_term,
        intent_router_term,
    )
    from fsm_llm.stdlib.long_context import (
        aggregate_term,
        count_term,
        multi_hop_dynamic_term,
        multi_hop_term,
        niah_padded_term,
        niah_term,
        pairwise_term,
    )
    from fsm_llm.stdlib.workflows import (
        WorkflowEngine,
        branch_term,
        linear_term,
        parallel_term,
        retry_term,
        switch_term,
    )
    from fsm_llm.stores import MemoryStore, SQLiteStore
    from fsm_llm.tools import Tool, tool
    from fsm_llm.types import (
        ASTConstructionError,
        BudgetExceededError,
        ClassificationError,
        ClassificationResponseError,
        ConfigurationError,
        ConversationEndedError,
        DefinitionError,
        FSMError,
        HandlerExecutionError,
        HandlerSystemError,
        LambdaError,
        LLMResponseError,
        OracleError,
        OutcomeUnknownError,
        PlanningError,
        ProgramModeError,
        SchemaValidationError,
        StateNotFoundError,
        StoreError,
        TerminationError,
        ToolExecutionError,
        TransitionEvaluationError,
        Usage,
        WorkflowError,
    )

__all__ = [
    "API",
    "BUILTIN_OPS",
    "ASTConstructionError",
    "Abs",
    "Action",
    "App",
    "BaseHandler",
    "Budget",
    "BudgetExceededError",
    "Case",
    "Chart",
    "ClassificationError",
    "ClassificationExtractionConfig",
    "ClassificationPromptConfig",
    "ClassificationResponseError",
    "ClassificationResult",
    "ClassificationSchema",
    "Classifier",
    "Combinator",
    "CombinatorOp",
    "ConfigurationError",
    "ContextCompactor",
    "ContextMergeStrategy",
    "ConversationEndedError",
    "CostAccumulator",
    "DefaultResponse",
    "DefinitionError",
    "Executor",
    "ExplainOutput",
    "FSMDefinition",
    "FSMError",
    "FSMHandler",
    "FSMRun",
    "FSMState",
    "FSMValidationResult",
    "FSMValidator",
    "FieldExtractionConfig",
    "FieldExtractionRequest",
    "FieldExtractionResponse",
    "FieldSpec",
    "FileSessionStore",
    "Fix",
    "HandlerBuilder",
    "HandlerExecutionError",
    "HandlerSystemError",
    "HandlerTiming",
    "HarnessProfile",
    "HierarchicalClassifier",
    "HierarchicalResult",
    "HierarchicalSchema",
    "ImmediateStateChange",
    "IntentDefinition",
    "IntentRouter",
    "IntentScore",
    "InvalidTransitionError",
    "Invariant",
    "Invoke",
    "LLMInterface",
    "LLMResponseError",
    "LLMStateMachine",
    "LLMUtilities",
    "LambdaError",
    "Leaf",
    "LeafCall",
    "Let",
    "LiteLLMInterface",
    "MemoryStore",
    "MultiClassificationResult",
    "Oracle",
    "OracleError",
    "OutcomeUnknownError",
    "Plan",
    "PlanInputs",
    "PlanningError",
    "Program",
    "ProgramModeError",
    "ProviderProfile",
    "ReduceOp",
    "ResponseGenerationRequest",
    "ResponseGenerationResponse",
    "Result",
    "Runs",
    "SQLiteStore",
    "SchemaValidationError",
    "SessionState",
    "SessionStore",
    "State",
    "StateNotFoundError",
    "StoreError",
    "Term",
    "TerminationError",
    "Tool",
    "ToolExecutionError",
    "Transition",
    "TransitionCondition",
    "TransitionEvaluationError",
    "TransitionEvaluatorConfig",
    "Usage",
    "Var",
    "Worker",
    "WorkflowEngine",
    "WorkflowError",
    "WorkingMemory",
    "abs_",
    "aggregate_term",
    "app",
    "attempt",
    "branch_term",
    "call",
    "call_if_given",
    "case_",
    "chain",
    "classify_hierarchical_term",
    "classify_multi_term",
    "classify_term",
    "compile_fsm",
    "compose",
    "concat",
    "count_term",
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
    "intent_router_term",
    "is_term",
    "leaf",
    "length",
    "let_",
    "limit_provider",
    "linear_term",
    "literal",
    "load_fsm_from_file",
    "load_term",
    "multi_hop_dynamic_term",
    "multi_hop_term",
    "niah_padded_term",
    "niah_term",
    "pairwise_term",
    "parallel_term",
    "peek",
    "pieces",
    "plan",
    "pure",
    "react_term",
    "record",
    "reduce_",
    "register_harness_profile",
    "register_provider_profile",
    "retry_term",
    "rule",
    "split",
    "switch_term",
    "tool",
    "unregister_harness_profile",
    "unregister_provider_profile",
    "validate_fsm_from_file",
    "var",
    "visualize_fsm_ascii",
    "visualize_fsm_from_file",
    "wait",
    "wrap_into_json_response",
]

# A name is taken from the first of these modules that has it.
_HOMES = (
    "runtime.dsl",
    "runtime",
    "types",
    "runtime.ops",
    "runtime.planner",
    "handlers",
    "profiles",
    "machine",
    "dialog",
    "tools",
    "stores",
    "stdlib.agents",
    "stdlib.long_context",
    "oracles",
    "host.budget",
    "runs",
    "program",
    "stdlib.classification",
    "stdlib.charts",
    "stdlib.workflows",
    *(
        f"compat.{name}"
        for name in ("inert", "checking", "memory", "sessions", "llm", "api", "executor")
    ),
    "compat.decorator",
)

_paths.install()


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("fsm-llm")
    for home in _HOMES if name in __all__ else ():
        if name in vars(module := import_module(f"fsm_llm.{home}")):
            value = globals()[name] = getattr(module, name)
            return value
    # As in fsm_llm.testing.FunctionOracle.
    if name.isidentifier() and not name.startswith("_") and find_spec(f"fsm_llm.{name}"):
        return import_module(f"fsm_llm.{name}")
    raise AttributeError(f"module 'fsm_llm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
