"""What the planner knows of a value. Anything that is not an `Abstract` is the value itself."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from fsm_llm.runtime.oracle import most_tokens
from fsm_llm.runtime.schemas import resolve
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json, Record

Value = Any
_SCALARS = (str, int, float, bool, type(None))
_MAX_OPTIONS = 256
_MAX_DEPTH = 8  # a value that grows with each pass of a loop is followed no further


class Abstract:
    __slots__ = ()


class Function(Abstract):
    """One of the term's own. It must never be lost from sight, since it may hold a leaf."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class OneOf(Function):
    functions: frozenset[Function]


@dataclass(frozen=True, slots=True)
class Unknown(Abstract):
    size: float = inf  # the most tokens that it takes in a prompt
    options: tuple[Json, ...] | None = None  # all that it can be
    characters: int = 0  # the fewest, if it is text
    longest: float = inf  # the most characters or items
    is_text: bool = False
    functions: frozenset[Function] = frozenset()  # that it may be, or hold

    @property
    def is_measured(self) -> bool:
        return self.is_text and self.characters == self.longest


def text_of(characters: int, size: float) -> Unknown:
    """A text of which only the length is known."""
    return Unknown(size, characters=characters, longest=characters, is_text=True)


@dataclass(frozen=True, slots=True)
class Items(Abstract):
    """A list of like items."""

    least: int
    most: float
    item: Value
    size: float = inf


@dataclass(frozen=True, slots=True)
class Row(Abstract):
    """A list of known length, with some item that is not known."""

    items: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Fields(Abstract):
    """A record. If it may have other fields, they are as `rest`."""

    known: Mapping[str, Value] = field(default_factory=dict)
    rest: Unknown | None = None
    size: float = inf


ANY = Unknown()
TRUTH = Unknown(5, (True, False))
NEVER = Unknown(0, ())  # the value of what always fails


def is_known(value: Value) -> bool:
    return not isinstance(value, Abstract)


def list_of(items: Sequence[Value]) -> Value:
    return list(items) if all(map(is_known, items)) else Row(tuple(items))


def record_of(fields: Mapping[str, Value]) -> Value:
    return dict(fields) if all(map(is_known, fields.values())) else Fields(fields)


def size_of(value: Value) -> float:
    """The most tokens that a value takes in a prompt."""
    match value:
        case Unknown():
            return value.size
        case Items():
            return min(value.size, 2 + (value.most and value.most * _as_json(value.item)))
        case Row():
            return 2 + sum(map(_as_json, value.items))
        case Fields():
            own = sum(_as_json(key) + _as_json(each) for key, each in value.known.items())
            return min(value.size, inf if value.rest else own + 2)
        case Function():
            return inf
    return most_tokens(as_text(value))


def _as_json(value: Value) -> float:
    """With its quotes and a comma; escapes may double a text that is not known."""
    return size_of([value]) if is_known(value) else 2 * size_of(value) + 4


def functions_in(values: Iterable[Value]) -> frozenset[Function]:
    found: set[Function] = set()
    pending = list(values)
    while pending:
        match value := pending.pop():
            case Unknown() | OneOf():
                found |= value.functions
            case Function():
                found.add(value)
            case Abstract():
                pending += _parts(value)
    return frozenset(found)


def _parts(value: Value) -> Iterator[Value]:
    match value:
        case Items():
            yield value.item
        case Row():
            yield from value.items
        case Fields():
            yield from (*value.known.values(), value.rest)


def opaque(*args: Value) -> Unknown:
    """What code that the planner cannot see makes of these."""
    return Unknown(functions=functions_in(args))


def items_of(value: Value) -> Items:
    """Any list, as one of like items."""
    if isinstance(value, Items):
        return value
    if isinstance(value, Unknown):
        # An item takes at least a token.
        item = Unknown(value.size, functions=value.functions)
        return Items(0, min(value.size, value.longest), item, value.size)
    items = value.items if isinstance(value, Row) else value
    return Items(len(items), len(items), joined(items))


def joined(values: Iterable[Value], depth: int = 0) -> Value:
    """What is true of each of these."""
    distinct = list({key_of(each): each for each in values if each is not NEVER}.values())
    if len(distinct) < 2:
        return distinct[0] if distinct else NEVER
    if all(isinstance(each, Function) for each in distinct):
        return OneOf(functions_in(distinct))
    size = max(map(size_of, distinct))
    if depth < _MAX_DEPTH and all(isinstance(each, dict | Fields) for each in distinct):
        records = [each if isinstance(each, Fields) else Fields(each) for each in distinct]
        if all(each.known.keys() == records[0].known.keys() for each in records):
            known = {k: joined((r.known[k] for r in records), depth + 1) for k in records[0].known}
            rests = [each.rest for each in records if each.rest]
            return Fields(known, opaque(*rests) if rests else None, size)
    if depth < _MAX_DEPTH and all(isinstance(each, list | Row | Items) for each in distinct):
        lists = list(map(items_of, distinct))
        item = joined((each.item for each in lists), depth + 1)
        return Items(min(x.least for x in lists), max(x.most for x in lists), item, size)
    return Unknown(size, _options(distinct), functions=functions_in(distinct))


def _options(values: list[Value]) -> tuple[Json, ...] | None:
    found: dict[Hashable, Json] = {}
    for value in values:
        own = value.options if isinstance(value, Unknown) else [value]
        if own is None or not all(isinstance(each, _SCALARS) for each in own):
            return None
        found |= {key_of(each): each for each in own}
    return tuple(found.values()) if len(found) <= _MAX_OPTIONS else None


def key_of(value: Value, depth: int = 0) -> Hashable:
    """Equal only for values that the planner would treat alike."""
    if isinstance(value, str):  # a long one is not kept alive
        return value if len(value) <= 200 else (len(value), hash(value))
    if isinstance(value, _SCALARS):
        return (repr(value),)
    if depth < _MAX_DEPTH:
        match value:
            case Unknown():  # 1 is not True
                return value, tuple(map(type, value.options or ()))
            case list() | tuple() | Row():
                items = value.items if isinstance(value, Row) else value
                return tuple(key_of(each, depth + 1) for each in items), list
            case dict():
                return tuple((k, key_of(each, depth + 1)) for k, each in value.items()), dict
            case Fields():
                return key_of(dict(value.known), depth), value.rest, value.size
            case Items():
                return value.least, value.most, value.size, key_of(value.item, depth + 1)
    return _Itself(value)


class _Itself:
    """It keeps the value alive, so that no other comes to have its id."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.value is self.value


def answer_to(schema: Json, root: Record, tokens: int, depth: int = 0) -> Value:
    """An answer of at most `tokens` that fits the schema."""
    schema = resolve(schema, root) if depth < _MAX_DEPTH else {}
    size, kind = 2 * tokens, schema.get("type")  # written again, JSON may take more room
    if options := [schema["const"]] if "const" in schema else schema.get("enum"):
        return joined(options)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return joined(answer_to(each, root, tokens, depth + 1) for each in choices)
    if kind == "boolean":
        return TRUTH
    if kind == "string":
        longest = schema.get("maxLength", inf)
        return Unknown(min(tokens, 4 * longest), longest=longest, is_text=True)
    if kind == "array":
        items = {} if "prefixItems" in schema else schema.get("items")
        least, item = schema.get("minItems", 0), answer_to(items, root, tokens, depth + 1)
        return Items(least, schema.get("maxItems", max(least, tokens)), item, size)
    if kind == "object":
        parts, required = schema.get("properties", {}), schema.get("required", ())
        known = {k: answer_to(part, root, tokens, depth + 1) for k, part in parts.items()}
        # One that is left out may be filled in, with its default or with null.
        known |= {
            k: joined([known[k], None, resolve(parts[k], root).get("default")])
            for k in known
            if k not in required
        }
        return Fields(known, Unknown(size), size)
    return Unknown(size)
