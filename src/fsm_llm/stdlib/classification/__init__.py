"""Intent classification: one intent, several, or a domain and then an intent; and routing."""

from fsm_llm.stdlib.classification.classifiers import Classifier, HierarchicalClassifier
from fsm_llm.stdlib.classification.reading import READERS
from fsm_llm.stdlib.classification.results import (
    ClassificationResult,
    HierarchicalResult,
    IntentScore,
    MultiClassificationResult,
)
from fsm_llm.stdlib.classification.router import IntentRouter
from fsm_llm.stdlib.classification.schemas import (
    ClassificationPromptConfig,
    ClassificationSchema,
    HierarchicalSchema,
    IntentDefinition,
)
from fsm_llm.stdlib.classification.terms import (
    classify_hierarchical_term,
    classify_multi_term,
    classify_term,
    intent_router_term,
)
from fsm_llm.types import ClassificationError, ClassificationResponseError, SchemaValidationError

__all__ = [
    "READERS",
    "ClassificationError",
    "ClassificationPromptConfig",
    "ClassificationResponseError",
    "ClassificationResult",
    "ClassificationSchema",
    "Classifier",
    "HierarchicalClassifier",
    "HierarchicalResult",
    "HierarchicalSchema",
    "IntentDefinition",
    "IntentRouter",
    "IntentScore",
    "MultiClassificationResult",
    "SchemaValidationError",
    "classify_hierarchical_term",
    "classify_multi_term",
    "classify_term",
    "intent_router_term",
]
