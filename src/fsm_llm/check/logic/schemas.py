"""What a schema says of a value, as far as formulas can. They allow all that it does, and more."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fsm_llm.check.logic.formulas import (
    Formula,
    and_,
    at_most,
    choice,
    divided,
    equal,
    exact,
    floor,
    implies,
    is_whole,
    less,
    not_,
    or_,
    variable,
)
from fsm_llm.check.logic.values import (
    BOOL,
    LIST,
    NUMBER,
    NUMERAL,
    OBJECT,
    SOMETHING,
    TEXT,
    TEXTS,
    Value,
    Words,
    identical,
    strictly_equal,
)
from fsm_llm.check.samples import fits, options_of
from fsm_llm.machine.values import types_of
from fsm_llm.types import Record

_KINDS = {
    "string": TEXTS,
    "number": {NUMBER},
    "integer": {NUMBER},
    "boolean": {BOOL},
    "array": {LIST},
    "object": {OBJECT},
}
# Formulas know these only by the texts that rules name.
OPAQUE = ("pattern", "format", "minLength", "maxLength")


class Shape(NamedTuple):
    """What a key may hold at all."""

    kinds: frozenset[int]
    is_whole: bool = True

    def joined(self, other: Shape) -> Shape:
        return Shape(self.kinds | other.kinds, self.is_whole and other.is_whole)

    def plus(self, *kinds: int) -> Shape:
        return self._replace(kinds=self.kinds.union(kinds))

    def value(self, name: str, kind: Formula) -> Value:
        """With variables for those parts that can vary."""
        if self.kinds & {NUMBER, NUMERAL}:
            number: Formula = variable(f"{name} number", "int" if self.is_whole else "real")
        elif self.kinds & {BOOL, LIST, OBJECT}:
            number = choice(variable(f"{name} truth", "bool"), 1, 0)
        else:
            number = 0
        texts = (variable(f"{name} {part}", "int") for part in ("word", "case"))
        return Value(self.kinds, kind, number, *(texts if self.kinds & TEXTS else ()))


ANYTHING = Shape(SOMETHING, False)


def shape_of(value: Value) -> Shape:
    return Shape(value.kinds, is_whole(value.number))


def shape_in(schema: Record, words: Words) -> Shape:
    if options := [words.constant(each) for each in options_of(schema)]:
        kinds = frozenset(kind for each in options for kind in each.kinds)
        return Shape(kinds, all(is_whole(each.number) for each in options))
    if not (types := types_of(schema)):
        return ANYTHING
    kinds = frozenset(kind for each in types for kind in _KINDS[each])
    return Shape(kinds, {"number", "string"}.isdisjoint(types))


def any_of(name: str, shape: Shape) -> Value:
    """A value that is the adversary's to choose."""
    *others, last = sorted(shape.kinds)
    kind: Formula = last
    for each in others:
        kind = choice(variable(f"?{name} is {each}", "bool"), each, kind)
    value = shape.value(f"?{name}", kind)
    if not shape.kinds & {NUMBER, NUMERAL}:
        return value
    as_truth = choice(variable(f"?{name} truth", "bool"), 1, 0)
    return value._replace(number=choice(value.is_(BOOL, LIST, OBJECT), as_truth, value.number))


def within(value: Value, schema: Record, words: Words, named: Iterable[str] = ()) -> Formula:
    """`named` has the texts that rules may compare it with."""
    is_native = value.is_(*shape_in(schema, words).kinds)
    if options := options_of(schema):
        return and_(is_native, or_(*(strictly_equal(value, words.constant(x)) for x in options)))
    unfit = [x for x in ("", *named) if not fits(x, schema)] if schema.keys() & OPAQUE else []
    return and_(
        is_native,
        implies(value.is_(NUMBER), and_(*_bounds(value.number, schema))),
        implies(and_(value.is_(LIST), bool(schema.get("minItems"))), value.is_true),
        implies(and_(value.is_(OBJECT), bool(schema.get("required"))), value.is_true),
        *(not_(_is_spelt(value, text, words)) for text in unfit),
    )


def _is_spelt(value: Value, text: str, words: Words) -> Formula:
    constant = words.constant(text)
    has_one_case = text.upper() == text.lower()
    return identical(value, constant._replace(case=value.case) if has_one_case else constant)


def _bounds(number: Formula, schema: Record) -> Iterator[Formula]:
    for lower, upper, compare in (
        ("minimum", "maximum", at_most),
        ("exclusiveMinimum", "exclusiveMaximum", less),
    ):
        if lower in schema:
            yield compare(exact(schema[lower]), number)
        if upper in schema:
            yield compare(number, exact(schema[upper]))
    types = types_of(schema)
    steps = [1] * ("integer" in types and "number" not in types) + [schema.get("multipleOf")]
    for step in filter(None, steps):
        if not is_whole(share := divided(number, exact(step))):
            yield equal(floor(share), share)


def is_plain(value: Value) -> Formula:
    """What an example had better be."""
    return not_(value.is_(NUMERAL)) if TEXT in value.kinds else True
