"""Fitting a value to a field: its type first, then its limits, with the fault in plain words."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from fsm_llm.runtime.schemas import violations
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json, Record

_MONEY = r"[$€£¥₹]|usd|eur|gbp|euros?|dollars?|pounds?"
# "1,5" and "5k" are left out on purpose: a guess at an amount is worse than asking again.
_NUMBER = re.compile(
    rf"(?:{_MONEY})?\s*([-+]?(?:\d{{1,3}}(?:,\d{{3}}){{1,9}}|\d{{1,30}})(?:\.\d+)?)\s*(?:{_MONEY})?",
    re.IGNORECASE,
)
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
    "array": "a list",
    "object": "a record",
}
_FORMAT_WORDS = {
    "email": "an email address",
    "date": "a date, such as 3 March",
    "time": "a time, such as 7pm or 19:00",
    "uri": "a web address",
}
_LIMITS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "const": "must be {}",
}
# Keywords that say nothing of which values are valid, or that `coercer` has seen to.
_SETTLED = {"type", "title", "description", "examples", "default"}


class Unfit(ValueError):
    """Why a value does not fit, as the end of a sentence: "must be at most 1000"."""


def types_of(schema: Record) -> list[str]:
    declared = schema.get("type", [])
    kinds = [declared] if isinstance(declared, str) else declared
    return [kind for kind in kinds if kind != "null"]


def coercer(schema: Record) -> Callable[[Json], Json]:
    """A function that gives a value the field's type where it plainly has it: "$50" is 50."""
    kinds = types_of(schema)
    # Small differences of spelling do not make another choice.
    options = {as_text(option).casefold(): option for option in schema.get("enum", ())}
    as_it_is = {_NATIVE[kind] for kind in kinds if kind in _NATIVE}

    def coerce(value: Json) -> Json:
        if isinstance(value, float) and not math.isfinite(value):
            raise Unfit("must be a number")
        if options and value not in schema["enum"]:
            value = options.get(as_text(value).strip().casefold(), value)
        if not kinds or type(value) in as_it_is:
            return value
        for kind in sorted(kinds, key=lambda kind: kind == "string"):  # anything can be text
            if (converted := _CONVERTERS[kind](value, schema)) is not None:
                return converted
        raise Unfit("must be " + " or ".join(_TYPE_WORDS[kind] for kind in kinds))

    return coerce


def limits(schema: Record) -> Callable[[Json], None]:
    """A function that raises `Unfit` for a coerced value that breaks the field's limits."""
    if schema.keys() <= _SETTLED:
        return lambda value: None
    faults = violations({key: schema[key] for key in schema if key != "type"})

    def check(value: Json) -> None:
        for fault in faults(value):
            keyword, limit = str(fault.validator), fault.validator_value
            # In floating point, 19.99 is no multiple of 0.01.
            if keyword != "multipleOf" or Fraction(str(fault.instance)) % Fraction(str(limit)):
                raise Unfit(_words(keyword, limit))

    return check


def _words(keyword: str, limit: Any) -> str:
    if keyword == "enum":
        return "must be one of: " + ", ".join(map(as_text, limit))
    if keyword == "format":
        return f"must be {_FORMAT_WORDS.get(limit, f'a valid {limit}')}"
    return _LIMITS.get(keyword, "is not in the right form").format(as_text(limit))


def _string(value: Json, schema: Record) -> str | None:
    return as_text(value) if type(value) in (str, int, float) else None


def _number(value: Json, schema: Record) -> int | float | None:
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value.strip())):
        value = json.loads(re.sub(r"^(-?)\+?0*(?=\d)", r"\1", _ascii(match[1])))
    if type(value) is float and value.is_integer():
        return int(value)
    return value if type(value) in (int, float) else None


def _ascii(number: str) -> str:
    return "".join(str(int(c)) if c.isdecimal() else c for c in number if c != ",")


def _integer(value: Json, schema: Record) -> int | None:
    number = _number(value, schema)
    return number if isinstance(number, int) else None


def _boolean(value: Json, schema: Record) -> bool | None:
    if isinstance(value, str):
        return TRUTHS.get(value.strip().casefold())
    return bool(value) if value in (0, 1) else None


def _parsed(value: Json) -> Json:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            pass
    return value


def _array(value: Json, schema: Record) -> list[Json]:
    items = _parsed(value)
    items = items if isinstance(items, list) else [items]
    return list(map(coercer(schema.get("items") or {}), items))


def _object(value: Json, schema: Record) -> Record | None:
    parsed = _parsed(value)
    return parsed if isinstance(parsed, dict) else None


_NATIVE = {"string": str, "number": int, "integer": int, "boolean": bool, "object": dict}
_CONVERTERS: dict[str, Callable[[Json, Record], Json]] = {
    "string": _string,
    "number": _number,
    "integer": _integer,
    "boolean": _boolean,
    "array": _array,
    "object": _object,
}


def fitter(schema: Record) -> Callable[[Json], Json]:
    """`coercer`, then `limits`."""
    coerce, check = coercer(schema), limits(schema)

    def fit(value: Json) -> Json:
        check(value := coerce(value))
        return value

    return fit
