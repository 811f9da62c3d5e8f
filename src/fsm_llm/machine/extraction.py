"""Typed fields and classifications, as format 4.1 spells them."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from fsm_llm.machine.part import Name, Part
from fsm_llm.types import Json, Record


class ValidationRules(Part):
    """Limits on an extracted value, as format 4.1 spells them."""

    allowed_values: list[Json] | None = None
    min_length: int | None = None
    max_length: int | None = None
    min_value: int | float | None = None
    max_value: int | float | None = None
    pattern: str | None = None
    """A regular expression, anchored at the start only."""


class FieldExtractionConfig(Part):
    """A typed field, as format 4.1 spells it."""

    field_name: Name
    field_type: Literal["str", "int", "float", "bool", "list", "dict", "any"] = "str"
    extraction_instructions: str | None = None
    context_keys: list[str] | None = None
    validation_rules: ValidationRules | None = None
    required: bool = True
    confidence_threshold: float = 0.0


class Intent(Part):
    """One label of a classification."""

    name: Name
    description: str | None = None


class ClassificationExtractionConfig(Part):
    """A field that receives one of several labels, on every turn in its state."""

    field_name: Name
    intents: Annotated[list[Intent], Field(min_length=2)]
    fallback_intent: str
    """Stored when the model picks no label."""
    confidence_threshold: float = 0.6
    required: bool = False
    model: str | None = None
    """Classify with this model, in a call of its own."""
    prompt_config: Record | None = None
    context_keys: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _lift_schema(cls, data: Any) -> Any:
        # Some published files nest the labels under "schema".
        if isinstance(data, dict) and isinstance(data.get("schema"), dict):
            return {**data["schema"], **{key: data[key] for key in data if key != "schema"}}
        return data
