"""Looking for runs. It follows a few to each location, with their inputs left open, and goes back
for others only where an edge stays shut."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable

from fsm_llm.check.logic.formulas import (
    Bindings,
    Formula,
    Node,
    Substitution,
    and_,
    conjuncts,
    groups,
    literals,
    variable,
    variables,
    zero,
)
from fsm_llm.check.logic.solver import Solver
from fsm_llm.check.model.graph import Edge, Goal, Graph, Location

Path = list[Edge]


def in_terms_of(values: Bindings, step: str, fixed: Bindings | None = None) -> Substitution:
    """From an edge's formulas to those of one step of a run, whose inputs are its own."""

    def other(node: Node) -> Formula:
        if fixed and node in fixed:
            return substitution(fixed[node])
        return variable(f"{node.name} @{step}", node.op) if node.is_input else zero(node)

    substitution = Substitution(values, other)
    return substitution


class Trace:
    """A run so far. Its values are formulas over the inputs that it has had."""

    def __init__(self, location: Location, before: Trace | None, edge: Edge | None) -> None:
        self.location, self._before, self._edge = location, before, edge
        self._depth: int = before._depth + 1 if before else 0
        self._values: dict[Node, Formula] = {}
        self._settled: dict[Node, Formula] = {}  # truths among the inputs that it has had to fix
        self._needs: dict[Node, frozenset[Formula]] = {}  # by input, all that it is bound up with
        self._onward: dict[tuple[Edge, bool], Trace | None] = {}

    def path(self) -> Path:
        edges, trace = [], self
        while trace._before and trace._edge:
            edges.append(trace._edge)
            trace = trace._before
        return edges[::-1]

    def constant(self, node: Node) -> Formula | None:
        value = Substitution(self._settled)(self._values.get(node, 0))
        return None if isinstance(value, Node) else value

    def after(self, edge: Edge, is_calm: bool, solver: Solver) -> Trace | None:
        if (key := (edge, is_calm and bool(edge.calm))) not in self._onward:
            self._onward[key] = self._followed(edge, is_calm, solver)
        return self._onward[key]

    def _followed(self, edge: Edge, is_calm: bool, solver: Solver) -> Trace | None:
        own = in_terms_of(self._values, str(self._depth), edge.calm if is_calm else None)
        settled = Substitution(self._settled)
        needs = conjuncts(and_(*(settled(own(each)) for each in (*edge.guard, *edge.hints))))
        if any(each is False for each in needs):
            return None
        trace = Trace(edge.target, self, edge)
        trace._needs = self._needs.copy() if needs else self._needs
        earlier = (x for n in needs for each in variables(n) for x in self._needs.get(each, ()))
        for group in groups({*needs, *earlier}):
            if not solver.is_possible(group):
                return None
            inputs = (each for need in group for each in variables(need))
            trace._needs.update(dict.fromkeys(inputs, frozenset(group)))
        fixed = (pair for each in needs for pair in literals(each) if pair[0].op == "bool")
        trace._settled = self._settled | dict(fixed)
        if edge.target is not None:
            settled = Substitution(trace._settled)
            trace._values = self._values | {k: settled(own(x)) for k, x in edge.sets.items()}
        return trace


class Walk:
    """`is_ruled_out` tells the edges that are known never to be taken. If it `is_choosy`, a run
    that breaks an invariant is no example of anything else."""

    def __init__(
        self, graph: Graph, solver: Solver, is_ruled_out: Callable[[Edge], bool], *, is_choosy: bool
    ) -> None:
        self._graph, self._solver, self._is_ruled_out = graph, solver, is_ruled_out
        self._is_choosy = is_choosy
        self._start = Trace(graph.start, None, None)
        self._first: dict[Location, Trace] = {}
        self._taken: set[Edge] = set()
        self.found: dict[Goal, Trace] = {}

    def explore(self, seed: Trace | None = None) -> None:
        """One calm run to each location that has had none."""
        queue = deque([seed or self._start])
        while queue:
            trace = queue.popleft()
            if trace.location is not None and trace.location not in self._first:
                self._first[trace.location] = trace
                for edge in self._edges(trace.location):
                    if onward := self._after(trace, edge, True):
                        (queue.append if edge.is_turn else queue.appendleft)(onward)

    def has_been(self, location: Location) -> bool:
        return location in self._first

    def shut(self) -> list[Edge]:
        """The edges that no run has taken from where one has been."""
        edges = (edge for location in self._first for edge in self._edges(location))
        return [edge for edge in edges if edge not in self._taken]

    def open(
        self, edge: Edge, focus: Collection[Node], within: Collection[Location], effort: int
    ) -> None:
        """Try runs that differ in these variables: first onward from its source, then anew."""
        for seed in (self._first[edge.source], self._start):
            if trace := self._varied(seed, edge, focus, within, effort):
                self.explore(trace)
                return

    def _varied(
        self,
        seed: Trace,
        shut: Edge,
        focus: Collection[Node],
        within: Collection[Location],
        effort: int,
    ) -> Trace | None:
        is_calm, most = effort == 0, (32, 8, 32, 128)[effort]
        seen: dict[Location, set[Hashable]] = {}
        queue = deque([(seed, frozenset[Formula]())])
        for _ in range((100 + 10 * len(within)) * (1, 2, 20, 200)[effort]):
            if not queue:
                break
            trace, passed = queue.popleft()
            own = seen.setdefault(trace.location, set())
            # Runs are alike if they have the same constants, and have passed the same guards.
            likeness = trace if effort == 3 else (passed, *map(trace.constant, focus))
            if likeness in own or len(own) >= most:
                continue
            own.add(likeness)
            if trace.location == shut.source and (found := self._after(trace, shut, is_calm)):
                return found
            for edge in self._edges(trace.location):
                if edge.target in within and (onward := self._after(trace, edge, is_calm)):
                    guards = (each for each in edge.guard if not variables(each).isdisjoint(focus))
                    item = (onward, passed.union(guards))
                    (queue.append if edge.is_turn else queue.appendleft)(item)
        return None

    def _edges(self, location: Location) -> Iterable[Edge]:
        for edge in self._graph.edges(location):
            is_answered = edge.is_probe and edge.goals[-1] in self.found
            if edge.can_be_shown and not (is_answered or self._is_ruled_out(edge)):
                yield edge

    def _after(self, trace: Trace, edge: Edge, is_calm: bool) -> Trace | None:
        self._solver.left()
        if onward := trace.after(edge, is_calm, self._solver):
            self._taken.add(edge)
            for goal in edge.aims if self._is_choosy else edge.goals:
                self.found.setdefault(goal, onward)
        return onward
