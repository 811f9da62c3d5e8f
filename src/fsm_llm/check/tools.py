"""Findings on a flow's tools, which its shape alone shows."""

from __future__ import annotations

from collections.abc import Iterator

from fsm_llm.check.model.subject import Subject
from fsm_llm.check.report import Finding
from fsm_llm.machine.definition import Transition
from fsm_llm.machine.graph import logic_of, moves_in
from fsm_llm.machine.nesting import ancestors
from fsm_llm.runtime.logic import keys_read

_Ways = dict[str, list[tuple[str, Transition]]]  # into each state: from where, and by what


def tool_findings(subject: Subject) -> Iterator[Finding]:
    ways: _Ways = {}
    for at, move in moves_in(subject.definition):
        if at[0] == "states":
            ways.setdefault(move.target_state, []).append((str(at[1]), move))
    for name, state in subject.states.items():
        at = ("states", name, "invoke")
        if state.invoke and not state.invoke.on_error:
            what = repr(state.invoke.tool) if state.invoke.tool else "its work"
            message, cure = f"if {what} fails, so does the run", "add `on_error`"
            yield Finding(at, message, cure, "warning", kind="no-error-path")
        tools = [state.invoke.tool] if state.invoke else []
        for tool in filter(None, [*tools, *(each.call for each in state.entry)]):
            if keys := _unconfirmed(subject, ways, name):
                named = " and ".join(map(repr, keys))
                message = f"{tool!r} is guarded only by {named}, which the model writes unconfirmed"
                cure = "guard it with a field that has `confirms`, or with a host field"
                yield Finding(
                    at if tool in tools else at[:2],
                    message,
                    cure,
                    "warning",
                    kind="unconfirmed-guard",
                )


def _unconfirmed(subject: Subject, ways: _Ways, state: str) -> list[str]:
    """Fields that steer a way from their question to this state, on which no rule reads anything
    firmer and no other tool runs."""
    fields = subject.fields
    pending, seen = [(state, frozenset[str]())], set[tuple[str, frozenset[str]]]()
    for name, keys in pending:  # it grows
        for source, move in (
            way for each in (name, *ancestors(name)) for way in ways.get(each, ())
        ):
            read = keys_read(logic_of(move))
            if any(key not in fields.by_name or key in subject.vouchers for key in read):
                continue
            steering = frozenset(read) or keys
            if steering.intersection(fields.asks.get(source, ())):
                return sorted(steering)
            if (source, steering) not in seen and not subject.states[source].invoke:
                seen.add((source, steering))
                pending.append((source, steering))
    return []
