"""Reading and writing the context within one play."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from fsm_llm.check.logic.formulas import (
    Formula,
    Node,
    and_,
    equal,
    floor,
    implies,
    is_whole,
    not_,
    or_,
)
from fsm_llm.check.logic.schemas import any_of, shape_in, within
from fsm_llm.check.logic.values import (
    ABSENT,
    COLLECTIONS,
    NOTHING,
    NULL,
    OBJECT,
    SOMETHING,
    UNSET,
    Value,
    either,
    identical,
    may_hide_difference,
)
from fsm_llm.check.model.graph import Draft, Drawn
from fsm_llm.check.model.memory import View
from fsm_llm.check.model.subject import Subject, flag
from fsm_llm.machine.values import types_of
from fsm_llm.runtime.logic import EVERYTHING
from fsm_llm.runtime.logic_values import ABSENT as NOT_FOUND
from fsm_llm.types import Json, Record


class Writing:
    """Every formula that its methods take or give is over the variables at the edge's source."""

    def __init__(self, subject: Subject, draft: Draft) -> None:
        self.subject, self.draft = subject, draft
        self.memory, self.words = subject.memory, subject.words

    def as_ever(self, name: Hashable, play: Callable[[], Formula]) -> Formula:
        """`play()`, which has no branches and is the same wherever its name is. A field is
        offered by many states, and this spares working it out for each."""
        draft, pieces = self.draft, self.subject.pieces
        if name not in pieces:
            self.draft = Draft(None, ())
            try:
                pieces[name] = play(), self.draft
            finally:
                self.draft = draft
        result, piece = pieces[name]
        return result if draft.take_over(piece) else play()

    def read(self, key: str) -> Value:
        return self.draft.value_now(self.memory.at(key))

    def holds(self, guard: Json) -> Formula:
        return self.draft.now(self.memory.holds(guard))

    def evaluate(self, rule: Json) -> tuple[Value, Formula]:
        """Its value, and whether it fails."""
        value, fault = self.memory.outcome(rule)
        return self.draft.value_now(value), self.draft.now(fault)

    def is_flagged(self, what: str, name: str) -> Formula:
        return self.draft.now(flag(what, name))

    def raise_flag(self, what: str, name: str, when: Formula = True) -> None:
        self.draft.set(flag(what, name), or_(self.is_flagged(what, name), when))

    def lower_flag(self, what: str, name: str, when: Formula = True) -> None:
        self.draft.set(flag(what, name), and_(self.is_flagged(what, name), not_(when)))

    def note_read(self, keys: Iterable[str], when: Formula = True) -> None:
        fields = self.subject.fields.by_name if self.subject.remembers else {}
        for key in keys:
            if key == EVERYTHING:
                for each in fields:
                    self.raise_flag("read", each, and_(when, self.read(each).is_set))
            elif key in fields:
                self.raise_flag("read", key, when)

    def forget_read(self, key: str, when: Formula) -> None:
        if self.subject.remembers and key in self.subject.fields.by_name:
            self.lower_flag("read", key, when)

    def same(self, a: Value, b: Value) -> Formula:
        unseen = self.draft.maybe("items match", calm=False) if may_hide_difference(a, b) else True
        return identical(a, b, unseen)

    def any_within(self, key: str, schema: Record, when: Formula = True) -> Value:
        value = any_of(self.draft.unique(f"new {key!r}"), shape_in(schema, self.words))
        named = self.subject.named.get(key, ())
        self.draft.assume(implies(when, within(value, schema, self.words, named)))
        return value

    def any_value(self, key: str) -> Value:
        """Whatever the key can hold, or nothing."""
        return any_of(self.draft.unique(f"any {key!r}"), self.memory.shapes[key])

    def draw(self, key: str, schema: Record, when: Formula = True) -> Drawn:
        """Write any value that fits."""
        return self.write_fitted(key, self.any_within(key, schema, when), schema, when)

    def write_fitted(self, key: str, value: Value, schema: Record, when: Formula) -> Drawn:
        """A value that the schema has let through, and so its parts too."""
        views, known = self.write(key, value, when), {key: (value, schema)}
        for view in (each for each in views if each.role == "path"):
            outer, _, name = view.subject.rpartition(".")
            (whole, around), part = known[outer], views[view]
            own = (around.get("properties") or {}).get(name)
            own = own if isinstance(own, dict) else {}
            known[view.subject] = part, own
            fits = implies(part.is_(*SOMETHING), within(part, own, self.words))
            is_nullable = not types_of(own) or "null" in own["type"]
            is_there = implies(name in around.get("required", ()), part.is_set)
            holds = and_(fits, is_there, or_(is_nullable, not_(part.is_(NULL))))
            self.draft.assume(implies(and_(when, whole.is_(OBJECT)), holds))
        return Drawn(value, schema, views)

    def scramble(self, key: str, when: Formula = True) -> Drawn:
        value = self.any_value(key)
        return Drawn(value, self.subject.schemas.get(key, {}), self.write(key, value, when))

    def put(self, key: str, constant: Json, when: Formula = True) -> None:
        """Null clears the key."""
        value = UNSET if constant is None else self.words.constant(constant)
        self.write(key, value, when, {} if constant is None else {key: constant})

    def assign(self, key: str, value: Value, rule: Json) -> None:
        """As `set` does."""
        is_cleared = value.is_(*NOTHING)
        if isinstance(rule, dict | list):
            self.write(key, either(is_cleared, UNSET, value))
        else:
            self.put(key, rule)
        self.forget_read(key, is_cleared)

    def write(
        self, key: str, value: Value, when: Formula = True, known: Record | None = None
    ) -> dict[View, Value]:
        """It gives what rules now find in the key. `known` has the key as JSON, if that is so."""
        if when is False:
            return {}
        if key in self.memory.cells:
            self.store(self.memory.cells[key], value, when)
        found: dict[View, Value] = {}
        paths = {key: value}
        for view in self.memory.views_of(key):
            found[view] = self.found_by(view, known if view.roots == (key,) else None)
            if view.role == "path":
                outer = paths[view.subject.rpartition(".")[0]]
                has_parts = and_(outer.is_(*COLLECTIONS), outer.is_true)
                found[view] = paths[view.subject] = either(has_parts, found[view], UNSET)
            self.store(view.value, found[view], when)
        return found

    def write_others(self) -> None:
        """Keys that the flow does not name, which only a rule that reads them all can see."""
        self.write(EVERYTHING, UNSET)

    def found_by(self, view: View, known: Record | None) -> Value:
        if known is not None and view.role != "rounding":
            real = view.really(known)
            return UNSET if real is NOT_FOUND else self.words.constant(real)
        value = any_of(self.draft.unique(f"{view.role} {view.subject}"), view.shape)
        if view.role == "rounding" and isinstance(value.number, Node):
            self.draft.edge.calm[value.number] = 0
        elif view.role != "path":
            self.draft.edge.wishes.append(not_(value.is_(ABSENT)))
        return value

    def store(self, cell: Value, value: Value, when: Formula = True) -> None:
        count = 1 if value.kinds <= NOTHING else None  # of nothing, only the kind is ever read
        value = value if when is True else either(when, value, self.draft.value_now(cell))
        for own, new in [*zip(cell[1:], value[1:], strict=True)][:count]:
            if isinstance(own, Node) and own.op == "ite":  # a number that is a truth
                self.draft.set(own.args[0], not_(equal(new, 0)))
            elif isinstance(own, Node):
                self.draft.set(own, floor(new) if own.op == "int" and not is_whole(new) else new)
