"""Carrying a waiting conversation's snapshot from one definition to another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from fsm_llm.dialog.fields import Fields
from fsm_llm.dialog.masking import Veil, mask
from fsm_llm.dialog.turn import MAX_RETIRED
from fsm_llm.machine.definition import FSMDefinition
from fsm_llm.machine.graph import keys_in_rules, keys_written
from fsm_llm.machine.values import Unfit, fitter
from fsm_llm.runtime.logic import compile_guard
from fsm_llm.runtime.template import Template
from fsm_llm.types import Record, nearest


class Crossing:
    """`states` and `fields` map old names to new ones; a field that maps to None is dropped."""

    def __init__(
        self,
        old: FSMDefinition,
        new: FSMDefinition,
        states: Mapping[str, str],
        fields: Mapping[str, str | None],
    ) -> None:
        self._old, self._new, self._states, self._keys = Fields(old), Fields(new), states, fields
        self._old_veil, self._new_veil = Veil(self._old.sensitive), Veil(self._new.sensitive)
        self._old_names, self._new_names = names_in(old), names_in(new)
        self._fits = {name: fitter(spec.fragment()) for name, spec in (new.fields or {}).items()}
        self._invariants = [(each, compile_guard(each.requires)) for each in new.invariants]

    def carry(self, snapshot: Record) -> tuple[Record, list[str]]:
        """The snapshot under the new definition, and every reason why it cannot be used."""
        state, reasons = self._state(snapshot["state"]), list(self._lost(snapshot["context"]))
        context = {**self._new.defaults, **self._renamed(snapshot["context"])}
        for key in ("_current_state", "_previous_state"):
            if key in context:
                context[key] = self._state(context[key])
        context["_fsm_id"] = self._new.definition.name
        for key in context.keys() & self._fits.keys():
            try:
                context[key] = self._fits[key](context[key])
            except Unfit as fault:
                reasons.append(f"its value for {key!r} does not fit: it {fault}")
        reasons += self._cannot_wait(snapshot["state"], state, context)
        asks, question = self._new.asks, snapshot["question"]
        secrets = self._new_veil.secrets(context)
        dropped = [s for s in self._old_veil.secrets(snapshot["context"]) if s not in secrets]
        marks = [{**mark, "state": self._state(mark["state"])} for mark in snapshot["marks"]]
        carried = {
            "state": state,
            "context": context,
            "history": [{**m, "content": mask(m["content"], secrets)} for m in snapshot["history"]],
            "retired": [*snapshot["retired"], *dropped][-MAX_RETIRED:],
            "question": question and self._renamed(question),
            "wants_secret": any(self._new.by_name[key].sensitive for key in asks.get(state, ())),
            # Without its mark, a field that a check has read is locked, which is the safe side.
            "marks": [
                {**mark, "asks": asks[mark["state"]], "hosts": self._hosts(mark["hosts"])}
                for mark in marks
                if asks.get(mark["state"])
            ],
            **{
                part: list(self._renamed(dict.fromkeys(snapshot[part])))
                for part in ("read", "stated", "extras")
            },
        }
        return {**snapshot, **carried}, sorted(reasons)

    def _state(self, name: str) -> str:
        return self._states.get(name, name)

    def _renamed(self, values: Record) -> Record:
        names = ((self._keys.get(key, key), key) for key in values)
        return {new: values[old] for new, old in names if new is not None}

    def _hosts(self, hosts: Record) -> Record:
        defaults = {k: v for k, v in self._new.defaults.items() if k not in self._new.by_name}
        return {**defaults, **self._renamed(hosts)}

    def _lost(self, context: Record) -> Iterator[str]:
        """Values that would be lost, exposed, or trusted more than they were."""
        taken: dict[str, str] = {}
        for old in context:
            if (new := self._keys.get(old, old)) is None:
                continue
            if taken.setdefault(new, old) != old:
                yield f"its {taken[new]!r} and {old!r} would both become {new!r}"
            if old in self._old_names and new not in self._new_names:
                close = nearest(old, self._new_names - self._old_names)
                hint = f"rename it (to {close!r}?) or drop it" if close else "rename or drop it"
                yield f"it has a value for {old!r}, which the new file lacks; {hint}"
            elif self._old_veil.covers(old) and not self._new_veil.covers(new):
                yield f"its {old!r} is sensitive, and {new!r} is not; make it so, or drop it"
            elif old in self._old.by_name and new not in self._new.by_name:
                yield f"the model wrote its {old!r}, and only the host may write {new!r}; drop it"

    def _cannot_wait(self, old: str, name: str, context: Record) -> Iterator[str]:
        states = self._new.definition.states
        if (state := states.get(name)) is None:
            close = nearest(name, states.keys() - self._old.definition.states.keys())
            hint = f"rename it (to {close!r}?)" if close else "rename it"
            yield f"it waits in {old!r}, which the new file lacks; {hint}"
            return
        if not state.transitions:
            yield f"{name!r} ends the conversation in the new file, so it cannot wait there"
        elif state.invoke and not self._old.definition.states[old].invoke:
            yield f"{name!r} calls a tool on entry in the new file, which it would skip"
        for each, holds in self._invariants:
            if each.state == name and not holds(context):
                yield f"it breaks an invariant of {name!r}"


def names_in(definition: FSMDefinition) -> set[str]:
    """Every key of the context that the definition knows of."""
    names = {*Fields(definition).by_name, *(definition.fields or ())}
    for state in definition.states.values():
        names.update(Template(state.say or "").names)
    keys = names | keys_written(definition) | keys_in_rules(definition)
    return {key for key in keys if not key.startswith("_")}
