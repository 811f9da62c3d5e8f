"""The runtime's part, where flat machines and statecharts agree: as `machine.moves` and hooks."""

from __future__ import annotations

from typing import Any, NamedTuple

from fsm_llm.check.logic.formulas import Formula, and_, equal, not_, or_
from fsm_llm.check.logic.values import NONE, NOTHING, NULL
from fsm_llm.check.model.choices import choice_in
from fsm_llm.check.model.graph import Draft, Goal
from fsm_llm.check.model.subject import PICK, Subject, flag
from fsm_llm.check.model.writing import Writing
from fsm_llm.handlers import HandlerTiming as At
from fsm_llm.handlers.calls import writes_of
from fsm_llm.handlers.hooks import ONLOOKERS
from fsm_llm.runtime.logic import keys_read

Item = tuple[Any, ...]
_CLOCKS = ("_timestamp", "_transition_timestamp")


class Where(NamedTuple):
    """All of a run that is not in variables. From `active` on, it is a statechart's."""

    agenda: tuple[Item, ...]  # each item names a `do_` method; the next is first
    marks: tuple[str, ...] = ()  # as in `dialog.checks`
    active: tuple[str, ...] = ()
    timers: tuple[tuple[str, str | None], ...] = ()
    children: tuple[str, ...] = ()
    queue: tuple[Item, ...] = ()
    due: tuple[str, ...] = ()
    blocked: tuple[Any, ...] = ()
    visited: tuple[str, ...] = ()

    @property
    def is_at_rest(self) -> bool:
        return bool(self.agenda[0][0] == "rest")


START = Where((("start",),))


class Playing(Writing):
    """Unless it `is_exact`, it keeps no marks, and `rewinding` stands in for going back."""

    pauses: tuple[str, ...]  # the items at which an edge ends

    def __init__(self, subject: Subject, draft: Draft, *, is_exact: bool) -> None:
        super().__init__(subject, draft)
        assert isinstance(draft.edge.source, Where)
        self.at, self.is_exact, self.states = draft.edge.source, is_exact, subject.states

    def play(self) -> Where | None:
        while True:
            (name, *args), *others = self.at.agenda
            self.change(agenda=tuple(others))
            getattr(self, f"do_{name}")(*args)
            if not self.at.agenda:
                return None
            if self.at.agenda[0][0] in self.pauses:
                return self.at

    def change(self, **parts: Any) -> None:
        self.at = self.at._replace(**parts)

    def then(self, *items: Item) -> None:
        self.change(agenda=(*items, *self.at.agenda))

    def stop(self) -> None:
        self.change(agenda=())

    def begin(self) -> None:
        subject, draft = self.subject, self.draft
        for key in subject.keys:
            self.put(key, subject.fields.defaults.get(key))
        for view in self.memory.views.values():
            if not view.roots:
                self.store(view.value, self.found_by(view, {}))
        for key in subject.fields.by_name:
            draft.set(flag("read", key), False)
        for key in subject.stated:
            draft.set(flag("stated", key), False)
        self.open_turn(None)
        for key in subject.given:
            is_given = draft.maybe(f"given {key!r}")
            draft.edge.wishes.append(equal(is_given, key in subject.shown))
            draft.note(
                "given", key, is_given, self.draw(key, subject.schemas.get(key, {}), is_given)
            )
            if key in subject.fields.defaults:
                is_null = and_(not_(is_given), draft.maybe(f"given null for {key!r}"))
                draft.edge.wishes.append(not_(is_null))
                draft.note("given", key, is_null)
                self.put(key, None, is_null)  # it clears the default
                self.raise_flag("stated", key, key in subject.stated and or_(is_given, is_null))
        for key in ("_conversation_id", "_conversation_start"):
            self.touch(key)
        self.stamp("_fsm_id", subject.definition.name)
        self.stamp("_current_state", subject.definition.initial_state)
        self.hook(
            At.START_CONVERSATION,
            subject.definition.initial_state,
            subject.definition.initial_state,
        )

    def open_turn(self, origin: str | None) -> None:
        self.draft.set(PICK, 0)
        for state in self.subject.looped:
            self.draft.set(flag("seen", state), state == origin)
        self.touch("_timestamp")

    def touch(self, key: str) -> None:
        """The runtime writes one of its own keys, with something that is not known here."""
        if key in self.memory.cells or self.memory.views_of(key):
            kind = "object" if key == "_error" else "number" if key in _CLOCKS else "string"
            self.draw(key, {"type": kind})

    def stamp(self, key: str, text: str) -> None:
        if key in self.memory.cells or self.memory.views_of(key):
            self.put(key, text)

    def stamp_move(self, source: str, target: str) -> None:
        self.stamp("_previous_state", source)
        self.stamp("_current_state", target)
        self.touch("_transition_timestamp")

    # Handlers

    def hook(self, timing: At, state: str, target: str | None = None) -> bool:
        """Whether any handler may run here. Each may write what it has not ruled out."""
        subject, draft = self.subject, self.draft
        numbers = subject.handlers_at(timing, state, target)
        for number in numbers:
            call = f"{number} {timing.value} {state}"
            if writes_of(subject.handlers[number]) != frozenset():
                self.write_others()
            for key in subject.keys_of(subject.handlers[number]):
                writes = draft.maybe(f"handler {number} writes {key!r}", calm=False)
                drawn = self.scramble(key, writes)
                self.forget_read(key, and_(writes, not_(drawn.value.is_set)))
                draft.hint(not_(writes) if timing is At.ERROR else True)
                draft.note("written", f"{call}\n{key}", writes, drawn)
        if numbers and timing not in ONLOOKERS and self.at.marks and not draft.happens():
            self.acted()
        return bool(numbers)

    def is_blocked(self, state: str, target: str) -> bool:
        """The handlers before a move, and whether one of them stops it."""
        if not self.hook(At.PRE_TRANSITION, state, target):
            return False
        if is_blocked := self.draft.any_of("on", "blocked") == "blocked":
            self.draft.note("blocked", f"{state}\n{target}")
        return is_blocked

    def acted(self) -> None:
        self.change(marks=())

    # Moves

    def chosen(self, name: str, *, may_pick: bool = False) -> int | None:
        """The index of the transition that the state takes."""
        state, draft = self.states[name], self.draft
        if not state.transitions:
            return None
        choice = choice_in(self.subject, name, may_pick)
        for place, holds in zip(choice.places, choice.guards, strict=True):
            self.tried(place, holds)
        winner = draft.one_of([*map(draft.now, choice.cases)])
        if may_pick:
            draft.set(PICK, 0)
        if winner == len(choice.places):
            return None
        draft.edge.goals += (Goal(kind, choice.places[winner]) for kind in ("holds", "taken"))
        self.note_read(choice.reads)
        return winner

    def tried(self, place: str, guard: Formula) -> Formula:
        self.draft.reach(Goal("tried", place))
        self.draft.reach(Goal("holds", place), holds := self.draft.now(guard))
        return holds

    def uphold(self, state: str) -> None:
        """The run goes on only if the state's invariants hold."""
        own = [(n, x) for n, x in enumerate(self.subject.definition.invariants) if x.state == state]
        rules = [self.holds(each.requires) for _, each in own]
        for (number, _), holds in zip(own, rules, strict=True):
            self.draft.probe(Goal("broken", f"invariants[{number}]"), not_(holds))
        self.draft.assume(and_(*rules))
        self.note_read(keys_read([each.requires for _, each in own]))

    def admit(self, state: str) -> None:
        self.draft.reach(Goal("entered", f"states.{state}"))
        self.uphold(state)
        for key in self.subject.confirmations(state):
            self.put(key, None)

    def passes(self, state: str) -> bool:
        """Once in each entry: whether the user has given all that the state asks for."""
        if state not in self.subject.passable:
            return False
        fields, given = self.subject.fields, list[Formula]()
        if state in self.subject.looped:
            given.append(not_(self.is_flagged("seen", state)))
            self.raise_flag("seen", state)
        for key in fields.asks[state]:
            value, default = self.read(key), self.words.constant(fields.defaults.get(key))
            is_stated = self.is_flagged("stated", key) if key in self.subject.stated else False
            is_blank = value.is_(NULL) if default is NONE else self.same(value, default)
            given += [value.is_set, or_(not_(is_blank), is_stated)]
        return self.draft.branch(and_(*given))

    def ends(self) -> None:
        wanted = (x for x in self.subject.ending.items() if x[0] in self.memory.cells)
        matches = [self.same(self.read(key), self.words.constant(value)) for key, value in wanted]
        self.draft.reach(Goal("end"), and_(*matches))

    def says(self, state: str) -> None:
        for key in self.subject.templates.get(state, ()):
            is_unset = self.read(key).is_(*NOTHING)
            self.draft.probe(Goal("unset", f"states.{state}", key), is_unset)

    # Work

    def keep_result(self, state: str, into: str | None) -> None:
        """Of a tool or a term, which may return nothing."""
        if into is None:
            self.draft.note("returned", state)
            return
        is_value = self.draft.maybe(f"{state!r} returns")
        self.draft.edge.wishes.append(is_value)
        self.put(into, None)
        drawn = self.draw(into, self.subject.schemas.get(into, {}), is_value)
        self.draft.note("returned", state, is_value, drawn)

    def keep_returns(self, state: str) -> None:
        """Of a machine. What it does within is not followed here."""
        work, subject = self.states[state].invoke, self.subject
        assert work
        for key in work.returns:
            is_given = self.draft.maybe(f"{state!r} returns {key!r}")
            writes = and_(is_given, or_(work.merge == "update", not_(self.read(key).is_set)))
            self.draft.edge.wishes.append(is_given)
            before = self.read(key)
            drawn = self.draw(key, subject.schemas.get(key, {}), writes)
            self.draft.note("handed", key, writes, drawn)
            self.put(key, None, and_(writes, self.draft.maybe(f"{key!r} is null", calm=False)))
            self.unvouch(key, and_(writes, not_(self.same(before, self.read(key)))))
        if work.into:
            self.draw(work.into, subject.schemas.get(work.into) or {"type": "object"})
        self.draft.note("ended", state)

    def unvouch(self, key: str, when: Formula) -> None:
        for voucher, vouched in self.subject.vouchers.items():
            if key in vouched:
                self.put(voucher, None, when)

    def drop_result(self, state: str) -> None:
        work = self.states[state].invoke
        if work and work.into:
            self.put(work.into, self.subject.schemas.get(work.into, {}).get("default"))
