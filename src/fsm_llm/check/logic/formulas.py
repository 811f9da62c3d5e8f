"""Formulas over truths and exact numbers.

A constant is a Python value, and is folded at once. Equal formulas are one object. z3's own
terms would do, but each costs a hundred times as much to make, and most are never solved.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

SORTS = ("bool", "int", "real")
_TRUTHS = ("bool", "not", "and", "=", "<=")
_SHALLOW = 8  # choices within choices that a comparison is still taken into


class Node:
    """An operator with its operands; or a variable, whose `op` is its sort."""

    __slots__ = ("__weakref__", "_variables", "args", "choices", "op")

    def __init__(self, op: str, args: tuple[Any, ...]) -> None:
        self.op, self.args = op, args
        self._variables: frozenset[Node] | None = None
        self.choices = 0

    @property
    def name(self) -> str:
        return str(self.args[0])

    @property
    def is_input(self) -> bool:
        """Whether it is the adversary's to choose, anew at each step."""
        return self.name[0] == "?"


Number = int | Fraction
Formula = Node | bool | int | Fraction
Bindings = Mapping[Node, Formula]

_made: WeakValueDictionary[tuple[str, tuple[Any, ...]], Node] = WeakValueDictionary()


def _node(op: str, *args: Any) -> Node:
    node = _made.get(key := (op, args))
    if node is None:
        node = _made[key] = Node(op, args)
    return node


def variable(name: str, sort: str) -> Node:
    return _node(sort, name)


def exact(number: int | float) -> Number:
    """A float as it was written: 0.1 is a tenth."""
    return _tidy(Fraction(str(number))) if isinstance(number, float) else int(number)


def _tidy(number: Number) -> Number:
    return int(number) if number.denominator == 1 else number


def not_(a: Formula) -> Formula:
    if not isinstance(a, Node):
        return not a
    return a.args[0] if a.op == "not" else _node("not", a)


def and_(*parts: Formula) -> Formula:
    kept: dict[Node, None] = {}
    for part in parts:
        if not isinstance(part, Node):
            if not part:
                return False
        elif part.op == "and":
            kept.update(dict.fromkeys(part.args))
        else:
            kept[part] = None
    if len(kept) < 2:
        return next(iter(kept), True)
    if any(part.op == "not" and part.args[0] in kept for part in kept):
        return False
    return _node("and", *kept)


def or_(*parts: Formula) -> Formula:
    return not_(and_(*map(not_, parts)))


def implies(a: Formula, b: Formula) -> Formula:
    return not_(and_(a, not_(b)))


def firsts(tests: Iterable[Formula]) -> list[Formula]:
    """For each, that it holds and none before it does."""
    found: list[Formula] = []
    none_yet: Formula = True
    for test in tests:
        found.append(test is not False and and_(test, none_yet))
        none_yet = none_yet if test is False else and_(none_yet, not_(test))
    return found


def is_truth(a: Formula) -> bool:
    return a.op in _TRUTHS if isinstance(a, Node) else isinstance(a, bool)


def choice(test: Formula, then: Formula, otherwise: Formula) -> Formula:
    if not isinstance(test, Node):
        return then if test else otherwise
    if then == otherwise:
        return then
    if is_truth(then):
        if not isinstance(then, Node):
            return or_(test, otherwise) if then else and_(not_(test), otherwise)
        return or_(and_(test, then), and_(not_(test), otherwise))
    node = _node("ite", test, then, otherwise)
    node.choices = 1 + getattr(then, "choices", 0) + getattr(otherwise, "choices", 0)
    return node


def equal(a: Formula, b: Formula) -> Formula:
    if a is b:
        return True
    if is_truth(a):
        return choice(a, b, not_(b))
    if not isinstance(a, Node):
        return equal(b, a) if isinstance(b, Node) else a == b
    if not isinstance(b, Node) and 0 < a.choices <= _SHALLOW:
        test, then, otherwise = a.args
        return choice(test, equal(then, b), equal(otherwise, b))
    return _node("=", a, b)


def at_most(a: Formula, b: Formula) -> Formula:
    if isinstance(a, Node) or isinstance(b, Node):
        return a is b or _node("<=", a, b)
    return a <= b


def less(a: Formula, b: Formula) -> Formula:
    return not_(at_most(b, a))


def add(a: Formula, b: Formula) -> Formula:
    if not isinstance(a, Node):
        return add(b, a) if isinstance(b, Node) else _tidy(a + b)
    if not isinstance(b, Node) and a.op == "+" and not isinstance(a.args[1], Node):
        return add(a.args[0], a.args[1] + b)
    return a if b == 0 else _node("+", a, b)


def times(a: Formula, b: Formula) -> Formula:
    if not isinstance(a, Node):
        return times(b, a) if isinstance(b, Node) else _tidy(a * b)
    return a if b == 1 else 0 if b == 0 else _node("*", a, b)


def minus(a: Formula, b: Formula) -> Formula:
    return add(a, times(b, -1))


def divided(a: Formula, b: Formula) -> Formula:
    """By zero it is anything: the rule fails there."""
    if isinstance(b, Node):
        return _node("/", a, b)
    return times(a, _tidy(1 / Fraction(b))) if b else 0


def floor(a: Formula) -> Formula:
    if not isinstance(a, Node):
        return math.floor(a)
    return a if a.op in ("int", "floor") else _node("floor", a)


_BUILDERS: dict[str, Callable[..., Formula]] = {
    "not": not_,
    "and": and_,
    "ite": choice,
    "=": equal,
    "<=": at_most,
    "+": add,
    "*": times,
    "/": divided,
    "floor": floor,
}


class Substitution:
    """Replaces what is bound in formulas, and by `other` the variables that are not."""

    def __init__(self, bound: Bindings, other: Callable[[Node], Formula] | None = None) -> None:
        self._bound, self._other = bound, other
        self._done: dict[Node, Formula] = {}

    def __call__(self, formula: Formula) -> Formula:
        if not isinstance(formula, Node):
            return formula
        found = self._bound.get(formula)
        if found is None and (found := self._done.get(formula)) is None:
            found = self._done[formula] = self._rebuilt(formula)
        return found

    def _rebuilt(self, node: Node) -> Formula:
        if node.op in SORTS:
            return self._other(node) if self._other else node
        first = self(node.args[0])
        if node.op == "ite" and not isinstance(first, Node):
            return self(node.args[1 if first else 2])
        if first is False and node.op == "and":
            return False
        args = (first, *map(self, node.args[1:]))
        return node if args == node.args else _BUILDERS[node.op](*args)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Node) and formula.op == "and":
        return formula.args
    return () if formula is True else (formula,)


def literals(formula: Formula) -> Iterator[tuple[Node, bool]]:
    """Its conjuncts without their negations, each with the truth that it must have."""
    for each in conjuncts(formula):
        if isinstance(each, Node):
            yield (each.args[0], False) if each.op == "not" else (each, True)


def parts_of(formulas: Iterable[Formula]) -> Iterator[Node]:
    """Each node once, after its operands."""
    seen: set[Node] = set()
    stack = [(each, False) for each in formulas if isinstance(each, Node)][::-1]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += [(each, False) for each in node.args if isinstance(each, Node)]


def variables(formula: Formula) -> frozenset[Node]:
    if not isinstance(formula, Node):
        return frozenset()
    if formula.op in SORTS:
        return frozenset([formula])
    if formula._variables is None:
        formula._variables = frozenset(n for n in parts_of([formula]) if n.op in SORTS)
    return formula._variables


def has_input(formula: Formula) -> bool:
    return any(each.is_input for each in variables(formula))


def is_whole(formula: Formula) -> bool:
    if not isinstance(formula, Node):
        return formula.denominator == 1
    if formula.op in ("ite", "+", "*"):
        return all(map(is_whole, formula.args[-2:]))
    return formula.op in ("int", "floor")


def number_of(formula: Formula) -> Number:
    """Of one whose variables have all been given values."""
    assert not isinstance(formula, Node)
    return formula


def zero(node: Node) -> Formula:
    """What a variable is until it is written."""
    return False if node.op == "bool" else 0


def groups(formulas: Iterable[Formula]) -> list[list[Formula]]:
    """Split so that no two groups share a variable. Each keeps the order that was given."""
    leader: dict[Node, Node] = {}

    def leader_of(node: Node) -> Node:
        while (above := leader.setdefault(node, node)) is not node:
            leader[node] = node = leader[above]
        return node

    listed = list(formulas)
    for formula in listed:
        leaders = [leader_of(each) for each in variables(formula)]
        leader.update(dict.fromkeys(leaders, leaders[0]) if leaders else {})
    found: dict[Node | None, list[Formula]] = {}
    for formula in listed:
        one = next(iter(variables(formula)), None)
        found.setdefault(one and leader_of(one), []).append(formula)
    return list(found.values())
