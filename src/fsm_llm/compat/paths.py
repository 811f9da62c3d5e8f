"""Earlier import paths. Each is a module made on demand, of names that `fsm_llm` exports."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_MODELS = "DefaultResponse FSMError FSMRun FSMState ImmediateStateChange"
_API = "API ContextMergeStrategy"
_SESSION = "FileSessionStore SessionState SessionStore"
_CALLS = """FieldExtractionRequest FieldExtractionResponse
    ResponseGenerationRequest ResponseGenerationResponse"""
_LLM = f"LLMInterface LiteLLMInterface {_CALLS}"
_INTENTS = """ClassificationResult ClassificationSchema HierarchicalResult HierarchicalSchema
    IntentDefinition IntentScore MultiClassificationResult
    ClassificationError ClassificationResponseError SchemaValidationError"""
_CLASSIFICATION = f"""Classifier HierarchicalClassifier IntentRouter ClassificationPromptConfig
    {_INTENTS}"""
_DEFINITIONS = f"""FSMDefinition State Transition TransitionCondition FieldExtractionConfig
    ClassificationExtractionConfig FSMError StateNotFoundError InvalidTransitionError
    LLMResponseError TransitionEvaluationError {_CALLS} {_INTENTS}"""

PATHS = {
    # The decorator line
    "fsm_llm.fsm": f"LLMStateMachine {_MODELS}",
    "fsm_llm.state_models": _MODELS,
    # The dialog line
    "fsm_llm.api": _API,
    "fsm_llm.classification": _CLASSIFICATION,
    "fsm_llm.definitions": _DEFINITIONS,
    "fsm_llm.llm": _LLM,
    "fsm_llm.session": _SESSION,
    # The lambda line
    "fsm_llm.dialog.api": _API,
    "fsm_llm.dialog.classification": _CLASSIFICATION,
    "fsm_llm.dialog.definitions": _DEFINITIONS,
    "fsm_llm.dialog.session": _SESSION,
    "fsm_llm.runtime._litellm": _LLM,
}


class _Importer:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # Not an `importlib.abc.Loader`: that module takes longer to import than `fsm_llm` does.
        return ModuleSpec(name, self) if name in PATHS else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names, package = PATHS[module.__name__].split(), sys.modules["fsm_llm"]
        vars(module).update({name: getattr(package, name) for name in names}, __all__=names)


_IMPORTER = _Importer()


def install() -> None:
    """Last in line, so that no other import is slowed or shadowed."""
    if _IMPORTER not in sys.meta_path:
        sys.meta_path.append(_IMPORTER)
