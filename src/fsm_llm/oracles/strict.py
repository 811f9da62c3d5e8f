"""The strict form of a JSON Schema: the subset that providers promise to hold a model to.

Every property is required, so one that was optional becomes nullable. Keywords outside the subset
are dropped: the runtime validates the answer against the original anyway.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import lru_cache

from fsm_llm.types import Json, Record

_KEPT = ("type", "enum", "description")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
# Dropping one of these would change the answer's shape, not only loosen its values.
_SHAPING = {"allOf", "patternProperties", "prefixItems", "if", "dependentSchemas"}


class _NoStrictForm(Exception):
    """The schema allows something that the subset cannot say, such as a free dict."""


@dataclass(frozen=True, slots=True)
class Schema:
    """One schema, in each form that a server may want."""

    text: str
    plain: Record
    strict: Record | None

    @property
    def is_object(self) -> bool:
        return self.plain.get("type") == "object" or "$ref" in self.plain


def prepare(schema: Record) -> Schema:
    return _prepare(json.dumps(schema, ensure_ascii=False))


@lru_cache(maxsize=512)
def _prepare(text: str) -> Schema:
    plain = json.loads(text)
    try:
        return Schema(text, plain, _strict_root(plain))
    except _NoStrictForm:
        return Schema(text, plain, None)


def _strict_root(schema: Record) -> Record:
    definitions = schema.get("$defs") or schema.get("definitions") or {}
    # A recursive Pydantic model is a bare reference, and the root must be an object.
    root = definitions.get(_referent(schema["$ref"])) if "$ref" in schema else schema
    strict = _strict(root)
    if strict.get("type") != "object":
        raise _NoStrictForm
    if definitions:
        strict["$defs"] = {name: _strict(node) for name, node in definitions.items()}
    return strict


def _strict(node: Json) -> Record:
    if not isinstance(node, dict):
        raise _NoStrictForm
    if len(node.get("allOf", ())) == 1 and "properties" not in node:
        return _strict(node["allOf"][0])
    if node.keys() & _SHAPING:
        raise _NoStrictForm
    if reference := node.get("$ref"):  # it may have no keywords beside it
        return {"$ref": "#" if reference == "#" else f"#/$defs/{_referent(reference)}"}

    strict = {keyword: node[keyword] for keyword in _KEPT if keyword in node}
    if options := node.get("anyOf") or node.get("oneOf"):
        if "properties" in node:
            raise _NoStrictForm
        described = {"description": node["description"]} if "description" in node else {}
        return {"anyOf": [_strict(option) for option in options], **described}
    if "const" in node:
        strict["enum"] = [node["const"]]
    if "type" not in strict:
        strict["type"] = "object" if "properties" in node else _type_of(strict.get("enum", ()))
    if "object" in _types(strict):
        strict |= _closed_object(node)
    if "array" in _types(strict):
        strict["items"] = _strict(node.get("items"))
    return strict


def _closed_object(node: Record) -> Record:
    properties, required = node.get("properties", {}), node.get("required", ())
    if node.get("additionalProperties", not properties) is not False:
        raise _NoStrictForm
    if any(name not in properties for name in required):
        raise _NoStrictForm
    return {
        "properties": {
            name: _strict(value) if name in required else _nullable(_strict(value))
            for name, value in properties.items()
        },
        "required": list(properties),
        "additionalProperties": False,
    }


def _nullable(strict: Record) -> Record:
    null = {"type": "null"}
    if "$ref" in strict:
        return {"anyOf": [strict, null]}
    if "anyOf" in strict:
        return strict if null in strict["anyOf"] else strict | {"anyOf": [*strict["anyOf"], null]}
    if "null" not in _types(strict):
        strict["type"] = [*_types(strict), "null"]
    if "enum" in strict and None not in strict["enum"]:
        strict["enum"] = [*strict["enum"], None]
    return strict


def _referent(reference: str) -> str:
    section, _, name = reference.rpartition("/")
    if section not in ("#/$defs", "#/definitions"):
        raise _NoStrictForm
    return name


def _types(node: Record) -> list[str]:
    return [node["type"]] if isinstance(node["type"], str) else node["type"]


def _type_of(values: list[Json]) -> Json:
    if not values or any(type(value) not in _TYPES for value in values):
        raise _NoStrictForm
    names = list(dict.fromkeys(_TYPES[type(value)] for value in values))
    return names[0] if len(names) == 1 else names
