"""Which keys the model may write, and which state asks for which."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fsm_llm.dialog.implied import Implications, gate_keys, listed_keys, typed_schema
from fsm_llm.dialog.masking import looks_secret
from fsm_llm.machine.definition import FORMAT, FieldSpec, FSMDefinition, State, is_internal
from fsm_llm.machine.graph import actions_in, edges, explore, guard_of, keys_written, repair_states
from fsm_llm.runtime.logic import keys_read
from fsm_llm.types import Record


@dataclass(frozen=True)
class Field:
    """A key that the model may write."""

    name: str
    schema: Record
    quoted: bool = False  # free text must be found in what the user wrote
    sensitive: bool = False
    confirms: list[str] = field(default_factory=list)
    fallback: str | None = None  # a classification's label when the model picks none
    optional: bool = False

    @property
    def label(self) -> str:
        return str(self.schema.get("title") or self.name.replace("_", " "))


class Fields:
    """A definition's model-writable fields, declared or implied."""

    def __init__(self, definition: FSMDefinition) -> None:
        self.definition = definition = definition.flat
        self.declared = definition.fields is not None
        # Corrections and passing belong to format 5.
        self.modern = definition.format >= FORMAT
        self.forward, self.backward = edges(definition)
        starts = [definition.initial_state, *repair_states(definition).values()]
        self.starts = [name for name in starts if name in self.forward]
        specs = definition.fields or {}
        self.sensitive = {k: s.sensitive for k, s in specs.items() if s.sensitive is not None}
        self.defaults = {k: s.default for k, s in specs.items() if s.default is not None}
        # Without `fields`, a tool's result is the one thing known to be the host's.
        results = {state.invoke.into for state in definition.states.values() if state.invoke}
        results |= {each.into for _, each in actions_in(definition)}
        self._hosts = (
            {k for k, s in specs.items() if s.source == "host"} if self.declared else results
        )
        self.by_name: dict[str, Field] = {}
        for name, spec in specs.items():
            self._add(name, spec.fragment(), spec)
        for state in definition.states.values():
            self._add_extractions(state)
        self.asks = self._declared_asks() if self.declared else self._implied_asks()
        # An implied key may be a verdict or a flag that steers, and those wait for their own state.
        self._facts = (
            set(self.by_name)
            if self.declared
            else {
                key
                for _, state in self._waiting()
                for key in listed_keys(state) + gate_keys(state) * (len(state.transitions) == 1)
            }
        )

    def _add(self, name: str, schema: Record, spec: FieldSpec | None = None) -> None:
        if name not in self.by_name and name not in self._hosts and not is_internal(name):
            each = Field(name, schema, sensitive=self.sensitive.get(name, looks_secret(name)))
            if spec:
                quoted, confirms = spec.source == "user", spec.confirms or []
                optional = spec.default is not None if spec.optional is None else spec.optional
                each = replace(
                    each, quoted=quoted, confirms=confirms, optional=optional and not confirms
                )
            self.by_name[name] = each

    def _add_extractions(self, state: State) -> None:
        for extraction in state.field_extractions:
            self._add(extraction.field_name, typed_schema(extraction))
        for classification in state.classification_extractions:
            self._add(classification.field_name, {"type": "string"})

    def _waiting(self) -> Iterator[tuple[str, State]]:
        """The states that take a message."""
        states = self.definition.states.items()
        return ((name, state) for name, state in states if state.listens)

    def _implied_asks(self) -> dict[str, list[str]]:
        implied, asks = Implications(self.definition), {}
        set_by_machine = keys_written(self.definition)
        for name, state in self._waiting():
            # What the machine sets is the model's only where the author lists it.
            others = [*gate_keys(state), *implied.named_keys(state)]
            keys = [
                *listed_keys(state),
                *(k for k in others if k not in set_by_machine or k in self.by_name),
            ]
            for key in keys:
                self._add(key, implied.schema(key))
            asks[name] = [key for key in dict.fromkeys(keys) if key in self.by_name]
        return asks

    def _declared_asks(self) -> dict[str, list[str]]:
        asks = {n: [k for k in listed_keys(s) if k in self.by_name] for n, s in self._waiting()}
        readers: dict[str, set[str]] = {}
        for name, state in self._waiting():
            for key in keys_read([guard_of(transition) for transition in state.transitions]):
                if key in self.by_name and key not in asks[name]:
                    readers.setdefault(key, set()).add(name)
        # A guard asks for what it reads, unless every way to it has asked already: then it is a
        # check, and to take a new value there would outflank the checks before it.
        for key, states in readers.items():
            for name in self._first_on_each_way(states | {n for n in asks if key in asks[n]}):
                asks[name] += [key] * (name in states)
        return asks

    def _first_on_each_way(self, states: set[str]) -> list[str]:
        start = [self.definition.initial_state]
        reached = explore(start, lambda name: () if name in states else self.forward.get(name, ()))
        return [name for name in reached if name in states]

    @property
    def vouchers(self) -> dict[str, list[str]]:
        """For each confirmation, the fields that it vouches for."""
        return {key: each.confirms for key, each in self.by_name.items() if each.confirms}

    def later(self, state: str) -> Iterator[str]:
        """The fields that later states ask for, nearest first."""
        return (key for key in self._along(state, self.forward) if key in self._facts)

    def earlier(self, state: str) -> Iterator[str]:
        return self._along(state, self.backward)

    def _along(self, state: str, graph: dict[str, list[str]]) -> Iterator[str]:
        for name in explore(graph[state], graph.__getitem__):
            yield from self.asks.get(name, ())
