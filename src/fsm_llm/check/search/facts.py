"""Simple things that hold at each location whenever a run is there. They settle most questions.

A fact gives a variable its value, or a formula its truth. The first edge into a location proposes
its facts, and each later one strikes out those that it does not keep.
"""

from __future__ import annotations

import heapq
import time
from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache

from fsm_llm.check.logic.formulas import (
    SORTS,
    Formula,
    Node,
    Substitution,
    and_,
    conjuncts,
    groups,
    has_input,
    is_truth,
    literals,
    not_,
    variables,
)
from fsm_llm.check.logic.solver import Solver
from fsm_llm.check.model.graph import MAX_LOCATIONS, Edge, Graph, Location, TooLarge

_MOST_GUARDS = 16  # of one edge, that are noted as facts

Known = dict[Node, Formula]


class Facts:
    """`likely` has formulas that are worth trying besides the guards. `fleeting` has values that
    are not worth noting: each would be struck out at every location, one location at a time."""

    def __init__(
        self,
        graph: Graph,
        solver: Solver,
        likely: Iterable[Formula],
        fleeting: Collection[tuple[Node, Formula]],
    ) -> None:
        self._graph, self._solver, self._fleeting = graph, solver, fleeting
        self.at: dict[Location, Known] = {graph.start: {}}
        self.live: dict[Edge, None] = {}  # the edges that they do not rule out
        self._about: dict[Node, set[Node]] = {}  # by variable: it, and each fact ever on it
        self._answers: dict[Hashable, bool] = {}
        self._likely: dict[Node, Known] = {}
        for formula in likely:
            for node, value in literals(formula):
                self._register(node)
                for each in variables(node):
                    self._likely.setdefault(each, {})[node] = value

    def settle(self, seconds: float) -> None:
        deadline, graph = time.monotonic() + seconds, self._graph
        order, numbers = [graph.start], {graph.start: 0}
        pending, is_pending = [0], {0}
        while pending:
            if len(order) > MAX_LOCATIONS or time.monotonic() > deadline:
                raise TooLarge
            is_pending.remove(number := heapq.heappop(pending))
            known = self.at[order[number]]
            for edge in graph.edges(order[number]):
                if not self._follow(edge, known):
                    continue
                if edge.target not in numbers:
                    numbers[edge.target] = len(order)
                    order.append(edge.target)
                if (onward := numbers[edge.target]) not in is_pending:
                    is_pending.add(onward)
                    heapq.heappush(pending, onward)
        if not graph.is_whole:
            raise TooLarge

    def _follow(self, edge: Edge, known: Known) -> bool:
        """Whether the facts at its target have changed."""
        if edge.target is None and edge in self.live:
            return False
        step = _Step(self, edge, known)
        if edge not in self.live and not step.is_possible():
            return False
        self.live[edge] = None
        if edge.target is None:
            return False
        touched = {*edge.sets}.union(*(self._about.get(each, ()) for each in edge.sets))
        if (old := self.at.get(edge.target)) is None:
            self.at[edge.target] = self._proposed(step, touched)
            return True
        doubted = {node for node, _ in old.items() - known.items()} | (touched & old.keys())
        if lost := [node for node in doubted if not step.keeps(node, old[node])]:
            self.at[edge.target] = old = old.copy()  # it may be `known` too
            for node in lost:
                del old[node]
        return bool(lost)

    def _proposed(self, step: _Step, touched: set[Node]) -> Known:
        edge, facts = step.edge, step.known.copy()
        for guard in step.plain:
            for node, truth in literals(guard):
                self._register(node)
                facts[node] = truth
                if not variables(node).isdisjoint(edge.sets):
                    touched.add(node)
        doubted = {node: facts.pop(node) for node in touched if node in facts}
        for each in {*edge.sets}.union(*map(variables, step.plain)):
            doubted |= {k: x for k, x in self._likely.get(each, {}).items() if k not in facts}
        for each, formula in edge.sets.items():
            value = step.simplified(formula)
            if not isinstance(value, Node) and (each, value) not in self._fleeting:
                doubted[each] = value
        return facts | {node: x for node, x in doubted.items() if step.keeps(node, x)}

    def _register(self, node: Node) -> None:
        for each in () if node.op in SORTS else variables(node):
            self._about.setdefault(each, {each}).add(node)

    def among(self, known: Known, wanted: Collection[Node]) -> Known:
        """The facts on these variables."""
        nodes = (node for each in wanted for node in self._about.get(each, (each,)))
        return {node: known[node] for node in nodes if node in known}

    def about(self, known: Known, wanted: Iterable[Node]) -> list[Formula]:
        """Those other than their values, as formulas."""
        nodes = (node for node in self.among(known, {*wanted}) if node.op not in SORTS)
        with_values = Substitution({}, lambda each: known.get(each, each))
        return [with_values(node if known[node] else not_(node)) for node in nodes]

    def is_possible(self, known: Known, formulas: list[Formula]) -> bool:
        wanted = frozenset().union(*map(variables, formulas))
        # Most questions come again at each location, about the same few facts.
        own = self.among(known, wanted)
        if (key := (*formulas, frozenset(own.items()))) not in self._answers:
            simple = conjuncts(and_(*map(Substitution(own), formulas)))
            asked = {*simple}
            parts = (
                x for x in groups([*simple, *self.about(own, wanted)]) if asked.intersection(x)
            )
            is_open = not any(each is False for each in simple)
            self._answers[key] = is_open and all(
                self._solver.is_possible(x) is not False for x in parts
            )
        return self._answers[key]


class _Step:
    """One edge, taken where some facts are known."""

    def __init__(self, facts: Facts, edge: Edge, known: Known) -> None:
        self._facts, self.edge, self.known = facts, edge, known
        self.simplified = Substitution(known)
        # A transition's own conditions come first, and then those of all that it has beaten.
        self.plain = [each for each in edge.guard if not has_input(each)][:_MOST_GUARDS]
        self._guards: dict[Node, list[Formula]] = {}  # by variable
        for guard in edge.guard:
            for each in variables(guard):
                self._guards.setdefault(each, []).append(guard)

    def is_possible(self) -> bool:
        parts = [*groups(self.edge.guard), self.plain + self.edge.guard[-1:]]
        return all(self._facts.is_possible(self.known, own) for own in parts)

    def keeps(self, node: Node, value: Formula) -> bool:
        """Whether the fact holds after the edge."""
        after = _after(node, *(self.edge.sets.get(each, each) for each in variables(node)))
        if not isinstance(after, Node):
            return bool(after == value)
        if not is_truth(after):
            simple = self.simplified(after)
            return not isinstance(simple, Node) and simple == value
        own = {x: None for each in variables(after) for x in self._guards.get(each, ())}
        doubt = [not_(after) if value else after, *own]
        if not self._facts.is_possible(self.known, doubt):
            return True
        others = [each for each in self.plain if each not in own]  # a fact may tie them to it
        return bool(others) and not self._facts.is_possible(self.known, doubt + others)


@lru_cache(maxsize=20_000)
def _after(node: Node, *values: Formula) -> Formula:
    return Substitution(dict(zip(variables(node), values, strict=True)))(node)
