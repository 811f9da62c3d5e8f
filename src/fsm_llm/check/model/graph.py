"""A flow as locations and guarded edges. An edge is found by playing the runtime's part once for
each way that its branches can go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fsm_llm.check.logic.formulas import (
    Formula,
    Node,
    Substitution,
    conjuncts,
    not_,
    variable,
    variables,
)
from fsm_llm.check.logic.values import Value
from fsm_llm.check.model.memory import View
from fsm_llm.types import Record

MAX_LOCATIONS = 20_000

Location = Hashable


class Goal(NamedTuple):
    """Something that may happen in a run.

    entered          a state is
    tried            a transition's rules are looked at
    holds            they hold
    taken            it is chosen
    broken           an invariant is, by its number
    unset            a state's `say` is filled in without this `key`
    end              the run ends in a final state
    """

    kind: str
    place: str = ""  # as in `Result.path`
    key: str = ""


class Drawn(NamedTuple):
    """A value of the adversary's, and what rules find in it."""

    value: Value
    schema: Record
    views: Mapping[View, Value]


class Note(NamedTuple):
    """What it takes to make a real run go along an edge. `story` has the kinds."""

    kind: str
    name: str = ""
    when: Formula = True
    drawn: Drawn | None = None
    number: Formula = 0


@dataclass(eq=False)
class Edge:
    """Its formulas are over the variables at its source, and over inputs."""

    source: Location
    target: Location | None = None  # None where the run ends, or nothing more is wanted of it
    guard: list[Formula] = field(default_factory=list)
    sets: dict[Node, Formula] = field(default_factory=dict)
    goals: list[Goal] = field(default_factory=list)
    is_turn: bool = False  # it takes a message, an event or a timer
    is_repair: bool = False
    is_probe: bool = False  # it only asks whether its last goal can be met here
    # A proof ignores the rest. An example must meet the hints, and had better meet the wishes.
    hints: list[Formula] = field(default_factory=list)
    wishes: list[Formula] = field(default_factory=list)
    calm: dict[Node, Formula] = field(default_factory=dict)  # inputs, when nothing odd happens
    notes: list[Note] = field(default_factory=list)

    @property
    def aims(self) -> list[Goal]:
        """The goals that it is a good example of."""
        return self.goals[-1:] if self.is_probe else self.goals

    @property
    def can_be_shown(self) -> bool:
        return not any(each is False for each in self.hints)


class Impossible(Exception):
    """No run goes this way."""


class TooLarge(Exception):
    pass


class Draft:
    """One play. It takes the branches of its `trail`, and after those always the first."""

    def __init__(self, source: Location, trail: Sequence[int]) -> None:
        self.edge = Edge(source)
        self.probes: list[Edge] = []
        self.others: list[list[int]] = []  # the trails that it has left for later
        self.touched: set[Node] = set()  # the variables that it has read or written
        self._trail, self._taken = trail, list[int]()
        self._names: Counter[str] = Counter()
        self._assumed: set[Formula] = set()

    def now(self, formula: Formula) -> Formula:
        """A formula over the variables, after what has been written so far."""
        self.touched |= variables(formula)
        return Substitution(self.edge.sets)(formula) if self.edge.sets else formula

    def value_now(self, value: Value) -> Value:
        return Value(value.kinds, *map(self.now, value[1:]))

    def set(self, target: Node, formula: Formula) -> None:
        self.touched.add(target)
        if formula is target:
            self.edge.sets.pop(target, None)
        else:
            self.edge.sets[target] = formula

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} #{self._names[name]}"

    def maybe(self, name: str, *, calm: bool | None = None) -> Node:
        """A truth that is the adversary's to choose."""
        chosen = variable(f"?{self.unique(name)}", "bool")
        if calm is not None:
            self.edge.calm[chosen] = calm
        return chosen

    def assume(self, formula: Formula) -> None:
        if not self._allows(formula):
            raise Impossible
        self.edge.guard += (each for each in conjuncts(formula) if each not in self._assumed)
        self._assumed.update(conjuncts(formula))

    def hint(self, formula: Formula) -> None:
        self.edge.hints += conjuncts(formula)

    def note(self, *parts: Any, **named: Any) -> None:
        self.edge.notes.append(Note(*parts, **named))

    def one_of(self, cases: Sequence[Formula]) -> int:
        """The index of a case that holds. They may overlap."""
        if len(self._taken) < len(self._trail):
            index = self._trail[len(self._taken)]
        elif possible := [i for i, each in enumerate(cases) if self._allows(each)]:
            index = possible[0]
            self.others += ([*self._taken, other] for other in reversed(possible[1:]))
        else:
            raise Impossible
        self._taken.append(index)
        self.assume(cases[index])
        return index

    def branch(self, test: Formula) -> bool:
        return self.one_of([test, not_(test)]) == 0

    def any_of(self, *options: str) -> str:
        return options[self.one_of([True] * len(options))]

    def happens(self, test: Formula = True) -> bool:
        """Something that the runtime can do, and that no test can bring about."""
        if has_happened := self.one_of([True, test]) == 1:
            self.hint(False)
        return has_happened

    def reach(self, goal: Goal, when: Formula = True) -> None:
        if when is True:
            self.edge.goals.append(goal)
        else:
            self.probe(goal, when)

    def probe(self, goal: Goal, when: Formula) -> None:
        edge = self.edge
        if len(self._taken) >= len(self._trail) and self._allows(when):  # else it has been asked
            parts = {name: copy(part) for name, part in vars(edge).items()}
            probe = replace(Edge(**parts), sets={}, is_probe=True)
            probe.guard += conjuncts(when)
            probe.goals.append(goal)
            self.probes.append(probe)

    def take_over(self, other: Draft) -> bool:
        """Add a play that has no branches and began where this one did, if the two are apart."""
        own, edge = other.edge, self.edge
        if not (
            other.touched.isdisjoint(edge.sets) and other._names.keys().isdisjoint(self._names)
        ):
            return False
        self._names.update(other._names.keys())
        self._assumed |= other._assumed
        edge.sets |= own.sets
        edge.calm |= own.calm
        for part in ("guard", "hints", "wishes", "notes"):
            getattr(edge, part).extend(getattr(own, part))
        return True

    def _allows(self, formula: Formula) -> bool:
        return all(x is not False and not_(x) not in self._assumed for x in conjuncts(formula))


class Graph:
    """Edges are worked out when they are asked for."""

    def __init__(self, start: Location, play: Callable[[Draft], Location | None]) -> None:
        self.start, self._play = start, play
        self.is_whole = True  # until a limit has cut something off
        self._edges: dict[Location, list[Edge]] = {}

    def edges(self, location: Location) -> list[Edge]:
        if location not in self._edges:
            self._edges[location] = list(self._plays(location))
        return self._edges[location]

    def known(self) -> Iterable[Edge]:
        """Those that have been worked out."""
        return (edge for own in self._edges.values() for edge in own)

    def _plays(self, location: Location) -> Iterable[Edge]:
        trails: list[list[int]] = [[]]
        probes: list[Edge] = []
        for _ in range(MAX_LOCATIONS):
            if not trails:
                break
            draft = Draft(location, trails.pop())
            try:
                draft.edge.target = self._play(draft)
                yield draft.edge
            except Impossible:
                pass
            except TooLarge:
                self.is_whole = False
            trails += draft.others
            probes += draft.probes
        self.is_whole &= not trails
        yield from probes
