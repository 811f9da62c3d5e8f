"""JsonLogic as people write conditions: `age >= 18 and not banned`."""

from __future__ import annotations

import json
from itertools import groupby

from fsm_llm.types import Json

# How tightly each form binds.
_CHOICE, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _ATOM = range(8)
_BINARY = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(("==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "contains"), _COMPARE),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/", "%"), _PRODUCT),
}


def infix(rule: Json) -> str:
    """The rule, with no more brackets than it needs. An operator without a sign reads as a call."""
    return _spell(rule)[0]


def conjunct(rule: Json) -> str:
    """The rule, ready to stand beside an `and`."""
    return _operand(rule, _AND)


def _operand(rule: Json, least: int) -> str:
    text, binding = _spell(rule)
    return text if binding >= least else f"({text})"


def _spell(rule: Json) -> tuple[str, int]:
    if isinstance(rule, list):
        return f"[{_listed(rule)}]", _ATOM
    if not isinstance(rule, dict) or len(rule) != 1:
        return json.dumps(rule, ensure_ascii=False), _ATOM
    [(operator, given)] = rule.items()
    args = given if isinstance(given, list) else [given]
    match operator, args:
        case "var", [str(name) | int(name)] if name != "":
            return str(name), _ATOM
        case "var", [str(name), default] if name:
            return f"{name} ?? {_operand(default, _ATOM)}", _CHOICE
        case "has_context", [str(name)] | [{"var": ""}, str(name)]:
            return f"has {name}", _NOT
        case "!", [value]:
            return f"not {_operand(value, _ATOM)}", _NOT
        case "!!", [value]:
            return f"bool({infix(value)})", _ATOM
        case "-", [value]:
            return f"-{_operand(value, _ATOM)}", _PRODUCT
        case "and" | "or", [value]:
            return _spell(value)
        case "or", _ if len(grouped := _group_searches(args)) < len(args):
            return _spell({"or": grouped})
        case "if" | "?:", [_, _, *_]:
            return _choice(args), _CHOICE
        case _, [first, *rest] if rest and operator in _BINARY:
            binding = _BINARY[operator]
            # Arithmetic groups to the left, `and` and `or` either way, comparisons not at all.
            parts = [_operand(first, binding + (binding == _COMPARE))]
            parts += [_operand(arg, binding + (binding >= _COMPARE)) for arg in rest]
            return f" {operator} ".join(parts), binding
    return f"{operator}({_listed(args)})", _ATOM


def _group_searches(rules: list[Json]) -> list[Json]:
    """Turn a long run of `"a" in x or "b" in x or ...` into `any("a", "b", ...) in x`."""
    grouped: list[Json] = []
    for place, neighbours in groupby(rules, key=_searched):
        run = list(neighbours)
        if place is not None and len(run) > 2:
            run = [{"in": [{"any": [rule["in"][0] for rule in run]}, place]}]
        grouped += run
    return grouped


def _searched(rule: Json) -> Json:
    match rule:
        case {"in": [str(), place]}:
            return place
    return None


def _choice(args: list[Json]) -> str:
    parts = [_operand(arg, _OR) for arg in args]
    pairs = zip(parts[::2], parts[1::2], strict=False)
    branches = [f"if {test} then {value}" for test, value in pairs]
    return " else ".join(branches + parts[2 * len(branches) :])


def _listed(rules: list[Json]) -> str:
    return ", ".join(map(infix, rules))
