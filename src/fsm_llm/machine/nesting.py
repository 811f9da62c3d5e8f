"""States within states, as dotted paths. The machine itself has the empty path."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

from fsm_llm.machine.definition import FSMDefinition, State, Transition
from fsm_llm.types import Place

T = TypeVar("T", bound=Transition)
TOP = ""


def parent_of(path: str) -> str:
    return path.rpartition(".")[0]


def ancestors(path: str) -> list[str]:
    """The nearest first, and the machine last."""
    found = []
    while path:
        found.append(path := parent_of(path))
    return found


def is_within(path: str, outer: str) -> bool:
    return path.startswith(f"{outer}.") if outer else path != TOP


def joined(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer else name


def nested_place(at: Place) -> Place:
    """From a place in the flat form to the same one in the file."""
    if len(at) < 2 or at[0] != "states":
        return at
    return (*(step for name in str(at[1]).split(".") for step in ("states", name)), *at[2:])


def walk(states: Mapping[str, State], outer: str = TOP) -> Iterator[tuple[str, State]]:
    """In the order of the file, each before those within it."""
    for name, state in states.items():
        yield (path := joined(outer, name)), state
        yield from walk(state.states, path)


def resolved(target: str, source: str, paths: Collection[str]) -> str:
    """A name is looked for beside the state, then further out, and last within it.

    One that is not found stays as it is, to be reported.
    """
    scopes = [source] if target.startswith(".") else [*ancestors(source), source]
    found = (joined(scope, target.removeprefix(".")) for scope in scopes)
    return next((path for path in found if path in paths), target) if target else target


def flattened(definition: FSMDefinition) -> FSMDefinition:
    written = dict(walk(definition.states))

    def aimed(moves: list[T], source: str) -> list[T]:
        targets = (resolved(each.target_state, source, written) for each in moves)
        return [
            m.model_copy(update={"target_state": t}) for m, t in zip(moves, targets, strict=True)
        ]

    def reactions(owner: State | FSMDefinition, path: str) -> dict[str, object]:
        tables = {"on": owner.on, "after": owner.after}
        return {part: {k: aimed(own, path) for k, own in t.items()} for part, t in tables.items()}

    states = {}
    for path, state in written.items():
        update = {**reactions(state, path), "transitions": aimed(state.transitions, path)}
        if (work := state.invoke) and work.on_error:
            on_error = resolved(work.on_error, path, written)
            update["invoke"] = work.model_copy(update={"on_error": on_error})
        if state.states and state.type != "parallel":
            update["initial_state"] = joined(path, state.initial_state or next(iter(state.states)))
        update |= {"states": {}, "type": state.type or _type_of(state, path)}
        states[path] = state.model_copy(update=update)
    return definition.model_copy(update={"states": states, **reactions(definition, TOP)})


def _type_of(state: State, path: str) -> str:
    """A state within another may be left by that one's transitions, so it is final only if it
    says so."""
    if state.states:
        return "compound"
    has_way_on = state.transitions or state.on or state.after
    is_end = state.output is not None or state.error is not None
    return "final" if is_end or not (has_way_on or parent_of(path)) else "atomic"
