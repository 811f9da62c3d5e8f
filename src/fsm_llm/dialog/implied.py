"""The fields that a file implies without declaring them, as format 4.1 and older do."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fsm_llm.machine.definition import FSMDefinition, State
from fsm_llm.machine.extraction import FieldExtractionConfig
from fsm_llm.machine.graph import keys_in_rules, required_by, rules
from fsm_llm.runtime.logic import operations
from fsm_llm.types import Record

_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_RULES = {
    "allowed_values": "enum",
    "min_length": "minLength",
    "max_length": "maxLength",
    "min_value": "minimum",
    "max_value": "maximum",
}
_WORD = re.compile(r"(['\"`]?)\b([A-Za-z_]\w*)\b(['\"`]?)")
# Brackets list a key's values, and so do words after "to": set 'level' to 'high' or 'low'.
_VALUES = re.compile(
    r"""\([^()]*\) | \b(?:to|of|is|be|add|default)\s+(?:['"`]\w+['"`](?:,?\s*(?:or|and)?\s*))+""",
    re.VERBOSE | re.IGNORECASE,
)
_NOTHING = re.compile(r"\W*(none|n/a|nothing|no extraction\b.*)?\W*", re.IGNORECASE | re.DOTALL)


def extraction_text(state: State) -> str:
    text = state.extraction_instructions or state.instructions or ""
    return "" if _NOTHING.fullmatch(text) else text.strip()


def typed_schema(extraction: FieldExtractionConfig) -> Record:
    rules = extraction.validation_rules
    schema = {
        keyword: limit
        for rule, keyword in _RULES.items()
        if (limit := getattr(rules, rule, None)) is not None and limit != []
    }
    if rules and rules.pattern:
        flags = re.match(r"(\(\?[a-zA-Z]+\))*", rules.pattern)
        at = flags.end() if flags else 0
        schema["pattern"] = f"{rules.pattern[:at]}^(?:{rules.pattern[at:]})"
    if extraction.field_type != "any":
        schema["type"] = _TYPES[extraction.field_type]
    elif schema.keys() & {"minimum", "maximum"}:
        schema["type"] = "number"
    if extraction.extraction_instructions:
        schema["description"] = extraction.extraction_instructions
    return schema


def listed_keys(state: State) -> list[str]:
    """The keys that a state lists as its own."""
    keys = [path.split(".")[0] for path in state.required_context_keys]
    keys += [each.field_name for each in state.field_extractions]
    keys += [each.field_name for each in state.classification_extractions]
    return list(dict.fromkeys(keys))


def gate_keys(state: State) -> list[str]:
    return [path.split(".")[0] for each in state.transitions for path in required_by(each)]


class Implications:
    """Reads keys and their types off a file's lists, instructions and guards."""

    def __init__(self, definition: FSMDefinition) -> None:
        states = definition.flat.states.values()
        self._known = keys_in_rules(definition) | {k for s in states for k in listed_keys(s)}
        self._values: set[str] = set()
        self._schemas: dict[str, Record] = {}
        for key, constant in _comparisons(definition):
            if isinstance(constant, bool):
                self._schemas[key] = {"type": "boolean"}
            elif isinstance(constant, str):
                self._values.add(constant)
        for state in states:
            required = [path for each in state.transitions for path in required_by(each)]
            for path in (*state.required_context_keys, *required):
                self._nest(path)

    def _nest(self, path: str) -> None:
        key, *steps = path.split(".")
        schema = self._schemas.setdefault(key, {})
        for step in steps:
            schema["type"] = "object"
            schema = schema.setdefault("properties", {}).setdefault(step, {})

    def schema(self, key: str) -> Record:
        return self._schemas.get(key, {})

    def named_keys(self, state: State) -> list[str]:
        """The keys that a state's extraction instructions name.

        Those are words that the file uses as keys elsewhere, and words that are quoted or
        snake_case, unless they stand where a value would.
        """
        text = extraction_text(state)
        known = [word for _, word, _ in _WORD.findall(text) if word in self._known]
        marked = [
            word
            for before, word, after in _WORD.findall(_VALUES.sub(" ", text))
            if ((before and before == after) or "_" in word) and word not in self._values
        ]
        return sorted({*known, *marked}, key=text.index)


def _comparisons(definition: FSMDefinition) -> Iterator[tuple[str, object]]:
    """Each key that a guard compares with a constant, and that constant."""
    for op, args in operations([logic for _, logic, guard in rules(definition) if guard]):
        if op in ("==", "===", "!=", "!==", "in") and len(args) == 2:
            for one, other in (args, args[::-1]):
                if isinstance(one, dict) and isinstance(key := one.get("var"), str):
                    yield key, other
