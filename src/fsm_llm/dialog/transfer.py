"""Values that reach a conversation from outside its turns: from the host, or another machine."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from fsm_llm.dialog.fields import Fields
from fsm_llm.dialog.masking import Veil, mask
from fsm_llm.dialog.turn import begin, snapshot_of
from fsm_llm.machine.definition import FSMDefinition, is_internal
from fsm_llm.machine.values import Unfit, fitter
from fsm_llm.runtime.logic import compile_guard
from fsm_llm.runtime.values import updated
from fsm_llm.types import InputError, Record, StateNotFoundError, suggest

MERGES = ("update", "preserve")


def schemas_of(definition: FSMDefinition) -> Record:
    return {name: spec.fragment() for name, spec in (definition.fields or {}).items()}


def merged(context: Record, given: Record, merge: str, schemas: Record, vouchers: Record) -> Record:
    """The context with these values; under "preserve", with only those that it lacks."""
    updates = {}
    for key, value in given.items():
        if merge == "update" or key not in context:
            try:
                updates[key] = value if value is None else fitter(schemas.get(key, {}))(value)
            except Unfit as fault:
                raise InputError(f"the value for {key!r} {fault}") from None
    changed = {key for key, value in updates.items() if value != context.get(key)}
    stale = [key for key, vouched in vouchers.items() if not changed.isdisjoint(vouched)]
    return updated(context, {**dict.fromkeys(stale), **updates})  # a yes was to other values


def with_values(
    definition: FSMDefinition, snapshot: Record, given: Record, merge: str = "update"
) -> Record:
    fields = Fields(definition)
    context = merged(snapshot["context"], given, merge, schemas_of(definition), fields.vouchers)
    # Going back for a correction must not bring back what the host has since changed.
    hosts = {key: context.get(key) for key in given if key not in fields.by_name}
    marks = [{**mark, "hosts": updated(mark["hosts"], hosts)} for mark in snapshot["marks"]]
    return {**snapshot, "context": context, "marks": marks}


def inherited(parent: FSMDefinition, child: FSMDefinition, context: Record) -> Record:
    """What a child may take over unasked: no secret that it would show, and nothing that the
    model wrote and that it would trust as the host's."""
    ours, theirs = Fields(parent), Fields(child)
    hides, also_hides = Veil(ours.sensitive).covers, Veil(theirs.sensitive).covers
    hosts = (child.fields or {}).keys() - theirs.by_name.keys()
    return {
        key: value
        for key, value in context.items()
        if not is_internal(key)
        and (also_hides(key) or not hides(key))
        and not (key in hosts and key in ours.by_name)
    }


def exposed(child: FSMDefinition, parent: FSMDefinition, keys: Collection[str]) -> list[str]:
    """The keys that are secret in the child, and would not be in the parent."""
    hides, also_hides = (Veil(Fields(each).sensitive).covers for each in (child, parent))
    return [key for key in keys if hides(key) and not also_hides(key)]


def restored(
    definition: FSMDefinition, event: Record, state: str, history: Sequence[Record], keep: int
) -> tuple[Record, list[Record]]:
    """The snapshot of a conversation that waits in this state, and its masked transcript."""
    if definition.is_chart:
        raise InputError("a statechart has timers and work under way, so it can only be started")
    if state not in definition.states:
        raise StateNotFoundError(
            f"there is no state {state!r}; {suggest(state, definition.states)}"
        )
    if definition.states[state].invoke:
        raise InputError(f"{state!r} does its work on entry, which would be skipped; name another")
    fields = Fields(definition)
    config = {"name": definition.name, "initial": state, "defaults": fields.defaults}
    run = begin({**config, "schemas": schemas_of(definition)})(None, event)
    for each in definition.invariants:
        if each.state == state and not compile_guard(each.requires)(run["context"]):
            raise InputError(f"this context breaks an invariant of {state!r}")
    secrets = Veil(fields.sensitive).secrets(run["context"])
    messages = [{"role": m["role"], "content": mask(m["content"], secrets)} for m in history]
    where = {
        "history": messages[-keep:] if keep else [],
        "status": "waiting" if definition.states[state].transitions else "done",
        "read": [key for key in run["context"] if key in fields.by_name],  # by checks now past
        "wants_secret": any(fields.by_name[key].sensitive for key in fields.asks.get(state, ())),
    }
    return {**snapshot_of(run), **where}, messages
