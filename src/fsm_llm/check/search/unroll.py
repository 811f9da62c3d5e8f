"""The shortest run to a goal: all runs of no turn at once, then all of one, and so on."""

from __future__ import annotations

from dataclasses import dataclass, field

from fsm_llm.check.logic.formulas import (
    Formula,
    Node,
    Substitution,
    and_,
    choice,
    equal,
    number_of,
    or_,
    variable,
    zero,
)
from fsm_llm.check.logic.solver import Solver
from fsm_llm.check.model.graph import Edge, Goal, Graph, Location
from fsm_llm.check.model.playing import Where
from fsm_llm.check.search.walk import Path, in_terms_of

Values = dict[Node, Formula]


@dataclass
class _Meeting:
    """All the runs that are at one location at one time."""

    name: str
    ways: list[tuple[_Meeting, Edge, Formula, Values]] = field(default_factory=list)

    @property
    def way(self) -> Node:
        return variable(f"?way to {self.name}", "int")

    def merged(self) -> tuple[Formula, Values]:
        """When some run is here, and its values."""
        if len(self.ways) < 2:
            return self.ways[0][2:] if self.ways else (True, {})
        tests = [equal(self.way, number) for number in range(len(self.ways))]
        values = self.ways[0][3].copy()
        for test, (*_, own) in zip(tests[1:], self.ways[1:], strict=True):
            for key in {key for key, _ in own.items() ^ values.items()}:
                values[key] = choice(test, own.get(key, zero(key)), values.get(key, zero(key)))
        return or_(*(and_(t, way[2]) for t, way in zip(tests, self.ways, strict=True))), values

    def path(self, solution: Values) -> Path:
        edges, meeting, solved = [], self, Substitution(solution, zero)
        while meeting.ways:
            number = solved(meeting.way) if len(meeting.ways) > 1 else 0
            meeting, edge, *_ = meeting.ways[int(number_of(number))]
            edges.append(edge)
        return edges[::-1]


class Unrolling:
    def __init__(self, graph: Graph, solver: Solver, goal: Goal, laps: int) -> None:
        self._graph, self._solver, self._goal, self._laps = graph, solver, goal, laps
        self._meetings = 0
        self._resting = {graph.start: self._meeting()}
        self.turns = 0  # no run of fewer meets the goal

    def shortest(self, most: int) -> Path | None:
        """Among runs of fewer turns than this."""
        while self.turns < most and self._resting:
            end = self._turn()
            is_met = end.merged()[0] if end.ways else False
            if (verdict := is_met is not False and self._solver.is_possible([is_met])) is None:
                return None
            if verdict:
                solution = self._solver.solution([is_met], [])
                return None if solution is None else end.path(solution)
            self.turns += 1
        return None

    def _meeting(self) -> _Meeting:
        self._meetings += 1
        return _Meeting(str(self._meetings))

    def _turn(self) -> _Meeting:
        wave, self._resting, end = self._resting, {}, self._meeting()
        seen: set[Location] = set()
        depth = 0
        while wave and depth <= len(seen) * self._laps:
            seen.update(wave)
            onward: dict[Location, _Meeting] = {}
            for location, meeting in wave.items():
                self._solver.left()
                is_here, values = meeting.merged()
                for number, edge in enumerate(self._graph.edges(location)):
                    is_met = self._goal in edge.aims
                    if edge.target is None and not is_met:
                        continue
                    own = in_terms_of(values, f"{meeting.name}.{number}")
                    is_taken = and_(*map(own, (*edge.guard, *edge.hints)))
                    if is_taken is False:
                        continue
                    if is_met:
                        end.ways.append((meeting, edge, and_(is_here, is_taken), {}))
                        continue
                    assert isinstance(edge.target, Where)
                    table = self._resting if edge.target.is_at_rest else onward
                    target = table.get(edge.target) or table.setdefault(
                        edge.target, self._meeting()
                    )
                    after = values | {key: own(formula) for key, formula in edge.sets.items()}
                    target.ways.append((meeting, edge, and_(is_here, is_taken), after))
            wave, depth = onward, depth + 1
        return end
