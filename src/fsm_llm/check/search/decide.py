"""For each goal, a run that meets it or a proof that none does. The cheap ways come first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

from fsm_llm.check.logic.formulas import Formula, not_
from fsm_llm.check.logic.solver import OutOfTime, Solver
from fsm_llm.check.logic.values import NOTHING
from fsm_llm.check.model import graphs_of
from fsm_llm.check.model.graph import Edge, Goal, Graph, TooLarge
from fsm_llm.check.model.subject import Subject
from fsm_llm.check.search.facts import Facts
from fsm_llm.check.search.induct import is_never_met, leading_to, state_in, widening
from fsm_llm.check.search.unroll import Unrolling
from fsm_llm.check.search.walk import Path, Walk

_LAPS = 3  # round a cycle without a wait, in the search for a shorter run
_GLANCE = 1.0  # seconds
_MOST_TURNS = 60  # in the search for any run


def turns_in(path: Path) -> int:
    return sum(edge.is_turn for edge in path)


class Verdicts:
    """Unless it `shows_all`, only a broken invariant needs a run."""

    def __init__(
        self, subject: Subject, goals: Iterable[Goal], solver: Solver, *, shows_all: bool = False
    ) -> None:
        self.shows_all = shows_all
        self._subject, self._solver, self._goals = subject, solver, list(goals)
        self._graphs = graphs_of(subject)
        self.never: set[Goal] = set()
        self.paths: dict[Goal, Path] = {}
        self.possible: set[Goal] = set()  # in the model, by a run that has not been found
        self.edges: list[Edge] | None = None  # all that may be taken, if those are known
        self.is_too_large = self.is_late = False

    @property
    def open(self) -> list[Goal]:
        return [each for each in self._goals if each not in self.never and each not in self.paths]

    @property
    def wanted(self) -> list[Goal]:
        """The open goals that a run is still looked for."""
        return [
            x for x in self.open if self.shows_all or x.kind == "broken" or x not in self.possible
        ]

    @property
    def obstacle(self) -> str:
        """Why goals are still open."""
        if self.is_too_large and not self.is_late:
            return "there are too many ways through the flow; allow more time, or split it up"
        return "time ran out; allow more with --timeout"

    def decide(self) -> Verdicts:
        rounds: list[_Round] = []
        try:
            for graph in self._graphs:
                if self.open or self.edges is None:
                    rounds.append(_Round(self, graph, self._solver))
                    rounds[-1].run(
                        Facts(graph, self._solver, self._likely(), self._subject.fleeting)
                    )
            for goal in self.wanted:
                if goal in self.possible and (path := self.shortest(goal, _GLANCE)[0]):
                    self.paths[goal] = path
            for effort, own in product((1, 2, 3), rounds):
                own.search(effort, self._solver.left() / 4)
        except OutOfTime:
            self.is_late = True
        except RecursionError:  # a value that thousands of steps have added to
            self.is_too_large = True
        return self

    def _likely(self) -> Iterator[Formula]:
        subject = self._subject
        yield from subject.likely()
        yield from (subject.memory.holds(each.requires) for each in subject.definition.invariants)
        for names in subject.templates.values():
            yield from (not_(subject.memory.at(name).is_(*NOTHING)) for name in names)

    def shortest(self, goal: Goal, seconds: float) -> tuple[Path | None, bool]:
        """A run that is shorter than the one at hand; and whether none is shorter than that."""
        most = turns_in(self.paths[goal]) if goal in self.paths else _MOST_TURNS
        unrolling = Unrolling(self._graphs[-1], self._solver, goal, _LAPS)
        with suppress(OutOfTime, RecursionError), self._solver.within(seconds):
            path = unrolling.shortest(most)
            return path, bool(path) or unrolling.turns == most
        return None, False


class _Round:
    """All the ways, on one graph."""

    def __init__(self, verdicts: Verdicts, graph: Graph, solver: Solver) -> None:
        self._verdicts, self._graph, self._solver = verdicts, graph, solver
        self._live: dict[Edge, None] | None = None
        self._walk = Walk(
            graph,
            solver,
            lambda x: self._live is not None and x not in self._live,
            is_choosy=verdicts.shows_all,
        )

    def run(self, facts: Facts) -> None:
        verdicts, solver = self._verdicts, self._solver
        try:
            facts.settle(solver.left() * 0.8)
            self._live = facts.live
            self._prune()
        except TooLarge:
            verdicts.is_too_large = True
        try:
            self._walk.explore()
        finally:
            self._keep()
        self.search(0, solver.left() / 2, is_patient=False)
        if self._live is not None:
            self._prove(facts)
        self.search(1, _GLANCE)

    def _keep(self) -> None:
        for goal in self._verdicts.open:
            if trace := self._walk.found.get(goal):
                self._verdicts.paths[goal] = trace.path()

    def _prune(self) -> None:
        """Drop the edges that meet a goal that is never met, and all that lies behind them."""
        verdicts, live, kept = self._verdicts, self._live or {}, dict[Edge, None]()
        locations, seen = [self._graph.start], {self._graph.start, None}
        for location in locations:  # it grows
            for edge in self._graph.edges(location):
                if edge in live and verdicts.never.isdisjoint(edge.goals):
                    kept[edge] = None
                    locations += [edge.target] * (edge.target not in seen)
                    seen.add(edge.target)
        self._live, verdicts.edges = kept, list(kept)
        verdicts.never |= {*verdicts.open} - {goal for edge in kept for goal in edge.goals}

    def search(self, effort: int, seconds: float, *, is_patient: bool = True) -> None:
        """Unless it is patient, the last edge of a way gets a glance: it may well be dead."""
        tried: set[Edge] = set()
        with suppress(OutOfTime), self._solver.within(seconds):
            while edge := self._next_shut(tried):
                tried.add(edge)
                is_brief = not is_patient and edge.target is None
                with suppress(OutOfTime), self._solver.within(_GLANCE / 3 if is_brief else seconds):
                    self._open(edge, effort)
                self._solver.left()
        self._keep()

    def _known_edges(self) -> list[Edge]:
        return list(self._graph.known() if self._live is None else self._live)

    def _next_shut(self, tried: set[Edge]) -> Edge | None:
        wanted = {each for each in self._verdicts.wanted if each not in self._walk.found}
        edges = [edge for edge in self._known_edges() if edge.can_be_shown]
        ahead = leading_to(edges, (x.source for x in edges if not wanted.isdisjoint(x.goals)))
        shut = [edge for edge in self._walk.shut() if edge not in tried]
        meeting = (x for x in shut if not wanted.isdisjoint(x.goals))
        onward = (x for x in shut if x.target in ahead and not self._walk.has_been(x.target))
        return next(meeting, None) or next(onward, None)

    def _open(self, edge: Edge, effort: int) -> None:
        edges = [each for each in self._known_edges() if each.can_be_shown]
        within = leading_to(edges, [edge.source])
        own = [each for each in edges if each.target in within]
        focuses = widening(own, state_in([*edge.guard, *edge.hints]))
        *_, focus = islice(focuses, 1 + (effort > 1))
        self._walk.open(edge, focus, within, effort)

    def _prove(self, facts: Facts) -> None:
        verdicts, solver = self._verdicts, self._solver
        wanted = {*verdicts.open}
        # The nearest first: what lies behind one that is never met needs no proof of its own.
        goals = {goal: None for edge in self._live or () for goal in edge.goals if goal in wanted}
        for goal in sorted(goals, key=lambda each: each.kind != "broken"):
            if goal not in verdicts.never:
                edges, seconds = self._live or {}, solver.left() / 4
                verdict = is_never_met(goal, edges, self._graph.start, facts, solver, seconds)
                if verdict:
                    verdicts.never.add(goal)
                    self._prune()
                elif verdict is False:
                    verdicts.possible.add(goal)
