"""Pydantic's complaints about shape, in an author's words."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from pydantic_core import ErrorDetails

from fsm_llm.types import Json, Place, Problem, suggest

# By the first word of Pydantic's error type.
_KINDS = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
    "dict": "an object",
    "model": "an object",
}
_LIMITS = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "string_too_long": "must be at most {max_length} characters long",
    "string_too_short": "must not be empty",
    "too_short": "must have at least {min_length} entries",
}
_MISSING = {
    "name": "give it a short label",
    "initial_state": "name the state to start in",
    "states": "add an object that maps each state's name to the state",
    "target_state": "name the state to move to",
    "tool": "name the tool to call",
    "state": "name the state that the rule protects",
    "requires": "add the JsonLogic rule that must hold",
    "field_name": "name the key that receives the value",
    "intents": "list the labels to choose from",
    "fallback_intent": "name the intent to store when none fits",
}
_RULE = 'write JsonLogic, such as {">=": [{"var": "age"}, 18]}'
# What belongs under a key, for when it holds another kind of thing.
_EXAMPLES = {
    "logic": _RULE,
    "requires": _RULE,
    "states": 'write each state under its name, as in {"start": {...}, "done": {...}}',
    "fields": 'write each field under its name, as in {"age": {"type": "integer"}}',
    "transitions": 'write a transition as {"target_state": "done"}',
    "conditions": 'write a condition as {"logic": ...} or {"description": "..."}',
    "intents": 'write an intent as {"name": "refund"}',
    "invoke": 'write {"tool": "its_name"}',
    **dict.fromkeys(("entry", "exit", "do"), 'write an action as {"call": "a_tool"}'),
    "args": 'write each argument under its name, as in {"pin": {"var": "pin"}}',
    "set": 'write each value under its key, as in {"attempts": 0}',
}
# JSON Schema's type names and Python's are both in use, under different keys.
_SYNONYMS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_SYNONYMS |= {"list": "array", "dict": "object"}
_SYNONYMS |= {name: short for short, name in _SYNONYMS.items()} | {"text": "string"}


def missing(at: Place) -> Problem:
    return Problem(at, "this key is missing", _MISSING.get(str(at[-1]), ""))


def misspelt(at: Place, meant: str) -> Problem:
    return Problem(at, f"unknown key {at[-1]!r}", f"did you mean {meant!r}?")


def wrong_value(at: Place, errors: Sequence[ErrorDetails]) -> Problem:
    """One problem for a value, however many members of a union turned it down."""
    for error in errors:
        if error["type"] == "literal_error" and not isinstance(error["input"], list):
            return _wrong_choice(at, error)
        if limit := _LIMITS.get(error["type"]):
            message = limit.format(**error.get("ctx", {}))
            return Problem(at, message.replace("have at least 1 entries", "not be empty"))
    kinds = [kind for error in errors if (kind := _KINDS.get(error["type"].split("_")[0]))]
    if not kinds:
        return Problem(
            at, errors[0]["msg"].replace("Input should", "must").removeprefix("Value error, ")
        )
    wanted = "a number" if "a number" in kinds else " or ".join(dict.fromkeys(kinds))
    value = errors[0]["input"]
    return Problem(at, f"must be {wanted}, not {describe(value)}", _cure(at, wanted, value))


def describe(value: Json) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return f"the text {value[:40] + '...' if len(value) > 40 else value!r}"
    return json.dumps(value)


def _wrong_choice(at: Place, error: ErrorDetails) -> Problem:
    choices = re.findall(r"'(.*?)'", error.get("ctx", {})["expected"])
    value = error["input"]
    if not isinstance(value, str):
        return Problem(at, f"cannot be {describe(value)}", "choose from " + ", ".join(choices))
    synonym = _SYNONYMS.get(value.lower(), value)
    hint = suggest(synonym if synonym in choices else value, choices)
    return Problem(at, f"cannot be {describe(value).removeprefix('the text ')}", hint)


def _cure(at: Place, wanted: str, value: Json) -> str:
    key = next((step for step in reversed(at) if isinstance(step, str)), "")
    if len(at) == 2 and at[0] == "states":
        return 'write a state as {"say": "..."}, or as {} if it does nothing'
    if value is None:
        return "give it a value, or remove it"
    if len(at) == 2 and at[0] == "fields":
        return 'write a field as {"type": "string"}'
    if wanted == "text":
        # In YAML, `say: {name}` is an object.
        return "quote it" if not isinstance(value, list) else "join it into one text, or quote it"
    if wanted == "a list" and (isinstance(value, dict) or key not in _EXAMPLES):
        return "put it in [ ]"
    if wanted == "true or false" and isinstance(value, str):
        return "write true or false, without quotes"
    return _EXAMPLES.get(key, "")
