"""The statechart definition: format 5, which holds everything in format 4.1.

These models check shape alone. Unknown keys are kept, so that `machine.validate` can report them
together with every other problem.
"""

# ruff: noqa: RUF012 - Pydantic copies these defaults
from __future__ import annotations

import re
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    StrictBool,
    WithJsonSchema,
    model_validator,
)

from fsm_llm.machine.part import Part
from fsm_llm.machine.repair import Repair, from_switch
from fsm_llm.types import Json, Record

FORMAT = 5
DEFAULT_MAX_VISITS = 25
MAX_NESTING = 10  # machines on top of each other
# Keys that only the host writes. They stay out of prompts and of `Result.context`.
HOST_PREFIXES = ("_", "system_", "internal_")

JsonType = Literal["string", "number", "integer", "boolean", "array", "object", "null"]
Name = Annotated[str, Field(min_length=1, max_length=100)]


def _null_is_empty(value: Any) -> Any:
    return [] if value is None else value


def _number_is_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Nullable = BeforeValidator(_null_is_empty)


@lru_cache(maxsize=4096)
def is_internal(key: str) -> bool:
    return key.lower().startswith(HOST_PREFIXES)


class FieldSpec(Part):
    """A key of the context: a JSON Schema fragment, and who may write it."""

    type: JsonType | list[JsonType] | None = None
    title: str | None = None
    """What replies call the field; by default its name."""
    description: str | None = None
    """What the field holds. The model reads this."""
    examples: list[Json] | None = None
    default: Json = None
    enum: Annotated[list[Json], Field(min_length=1)] | None = None
    const: Json = None
    pattern: str | None = None
    format: str | None = None
    minimum: int | float | None = None
    maximum: int | float | None = None
    exclusiveMinimum: int | float | None = None
    exclusiveMaximum: int | float | None = None
    multipleOf: PositiveInt | PositiveFloat | None = None
    minLength: int | None = None
    maxLength: int | None = None
    items: Record | None = None
    minItems: int | None = None
    maxItems: int | None = None
    uniqueItems: bool | None = None
    properties: Record | None = None
    required: list[str] | None = None
    additionalProperties: bool | Record | None = None
    source: Literal["user", "model", "host"] = "user"
    """user: free text must be found in what the user wrote. model: may be inferred or reworded.
    host: only tools, handlers, `set` and the initial context write it."""
    sensitive: StrictBool | None = None
    """Masked after the call that captures it. By default, if the name looks like a credential."""
    confirms: list[str] | None = None
    """The fields that this one vouches for."""
    optional: StrictBool | None = None
    """The user may skip it, which gives it its default, or null."""

    def fragment(self) -> Record:
        """The field's JSON Schema alone."""
        own = {"source", "sensitive", "confirms", "optional", *(self.model_extra or ())}
        return self.model_dump(exclude_none=True, exclude=own)


class TransitionCondition(Part):
    """Holds when its keys are present and its rule is true. With neither, the model judges."""

    description: str | None = None
    requires_context_keys: Annotated[list[str], Nullable] = []
    """Keys or dotted paths that must be present."""
    logic: Record | StrictBool | None = None
    """A JsonLogic rule over the context."""
    evaluation_priority: int = 100
    """Read and ignored: rules have no side effects, so their order cannot matter."""


class Transition(Part):
    """A move to another state, or to the same one."""

    target_state: str
    description: str | None = None
    """When to take it. The model reads this where it has a choice."""
    llm_description: str | None = None
    """Shown to the model in place of `description`."""
    priority: int = 100
    """The lower number is preferred."""
    conditions: Annotated[list[TransitionCondition], Nullable] = []
    """All must hold."""
    set: Record = {}
    """Context updates, as JsonLogic over the context before the move; null clears a key."""


class Invoke(Part):
    """Work that a state does on entry. It moves on when the work ends."""

    tool: Name | None = None
    machine: Annotated[FSMDefinition | None, WithJsonSchema({"type": ["object", "string"]})] = None
    """In place of a tool: a definition, or the path of one. It talks until it ends."""
    args: Record = {}
    """The tool's keyword arguments, or the machine's initial context, as JsonLogic."""
    returns: list[str] = []
    """The machine's keys that come back into this context."""
    merge: Literal["update", "preserve"] = "update"
    """Whether they replace values that are set."""
    into: str | None = None
    """The key that receives the result."""
    on_error: str | None = None
    """The state to go to if the tool fails. Without one, the run fails."""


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


class ContextScope(Part):
    """Which keys a state's prompts show, and which the model may write there."""

    read_keys: list[str] | None = None
    write_keys: list[str] | None = None


class State(Part):
    """A state. One without transitions ends the run."""

    id: str | None = None
    """If given, the same as the state's key."""
    description: str | None = None
    purpose: str | None = None
    """The state's goal. The model reads it when there are no response instructions."""
    required_context_keys: Annotated[list[str], Nullable] = []
    """The fields that this state asks for. They do not hold back a transition."""
    extraction_instructions: str | None = None
    """How to read the user's message."""
    response_instructions: str | None = None
    """How to reply. An empty text makes the state silent."""
    instructions: str | None = None
    """From format 3.0: stands in for both kinds of instructions."""
    say: str | None = None
    """A reply template over the context, such as "Send {amount} euros?". It needs no model."""
    invoke: Invoke | None = None
    max_visits: Annotated[int, Field(ge=1, le=10_000)] = DEFAULT_MAX_VISITS
    """How often the state may be entered between two messages."""
    transitions: Annotated[list[Transition], Nullable] = []
    field_extractions: Annotated[list[FieldExtractionConfig], Nullable] = []
    classification_extractions: Annotated[list[ClassificationExtractionConfig], Nullable] = []
    transition_classification: Record | None = None
    """For each target, {"description": ...}: its wording when the model chooses."""
    context_scope: ContextScope | None = None
    extraction_retries: int = 1
    """Read and ignored."""
    extraction_confidence_threshold: float = 0.0
    """Read and ignored."""

    @property
    def targets(self) -> list[str]:
        """Every state that can come next, the error path included."""
        on_error = [self.invoke.on_error] if self.invoke and self.invoke.on_error else []
        return [transition.target_state for transition in self.transitions] + on_error


class Invariant(Part):
    """A rule that must hold whenever a state is entered."""

    state: str
    requires: Record | StrictBool
    """A JsonLogic rule over the context."""
    description: str | None = None


class FSMDefinition(Part):
    """A state machine for fsm-llm."""

    name: Name
    version: Annotated[str | None, BeforeValidator(_number_is_text)] = None
    """The file format. Without it: 5 if the file uses a key of format 5, else 4.1."""
    description: str | None = None
    persona: str | None = None
    """The voice of the replies."""
    instructions: str | None = None
    """From format 3.0: instructions for every reply."""
    initial_state: str
    fields: dict[str, FieldSpec] | None = None
    """The context's keys. With this, the model writes nothing else."""
    invariants: list[Invariant] = []
    repair: Annotated[
        Repair | None, BeforeValidator(from_switch, json_schema_input_type=Repair | bool | None)
    ] = None
    """How people may stray from the form. All of it is on in format 5; false turns it off."""
    timezone: str | None = None
    """Where "tomorrow" is meant, such as Europe/Oslo. By default UTC."""
    states: Annotated[dict[str, State], Field(min_length=1)]
    transition_config: Record | None = None
    """Read and ignored."""

    @property
    def format(self) -> int:
        """The major number of the file format."""
        if number := re.match(r"\s*v?(\d{1,6})", self.version or ""):
            return int(number[1])
        uses_five = (
            self.fields is not None
            or self.invariants
            or self.repair
            or any(
                state.say is not None or state.invoke or any(move.set for move in state.transitions)
                for state in self.states.values()
            )
        )
        return FORMAT if uses_five else 4

    @property
    def repairs(self) -> Repair:
        """`repair`, with the defaults of the file's format."""
        if self.repair or self.format >= FORMAT:
            return self.repair or Repair()
        return Repair(**{**from_switch(False), "ahead": True})

    @property
    def children(self) -> dict[str, FSMDefinition]:
        """The machines that it invokes, by state."""
        invokes = ((name, state.invoke) for name, state in self.states.items())
        return {name: each.machine for name, each in invokes if each and each.machine}

    def family(self) -> list[FSMDefinition]:
        """It, and every machine within it."""
        return [self, *(each for child in self.children.values() for each in child.family())]
