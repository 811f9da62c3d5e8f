"""What a classifier returns. The terms' values are these, as dicts."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field

from fsm_llm.stdlib.classification.schemas import DEFAULT_THRESHOLD, MOST_AT_ONCE

# Measured from the tokens' probabilities; only the model's own word; or neither, and so 0.
ConfidenceSource = Literal["logprobs", "self_reported", "none"]


class IntentScore(BaseModel):
    intent: str
    confidence: float = Field(ge=0, le=1)
    confidence_source: ConfidenceSource = "self_reported"
    entities: dict[str, str | None] = {}
    # Whether the intent is the schema's fallback.
    out_of_scope: bool = False

    @property
    def is_low_confidence(self) -> bool:
        """By the default threshold. A classifier's method of this name uses its schema's."""
        return self.confidence < DEFAULT_THRESHOLD


class ClassificationResult(IntentScore):
    reasoning: str = ""


class MultiClassificationResult(BaseModel):
    """The intents of one message, the surest first."""

    intents: list[IntentScore] = Field(min_length=1, max_length=MOST_AT_ONCE)
    reasoning: str = ""

    @property
    def primary(self) -> IntentScore:
        return self.intents[0]


class HierarchicalResult(BaseModel):
    """For a fallback domain that has no intents, `intent` repeats `domain`."""

    domain: ClassificationResult
    intent: ClassificationResult
