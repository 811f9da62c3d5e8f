"""The algebra of cost: sequences add, branches widen, and loops multiply."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from math import inf
from operator import add
from typing import NamedTuple

from fsm_llm.runtime.oracle import ModelFacts

# More calls than this are as good as no bound.
_COUNTLESS = 10**15


class Spend(NamedTuple):
    """`rounds` are calls that must follow one another. `inf` is no bound, or no price."""

    calls: float = 0
    rounds: float = 0
    tokens_in: float = 0
    tokens_out: float = 0
    dollars: float = 0

    def then(self, other: Spend) -> Spend:
        return Spend._make(map(add, self, other))

    def beside(self, other: Spend) -> Spend:
        return self.then(other)._replace(rounds=max(self.rounds, other.rounds))

    def lower(self, other: Spend) -> Spend:
        return Spend._make(map(min, self, other))

    def upper(self, other: Spend) -> Spend:
        return Spend._make(map(max, self, other))

    def times(self, count: float, *, together: bool) -> Spend:
        if not count:
            return NOTHING
        total = Spend._make(each and each * count for each in self)
        return total._replace(rounds=self.rounds) if together else total


NOTHING, ENDLESS = Spend(), Spend(inf, inf, inf, inf, inf)


@dataclass(frozen=True, slots=True)
class Cost:
    least: Spend = NOTHING  # of a run that ends well; ENDLESS if none can
    most: Spend = NOTHING  # however it ends
    failing: Spend = ENDLESS  # the least that is spent before a failure
    parts: Mapping[str, Cost] = field(default_factory=dict)  # by leaf

    @property
    def can_end(self) -> bool:
        return self.least.calls < inf

    def caught(self) -> Cost:
        """A failure ends it as well as a value does."""
        if self.failing.calls == inf:
            return self
        least = self.least.lower(self.failing)
        is_alone = len(self.parts) == 1
        parts = {k: Cost(least if is_alone else NOTHING, c.most) for k, c in self.parts.items()}
        return Cost(least, self.most, ENDLESS, parts)

    def repeated(self, least: float, most: float, *, together: bool = False) -> Cost:
        if not most:
            return FREE
        return Cost(
            self.least.times(least, together=together),
            _capped(self.most.times(most, together=together)),
            self.failing,
            {k: c.repeated(least, most, together=together) for k, c in self.parts.items()},
        )

    def of_leaf(self, name: str) -> Cost:
        return replace(self, parts={name: self})


FREE = Cost()
RISKY = Cost(failing=NOTHING)  # it may fail, as a tool may
DOOMED = Cost(ENDLESS, NOTHING, NOTHING)


def of_call(model: ModelFacts, least_in: float, most_in: float) -> Cost:
    most_in = min(most_in, model.window or inf)
    price, out = model.price, model.max_tokens
    least = Spend(1, 1, least_in, 0, price.of(least_in, 0) if price else 0)
    most = Spend(1, 1, most_in, out, price.of(most_in, out) if price else inf)
    return Cost(least, most, Spend(1, 1))


def in_turn(costs: Iterable[Cost]) -> Cost:
    if len(paid := [each for each in costs if each is not FREE]) < 2:
        return paid[0] if paid else FREE
    least, most, failing = NOTHING, NOTHING, ENDLESS
    for each in paid:
        failing = failing.lower(least.then(each.failing))
        least, most = least.then(each.least), most.then(each.most)
    return Cost(least, _capped(most), failing, _by_leaf(paid, in_turn))


def together(costs: Iterable[Cost]) -> Cost:
    if len(paid := [each for each in costs if each is not FREE]) < 2:
        return paid[0] if paid else FREE
    return Cost(
        reduce(Spend.beside, (each.least for each in paid)),
        _capped(reduce(Spend.beside, (each.most for each in paid))),
        reduce(Spend.lower, (each.failing for each in paid)),
        _by_leaf(paid, together),
    )


def either(costs: Iterable[Cost]) -> Cost:
    ways = list(costs)
    if all(each is ways[0] for each in ways):
        return ways[0] if ways else DOOMED
    ending = _ending(ways)
    return Cost(
        reduce(Spend.lower, (each.least for each in ways)),
        reduce(Spend.upper, (each.most for each in ways)),
        reduce(Spend.lower, (each.failing for each in ways)),
        # A leaf that some way leaves out may not be called at all.
        _by_leaf(ways, lambda own: either([*own, FREE] if _ending(own) < ending else own)),
    )


def _ending(costs: Sequence[Cost]) -> int:
    return sum(each.can_end for each in costs)


def _by_leaf(costs: Sequence[Cost], combine: Callable[[list[Cost]], Cost]) -> dict[str, Cost]:
    found: dict[str, list[Cost]] = {}
    for each in costs:
        for name, part in each.parts.items():
            found.setdefault(name, []).append(part if each.can_end else Cost(ENDLESS, part.most))
    return {name: combine(parts) for name, parts in found.items()}


def _capped(most: Spend) -> Spend:
    if most.calls <= _COUNTLESS:
        return most
    return Spend._make(each and inf for each in most)._replace(rounds=most.rounds)
