"""Proofs for runs of any length, where facts are too weak. z3 looks for the invariants.

It is first shown few variables, as a proof seldom needs many; the others may then be anything.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress

from fsm_llm.check.logic.formulas import (
    Formula,
    Node,
    Substitution,
    and_,
    variables,
    zero,
)
from fsm_llm.check.logic.solver import Clause, OutOfTime, Solver
from fsm_llm.check.model.graph import Edge, Goal, Location
from fsm_llm.check.search.facts import Facts
from fsm_llm.machine.graph import explore

_FEW = 60  # locations, that are not worth merging


def leading_to(edges: Iterable[Edge], wanted: Iterable[Location]) -> set[Location]:
    """The locations from which one of these can be reached, and these."""
    sources: dict[Location, list[Location]] = {}
    for edge in edges:
        sources.setdefault(edge.target, []).append(edge.source)
    return set(explore(wanted, lambda location: sources.get(location, ())))


def state_in(formulas: Iterable[Formula]) -> set[Node]:
    return {each for formula in formulas for each in variables(formula) if not each.is_input}


def widening(edges: Sequence[Edge], first: set[Node]) -> Iterator[set[Node]]:
    """Ever more variables: what these are made from; what steers their writing; what steers."""

    def closed(found: set[Node]) -> set[Node]:
        new = found
        while new:
            sources = (edge.sets[each] for edge in edges for each in new & edge.sets.keys())
            new = state_in(sources) - found
            found = found | new
        return found

    yield (found := closed(first))
    beside = (x for e in edges for x in e.guard if not variables(x).isdisjoint(found))
    writing = (x for e in edges if not found.isdisjoint(e.sets) for x in e.guard)
    if (more := closed(found | state_in([*beside, *writing]))) != found:
        yield more
    if (most := closed(more | state_in(x for edge in edges for x in edge.guard))) != more:
        yield most


def is_never_met(
    goal: Goal,
    edges: Collection[Edge],
    start: Location,
    facts: Facts,
    solver: Solver,
    seconds: float,
) -> bool | None:
    """False if the model has a run that meets it; None if z3 cannot tell in time."""
    last = [edge for edge in edges if goal in edge.goals]
    within = leading_to(edges, (edge.source for edge in last))
    others = [edge for edge in edges if edge.target in within and goal not in edge.goals]
    places = [start, *(each for each in facts.at if each in within and each != start)]
    numbers = {location: number for number, location in enumerate(places)}
    verdict = None
    with suppress(OutOfTime), solver.within(seconds):
        for visible in widening(others, state_in(x for edge in last for x in edge.guard)):
            state = tuple(sorted(visible, key=lambda each: each.name))
            clauses = [Clause(None, True, 0, tuple(map(zero, state)))]
            for edge in (*others, *last):
                solver.left()
                values = () if goal in edge.goals else tuple(edge.sets.get(x, x) for x in state)
                target = None if goal in edge.goals else numbers[edge.target]
                guard, values = _abridged(edge, values, visible, facts)
                clauses.append(Clause(numbers[edge.source], guard, target, values))
            known = [frozenset(facts.among(facts.at[each], visible).items()) for each in places]
            for own in (_merged(clauses, known), clauses)[len(places) < _FEW :]:
                verdict = None
                is_moving = (x for x in own if x.source != x.target or x.values != state)
                if verdict := solver.is_safe(state, [*dict.fromkeys(is_moving)], solver.left() / 2):
                    return True
        return verdict
    return None


def _abridged(
    edge: Edge, values: tuple[Formula, ...], visible: set[Node], facts: Facts
) -> tuple[Formula, tuple[Formula, ...]]:
    """With the hidden variables' constants put in, and only the guards that bear on the others."""
    known, wanted = facts.at[edge.source], visible.union(*map(variables, values))
    guards = [x for x in edge.guard if not variables(x).isdisjoint(wanted)]
    hidden = state_in([*guards, *values]) - visible
    simplified = Substitution({each: known[each] for each in hidden if each in known})
    own = facts.about(known, hidden - known.keys())
    return and_(*map(simplified, guards), *own), tuple(map(simplified, values))


def _merged(clauses: list[Clause], known: Sequence[Hashable]) -> list[Clause]:
    """Fewer locations, which allow more. Two are one if the same is known at both, and the same
    kinds of step lead up to them. Locations are numbered from the start outwards."""
    behind: list[frozenset[Hashable]] = [frozenset()] * len(known)
    for source, guard, target, values in sorted(clauses, key=lambda each: each.source or 0):
        if source is not None and target is not None and source < target:
            behind[target] |= behind[source] | {(guard, values)}
    firsts: dict[Hashable, int] = {}
    same: dict[int | None, int] = {
        number: firsts.setdefault(each, number)
        for number, each in enumerate(zip(known, behind, strict=True))
    }
    return [x._replace(source=same.get(x.source), target=same.get(x.target)) for x in clauses]
