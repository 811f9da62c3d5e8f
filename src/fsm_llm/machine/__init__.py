"""State machines: the definition, its checks, its diagrams and its compiler to a term."""

from fsm_llm.machine.definition import (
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

__all__ = [
    "ClassificationExtractionConfig",
    "FSMDefinition",
    "FieldExtractionConfig",
    "FieldSpec",
    "Invariant",
    "Invoke",
    "State",
    "Transition",
    "TransitionCondition",
]
