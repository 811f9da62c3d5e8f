"""Several agents' terms as one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import (
    Expr,
    abs_,
    case_,
    chain,
    concat,
    field,
    fmap,
    literal,
    record,
    rule,
)
from fsm_llm.stdlib.agents.hosted import hosted, seen
from fsm_llm.stdlib.parts import (
    NOTHING,
    again,
    at,
    digest,
    loop,
    note,
    on,
    on_round,
    outcome,
    text,
    when,
)
from fsm_llm.types import ConfigurationError, Record, require_count, suggest


def swarm(agents: Mapping[str, Term], entry: str, max_handoffs: int = 10) -> Term:
    """Each agent answers, or hands the task to the one that its value names as `next`."""
    require_count("max_handoffs", max_handoffs, 0)
    _check_known(entry, agents)
    task = when("round", text("{task}\n\nIt was handed to you. So far:\n{so_far}"), "task")
    handoff = note("handoff", text("from {who} to {done.next}. {done.answer}"))
    stuck = text(f"No agent answered within {max_handoffs} handoffs.")
    one = chain(
        [
            ("so_far", digest("steps", "tool", "handoff")),
            ("done", on(task, case_("who", agents))),
            ("steps", concat("steps", field("done", "steps"))),
        ],
        when(
            at("done", "next"),
            on_round(
                max_handoffs,
                outcome(stuck, False, "steps"),
                again(who=at("done", "next"), steps=concat("steps", handoff)),
            ),
            outcome(field("done", "answer"), field("done", "success"), "steps"),
        ),
    )
    return loop(max_handoffs + 1, {"who": literal(entry), "steps": NOTHING}, one)


class Edge(NamedTuple):
    source: str
    target: str
    condition: Callable[[Record], object] | None = None


def graph(agents: Mapping[str, Term], edges: Sequence[Edge], entry: str) -> Term:
    """An agent runs, once, if an edge to it is taken, and is shown the answers that lead there.

    Those that do not depend on each other run together. The answer is that of the last to run.
    """
    levels = _levels(agents, edges, entry)
    keys = {name: f"node_{number}" for number, name in enumerate(agents)}
    bindings: list[tuple[str, Expr]] = [(keys[entry], on("task", agents[entry]))]
    for level in levels[1:]:
        nodes = {x: _node(agents[x], [e for e in edges if e.target == x], keys) for x in level}
        bindings.append(("level", fmap(abs_("name", case_("name", nodes)), literal(level))))
        bindings += ((keys[name], at("level", str(n))) for n, name in enumerate(level))
    order = [name for level in levels for name in level]
    steps = concat(*(when(keys[x], _told(x, keys[x], True), NOTHING) for x in order))
    each = record(**{key: key for key in keys.values()})
    last = rule({"or": [{"var": keys[name]} for name in reversed(order)]}, each)
    success = rule({"and": [{"var": [f"{key}.success", True]} for key in keys.values()]}, each)
    return chain(bindings, outcome(at(last, "answer"), success, steps))


def _node(agent: Term, ways_in: Sequence[Edge], keys: Mapping[str, str]) -> Term:
    """Its outcome, or null if no edge to it is taken."""
    heard = []
    for source, target, condition in ways_in:
        told = _told(source, key := keys[source], False)
        if condition:
            args = "context", "task", at(key, "answer"), at(key, "steps")
            name = f"edge_{source}_{target}"
            told = when(hosted(name, condition, lambda *x: (seen(*x),), bool, *args), told, NOTHING)
        heard.append(when(at(key, "success"), told, NOTHING))
    run = on(text("{task}\n\nWhat others have found:\n{so_far}"), agent)
    return chain(
        [("heard", concat(*heard)), ("so_far", digest("heard"))], when("heard", run, literal(None))
    )


def _told(name: str, key: str, with_steps: bool) -> Term:
    return concat(*[at(key, "steps")] * with_steps, note(name, at(key, "answer")))


def _levels(agents: Mapping[str, Term], edges: Sequence[Edge], entry: str) -> list[list[str]]:
    for name in (entry, *(end for edge in edges for end in edge[:2])):
        _check_known(name, agents)
    sorter = TopologicalSorter({x: [e.source for e in edges if e.target == x] for x in agents})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise ConfigurationError(f"the graph has a cycle ({cycle}); use a SwarmAgent") from None
    levels = []
    while ready := list(sorter.get_ready()):
        levels.append(ready)
        sorter.done(*ready)
    if strays := [name for name in levels[0] if name != entry]:
        raise ConfigurationError(f"no edge leads from {entry!r} to {strays[0]!r}; add one")
    return levels


def _check_known(name: str, agents: Mapping[str, Term]) -> None:
    if name not in agents:
        raise ConfigurationError(f"there is no agent {name!r}; {suggest(str(name), agents)}")
