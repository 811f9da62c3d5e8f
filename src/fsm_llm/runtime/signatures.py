"""A tool as a line for a prompt. Its JSON Schema would take far more tokens."""

from __future__ import annotations

import json

from fsm_llm.types import Json, Record

_REMARKS = ("format", "pattern", "minimum", "maximum", "default")


def signature(tool: Record) -> str:
    """Such as `- add(a: integer, b?: integer): Add two numbers.`"""
    line = f"- {tool['name']}({_members(tool['parameters'])})"
    return f"{line}: {' '.join(tool['description'].split())}" if tool["description"] else line


def _members(schema: Record) -> str:
    required = schema.get("required", ())
    return ", ".join(
        f"{name}{'?' * (name not in required)}: {_kind(each)}{_remarks(each)}"
        for name, each in schema.get("properties", {}).items()
    )


def _kind(schema: Json) -> str:
    if not isinstance(schema, dict):
        return "any"
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        return " | ".join(json.dumps(each, ensure_ascii=False) for each in values)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(map(_kind, options))
    if schema.get("properties"):
        return f"{{{_members(schema)}}}"
    if schema.get("type") == "array":
        return f"[{_kind(schema.get('items'))}]"
    kind = schema.get("type", "any")
    return kind if isinstance(kind, str) else " | ".join(kind)


def _remarks(schema: Json) -> str:
    if not isinstance(schema, dict):
        return ""
    said = [" ".join(schema.get("description", "").split())]
    said += (f"{key} {schema[key]}" for key in _REMARKS if schema.get(key) not in (None, ""))
    return f" ({text})" if (text := "; ".join(filter(None, said))) else ""
