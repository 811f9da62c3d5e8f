"""JsonLogic as formulas, operator by operator as `runtime.logic` has it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, Protocol

from fsm_llm.check.logic import formulas as f
from fsm_llm.check.logic.formulas import Formula, Node, and_, choice, not_, or_
from fsm_llm.check.logic.values import (
    ABSENT,
    BOOL,
    LIST,
    NONE,
    NUMBER,
    NUMERIC,
    TEXTS,
    Value,
    Words,
    either,
    identical,
    loosely_equal,
    may_hide_difference,
    of_kind,
    or_else,
    strictly_equal,
    truth,
)
from fsm_llm.types import Json

ROUNDING = Fraction(1, 10**9)  # how far floating point may be off in one operation

_ORDERINGS: dict[str, Callable[[Formula, Formula], Formula]] = {
    "<": f.less,
    "<=": f.at_most,
    ">": lambda a, b: f.less(b, a),
    ">=": lambda a, b: f.at_most(b, a),
}


class Outcome(NamedTuple):
    value: Value
    fault: Formula = False


class Context(Protocol):
    words: Words

    def at(self, path: str) -> Value: ...

    def result_of(self, rule: Json, is_guard: bool) -> Value:
        """Of a rule that formulas cannot follow. It is absent where the rule fails."""

    def error_of(self, rule: Json) -> Formula:
        """How floating point rounds the rule's result."""


class Rules:
    def __init__(self, context: Context, *, is_guard: bool) -> None:
        self._context, self._is_guard = context, is_guard

    def outcome(self, rule: Json) -> Outcome:
        if isinstance(rule, list | tuple):
            return Outcome(truth(bool(rule), LIST), _any_fault(map(self.outcome, rule)))
        if not isinstance(rule, dict) or len(rule) != 1:
            return Outcome(self._context.words.constant(rule))
        ((op, given),) = rule.items()
        args = list(given) if isinstance(given, list | tuple) else [given]
        if op in ("and", "or"):
            return self._junction(args, stops_on=op == "or")
        if op in ("if", "?:"):
            return self._branches(args)
        found = self._looked_up(op, args) or self._computed(op, args, rule)
        if found:
            return found
        result = self._context.result_of(rule, self._is_guard)
        return Outcome(result, result.is_(ABSENT))

    def holds(self, rule: Json) -> Formula:
        """As `outcome`'s truth, in a form that splits into its conditions."""
        if isinstance(rule, dict) and len(rule) == 1:
            for op, join in (("and", and_), ("or", or_)):
                if isinstance(rule.get(op), list):
                    return join(*map(self.holds, rule[op]))
        value, fault = self.outcome(rule)
        return and_(not_(fault), value.is_true)

    def _junction(self, args: list[Json], *, stops_on: bool) -> Outcome:
        outcomes = [self.outcome(each) for each in args]
        value = outcomes[-1].value if outcomes else truth(not stops_on)
        fault = _any_fault(outcomes) if self._is_guard else False
        for own, fails in reversed(outcomes):
            stops = and_(not_(fails), f.equal(own.is_true, stops_on))
            value = either(stops, own, value)
            fault = or_(and_(not_(stops), fault), and_(fails, not self._is_guard))
        return Outcome(value, fault)

    def _branches(self, args: list[Json]) -> Outcome:
        value, fault = self.outcome(args[-1]) if len(args) % 2 else Outcome(NONE)
        for test, then in reversed(list(zip(args[::2], args[1::2], strict=False))):
            (tested, fails), own = self.outcome(test), self.outcome(then)
            value = either(tested.is_true, own.value, value)
            fault = or_(fails, choice(tested.is_true, own.fault, fault))
        return Outcome(value, fault)

    def _looked_up(self, op: str, args: list[Json]) -> Outcome | None:
        at = self._context.at
        if op == "var" and args and _are_paths(args[:1]):
            default, fault = self.outcome(args[1] if args[1:] else None)
            value = at(args[0])
            # Rules treat an absent value as null, so without a default it can stand as it is.
            return Outcome(value if default is NONE else or_else(value, default), fault)
        if op == "missing" and _are_paths(paths := args[0] if _is_list(args) else args):
            return Outcome(truth(or_(*(at(path).is_(ABSENT) for path in paths)), LIST))
        if op == "missing_some" and _is_list(args[1:]) and _are_paths(args[1]):
            found = [at(path).is_set for path in args[1]]
            count = _sum([choice(each, 1, 0) for each in found])
            if type(args[0]) is int:
                return Outcome(truth(and_(f.less(count, args[0]), not_(and_(*found))), LIST))
        if op == "has_context" and len(args) == 1 and _are_paths(args) and "." not in args[0]:
            return Outcome(truth(at(args[0]).is_set))
        return None

    def _computed(self, op: str, args: list[Json], rule: Json) -> Outcome | None:
        if op in ("in", "contains"):
            item, container = args if op == "in" else args[::-1]
            if not isinstance(container, list):
                return None
            args = [item, *container]
        elif op not in (*_ORDERINGS, *_NUMERICAL, "==", "!=", "===", "!==", "!", "!!", "log"):
            return None
        outcomes = [self.outcome(each) for each in args]
        values = [each.value for each in outcomes]
        if op in _ORDERINGS:
            found = self._ordered(op, values, rule)
        elif op in _NUMERICAL:
            found = self._calculated(op, values, rule)
        elif op in ("!", "!!", "log"):
            holds = f.equal(values[0].is_true, op == "!!")
            found = Outcome(values[0] if op == "log" else truth(holds))
        else:
            found = Outcome(truth(self._compared(op, values, args)))
        return Outcome(found.value, or_(_any_fault(outcomes), found.fault))

    def _compared(self, op: str, values: list[Value], args: list[Json]) -> Formula:
        def items_match(index: int) -> Formula:
            if not may_hide_difference(values[0], values[index]):
                return True
            return self._context.result_of({"===": [args[0], args[index]]}, self._is_guard).is_true

        if op in ("in", "contains"):
            others = range(1, len(values))
            return or_(*(identical(values[0], values[i], items_match(i)) for i in others))
        a, b = values
        if op in ("===", "!=="):
            return f.equal(strictly_equal(a, b, items_match(1)), op == "===")
        return f.equal(loosely_equal(a, b, self._context.words, items_match(1)), op == "==")

    def _ordered(self, op: str, values: list[Value], rule: Json) -> Outcome:
        are_numbers = and_(*(each.is_(*NUMERIC) for each in values))
        are_texts = and_(not_(are_numbers), *(each.is_(*TEXTS) for each in values))
        in_order = (_ORDERINGS[op](a.number, b.number) for a, b in pairwise(values))
        holds = and_(are_numbers, *in_order)
        if are_texts is not False:
            if op[0] == ">":  # so that a rule and its mirror image are one
                rule = {op.replace(">", "<"): rule[op][::-1]}
            holds = or_(holds, and_(are_texts, self._context.result_of(rule, False).is_true))
        return Outcome(truth(holds), and_(self._is_guard, not_(are_numbers), not_(are_texts)))

    def _calculated(self, op: str, values: list[Value], rule: Json) -> Outcome:
        numbers = [each.number for each in values]
        fault = not_(and_(*(each.is_(*NUMERIC) for each in values)))
        if op in "/%":
            fault = or_(fault, f.equal(numbers[1], 0))
        if op in ("min", "max"):
            return Outcome(_extreme(values, f.less if op == "min" else _ORDERINGS[">"]), fault)
        result = _ARITHMETIC[op](numbers)
        if _is_rounded(op, numbers):
            error = self._context.error_of(rule)
            result = f.add(result, _least(_most(error, -ROUNDING), ROUNDING))
        return Outcome(of_kind(NUMBER, result), fault)


def _any_fault(outcomes: Iterable[Outcome]) -> Formula:
    return or_(*(each.fault for each in outcomes))


def _is_list(args: Sequence[Json]) -> bool:
    return bool(args) and isinstance(args[0], list)


def _are_paths(paths: Sequence[Json]) -> bool:
    return all(path and isinstance(path, str) for path in paths)


def _is_rounded(op: str, numbers: list[Formula]) -> bool:
    """Whether it brings in a fraction that floating point cannot hold, as a tenth or a third."""
    if op == "/":
        numbers = [numbers[0], f.divided(1, numbers[1])]
    constants = (each for each in numbers if not isinstance(each, Node))
    return any(each.denominator.bit_count() > 1 for each in constants)


def _sum(numbers: list[Formula]) -> Formula:
    return reduce(f.add, numbers) if numbers else 0


def _least(a: Formula, b: Formula) -> Formula:
    return choice(f.at_most(a, b), a, b)


def _most(a: Formula, b: Formula) -> Formula:
    return choice(f.at_most(a, b), b, a)


def _extreme(values: list[Value], beats: Callable[[Formula, Formula], Formula]) -> Value:
    """The first that none beats. A truth stays one."""
    best, *others = (
        either(x.is_(BOOL), of_kind(BOOL, x.number), of_kind(NUMBER, x.number)) for x in values
    )
    for each in others:
        best = either(beats(each.number, best.number), each, best)
    return best


def _remainder(numbers: list[Formula]) -> Formula:
    a, b = (_most(each, f.times(each, -1)) for each in numbers)
    left = f.minus(a, f.times(b, f.floor(f.divided(a, b))))
    return choice(f.less(numbers[0], 0), f.times(left, -1), left)


_ARITHMETIC: dict[str, Callable[[list[Formula]], Formula]] = {
    "+": _sum,
    "-": lambda numbers: f.minus(*numbers) if numbers[1:] else f.times(numbers[0], -1),
    "*": lambda numbers: reduce(f.times, numbers),
    "/": lambda numbers: f.divided(*numbers),
    "%": _remainder,
}
_NUMERICAL = (*_ARITHMETIC, "min", "max")
