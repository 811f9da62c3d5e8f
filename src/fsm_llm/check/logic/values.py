"""A JSON value as formulas, and the equalities of `runtime.logic_values` over such values."""

from __future__ import annotations

import math
from typing import NamedTuple

from fsm_llm.check.logic.formulas import Formula, and_, choice, equal, exact, implies, not_, or_
from fsm_llm.types import Json

# A numeral is text that rules take for a number.
ABSENT, NULL, BOOL, NUMBER, NUMERAL, TEXT, LIST, OBJECT = range(8)
NOTHING = frozenset({ABSENT, NULL})
NUMERIC = frozenset({BOOL, NUMBER, NUMERAL})
TEXTS = frozenset({NUMERAL, TEXT})
COLLECTIONS = frozenset({LIST, OBJECT})
SOMETHING = NUMERIC | TEXTS | COLLECTIONS


class Value(NamedTuple):
    kinds: frozenset[int]  # all that `kind` can be
    kind: Formula
    number: Formula = 0  # of a truth, 0 or 1; of a collection, whether it has anything
    word: Formula = 0  # of text: which, whatever its case; 0 is the empty one
    case: Formula = 0  # which spelling of that word

    def is_(self, *kinds: int) -> Formula:
        # The last kind stands for all that are left, so that a formula needs no bounds on `kind`.
        if max(self.kinds) in kinds:
            return and_(*(not_(equal(self.kind, k)) for k in sorted(self.kinds) if k not in kinds))
        return or_(*(equal(self.kind, each) for each in sorted(self.kinds) if each in kinds))

    @property
    def is_set(self) -> Formula:
        return not_(self.is_(ABSENT))

    @property
    def is_true(self) -> Formula:
        return or_(
            and_(self.is_(BOOL, NUMBER, LIST, OBJECT), not_(equal(self.number, 0))),
            self.is_(NUMERAL),
            and_(self.is_(TEXT), not_(equal(self.word, 0))),
        )


def of_kind(kind: int, number: Formula = 0) -> Value:
    return Value(frozenset([kind]), kind, number)


UNSET, NONE = of_kind(ABSENT), of_kind(NULL)


def truth(holds: Formula, kind: int = BOOL) -> Value:
    return of_kind(kind, choice(holds, 1, 0))


def either(test: Formula, then: Value, otherwise: Value) -> Value:
    if isinstance(test, bool):
        return then if test else otherwise
    parts = (choice(test, a, b) for a, b in zip(then[1:], otherwise[1:], strict=True))
    return Value(then.kinds | otherwise.kinds, *parts)


def or_else(value: Value, default: Value) -> Value:
    """The default in place of what is absent or null."""
    if not value.kinds & NOTHING:
        return value
    chosen = either(value.is_(*NOTHING), default, value)
    return chosen._replace(kinds=(value.kinds - NOTHING) | default.kinds)


class Words:
    """The texts that a flow names. A number that is not among them is some other text."""

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self.spellings: dict[int, list[str]] = {0: [""]}

    def constant(self, value: Json) -> Value:
        if value is None:
            return NONE
        if isinstance(value, bool):
            return truth(value)
        if isinstance(value, int | float):
            return of_kind(NUMBER, exact(value))
        if not isinstance(value, str):
            return truth(bool(value), OBJECT if isinstance(value, dict) else LIST)
        word = self._numbers.setdefault(value.casefold(), len(self._numbers))
        spellings = self.spellings.setdefault(word, [])
        spellings += [value] * (value not in spellings)
        number = _number_in(value)
        text = of_kind(TEXT) if number is None else of_kind(NUMERAL, exact(number))
        return text._replace(word=word, case=spellings.index(value))


def _number_in(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _both(a: Value, b: Value, *kinds: int) -> Formula:
    return and_(a.is_(*kinds), b.is_(*kinds))


def _one_word(a: Value, b: Value) -> Formula:
    numerals = and_(_both(a, b, NUMERAL), equal(a.number, b.number))
    return and_(or_(_both(a, b, TEXT), numerals), equal(a.word, b.word))


def may_hide_difference(a: Value, b: Value) -> bool:
    """Whether both may be collections with items, which formulas cannot compare."""
    return bool(a.kinds & b.kinds & COLLECTIONS) and a.number != 0 and b.number != 0


def _alike(a: Value, b: Value, items_match: Formula) -> Formula:
    """Both are nothing, or equal collections."""
    contents = and_(equal(a.is_true, b.is_true), implies(a.is_true, items_match))
    collections = and_(or_(_both(a, b, LIST), _both(a, b, OBJECT)), contents)
    return or_(_both(a, b, *NOTHING), collections)


def identical(a: Value, b: Value, items_match: Formula = True) -> Formula:
    """As Python's `==`."""
    numbers = and_(_both(a, b, BOOL, NUMBER), equal(a.number, b.number))
    texts = and_(_one_word(a, b), or_(equal(a.word, 0), equal(a.case, b.case)))
    return or_(numbers, texts, _alike(a, b, items_match))


def strictly_equal(a: Value, b: Value, items_match: Formula = True) -> Formula:
    return and_(equal(a.is_(BOOL), b.is_(BOOL)), identical(a, b, items_match))


def loosely_equal(a: Value, b: Value, words: Words, items_match: Formula = True) -> Formula:
    ways = [_one_word(a, b), _alike(a, b, items_match)]
    ways.append(and_(_both(a, b, NUMBER), equal(a.number, b.number)))
    for one, other in ((a, b), (b, a)):
        ways.append(and_(one.is_(NUMERAL), other.is_(NUMBER), equal(a.number, b.number)))
        if BOOL in one.kinds:
            spelt = either(one.is_true, words.constant("true"), words.constant("false"))
            agrees = and_(other.is_(BOOL, NUMBER), equal(one.is_true, other.is_true))
            ways.append(and_(one.is_(BOOL), or_(agrees, _one_word(spelt, other))))
    return or_(*ways)
