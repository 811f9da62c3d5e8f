"""State machines: the definition, its checks, its diagrams and its compiler to a term."""

from fsm_llm.machine.actions import Action
from fsm_llm.machine.definition import (
    FieldSpec,
    FSMDefinition,
    Invariant,
    Invoke,
    State,
    Transition,
    TransitionCondition,
)
from fsm_llm.machine.extraction import ClassificationExtractionConfig, FieldExtractionConfig

__all__ = [
    "Action",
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
