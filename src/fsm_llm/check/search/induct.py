"""Proofs for runs of any length, where facts are too weak. z3 looks for the invariants.

It is first shown few variables, as a proof seldom needs many; the others may then be anything.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from fsm_llm.check.logic.formulas import (
    Formula,
    Node,
    Substitution,
    and_,
    conjuncts,
    groups,
    variables,
    zero,
)
from fsm_llm.check.logic.solver import Clause, Solver
from fsm_llm.check.model.graph import Edge, Goal, Location
from fsm_llm.check.search.facts import Facts


def leading_to(edges: Iterable[Edge], wanted: Iterable[Location]) -> set[Location]:
    """The locations from which one of these can be reached, and these."""
    sources: dict[Location, list[Location]] = {}
    for edge in edges:
        sources.setdefault(edge.target, []).append(edge.source)
    pending = list(found := set(wanted))
    while pending:
        new = set(sources.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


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
    numbers = {location: n for n, location in enumerate(dict.fromkeys([start, *facts.at]))}
    verdict = None
    for visible in widening(others, state_in(x for edge in last for x in edge.guard)):
        state = sorted(visible, key=lambda each: each.name)
        clauses = [Clause(None, True, 0, tuple(map(zero, state)))]
        for edge in (*others, *last):
            values = () if goal in edge.goals else tuple(edge.sets.get(x, x) for x in state)
            target = None if goal in edge.goals else numbers[edge.target]
            guard, values = _abridged(edge, values, visible, facts)
            clauses.append(Clause(numbers[edge.source], guard, target, values))
        if verdict := solver.is_safe(state, _shortened(clauses, tuple(state)), seconds):
            break
    return verdict


def _abridged(
    edge: Edge, values: tuple[Formula, ...], visible: set[Node], facts: Facts
) -> tuple[Formula, tuple[Formula, ...]]:
    """With the hidden variables' constants put in, and only the guards that bear on the others."""
    known = facts.at[edge.source]
    simplified = Substitution({}, lambda each: each if each in visible else known.get(each, each))
    values = tuple(map(simplified, values))
    wanted = visible.union(*map(variables, values))
    guards = groups(conjuncts(and_(*map(simplified, edge.guard))))
    kept = [x for own in guards if any(wanted & variables(x) for x in own) for x in own]
    hidden = state_in([*kept, *values]) - visible
    return and_(*kept, *facts.about(known, hidden)), values


def _shortened(clauses: list[Clause], state: tuple[Node, ...]) -> list[Clause]:
    """Locations are one if runs pass freely from the first to the second, and come no other way."""
    same: dict[int | None, int | None] = {}

    def first(location: int | None) -> int | None:
        while location in same:
            location = same[location]
        return location

    is_shorter = True
    while is_shorter:
        is_shorter = False
        arriving: dict[int | None, list[Clause]] = {}
        for each in clauses:
            arriving.setdefault(each.target, []).append(each)
        for target, own in arriving.items():
            sources = {first(each.source) for each in own} - {target}
            is_free = all(each.guard is True and each.values == state for each in own)
            if is_free and target is not None and len(sources) == 1 and None not in sources:
                same[target], is_shorter = sources.pop(), True
        renamed = (x._replace(source=first(x.source), target=first(x.target)) for x in clauses)
        clauses = [x for x in dict.fromkeys(renamed) if x.source != x.target or x.values != state]
    return clauses
