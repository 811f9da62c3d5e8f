"""Going back for a correction, without knowing the marks.

A flow has as many lists of marks as it has paths. But a run that goes back to a state finds the
host's keys as they were when it entered that state, and only some fields changed. So a proof may
let the run, right at that entry, change those fields and enter again.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from fsm_llm.check.logic.formulas import Formula, and_, not_, or_
from fsm_llm.check.model.subject import Subject
from fsm_llm.check.model.talking import Talking
from fsm_llm.handlers import HandlerTiming as At
from fsm_llm.machine.graph import explore, repair_states


class Reach(NamedTuple):
    """What may happen to fields while a state's mark lasts."""

    asked: set[str]
    written: set[str]  # by `set` or a handler, to anything
    restarted: set[str]


class Rewinding(Talking):
    def rewinds(self, state: str) -> bool:
        subject, draft = self.subject, self.draft
        if self.is_exact or not (subject.remembers and subject.fields.asks.get(state)):
            return False
        if not draft.happens():
            return False
        draft.edge.is_turn = draft.edge.is_repair = True
        self.open_turn(None)
        reach = _reaches(subject)[state]
        changes = {}
        for key in subject.fields.by_name:
            how = (key, key in reach.asked, key in reach.written, key in reach.restarted)
            changes[key] = self.as_ever(how, partial(self._loosen, *how))
        for key in dict.fromkeys(key for keys in subject.vouchers.values() for key in keys):
            is_changed = changes.get(key, False)
            self.unvouch(key, and_(is_changed, draft.maybe(f"{key!r} is disputed")))
        for key in ("_previous_state", "_transition_timestamp"):
            if key in self.memory.cells or self.memory.views_of(key):
                self.draw(key, {}, draft.maybe(f"{key} moves on"))
        self.stamp("_current_state", state)
        for source in subject.forms if subject.handlers else ():
            if subject.handlers_at(At.CONTEXT_UPDATE, source, state):
                self.hook(At.CONTEXT_UPDATE, source, state)
        return True

    def _loosen(self, key: str, is_asked: bool, is_written: bool, is_restarted: bool) -> Formula:
        subject, draft, each = self.subject, self.draft, self.subject.fields.by_name[key]
        is_unread = not_(self.is_flagged("read", key))
        is_free = or_(is_asked, is_unread)
        is_changed: Formula = draft.maybe(f"rewrites {key!r}")
        if is_written or (is_asked and (each.confirms or each.optional)):
            self.scramble(key, is_changed)
            self.forget_read(key, and_(is_written, draft.maybe(f"unreads {key!r}")))
        elif each.confirms:
            is_changed = False
        else:
            is_changed = and_(is_changed, or_(is_free, not_(self.read(key).is_set)))
            self.write(key, self.any_answer(each, is_changed), is_changed)
        if key in subject.stated:
            self.raise_flag("stated", key, draft.maybe(f"repeats {key!r}"))
        if is_restarted:
            is_free = or_(is_free, is_written)
            self.clear(key, and_(is_free, draft.maybe(f"clears {key!r}")))
        return is_changed


@lru_cache(maxsize=1)
def _reaches(subject: Subject) -> dict[str, Reach]:
    states, fields = subject.states, subject.fields
    repairs = list(repair_states(subject.definition).values())
    onward = {name: [*state.targets, *repairs] for name, state in states.items()}
    calm = {name: [] if state.invoke else onward[name] for name, state in states.items()}
    # Where a list of marks may begin: at the start, and after anything has acted.
    roots = [subject.definition.initial_state]
    roots += [t for n, s in states.items() if s.invoke or subject.handlers for t in onward[n]]
    roots += states if subject.handlers else ()
    before = _marked_before(roots, calm, {name for name, asks in fields.asks.items() if asks})
    may_restart = subject.definition.repairs.restart
    # Entering one of these takes a state's mark away.
    erasers = {x: {x, *before.get(x, ())} for x in subject.behind}
    for name, own in subject.behind.items():
        for each in own & erasers.keys():
            erasers[each].add(name)
    regions = {name: _region(name, calm, own) for name, own in erasers.items()}
    firsts = set(explore(roots, lambda name: () if fields.asks.get(name) else calm[name]))

    def heirs(first: str) -> Iterator[str]:
        """The states whose marks may be the first, once this one's is gone."""
        region = regions.get(first, ())
        for eraser in {t for name in region for t in calm[name]} & subject.behind.keys():
            if first in subject.behind[eraser]:
                yield from (x for x in (eraser, *region) if x not in subject.behind[eraser])

    firsts = set(explore(firsts, heirs))

    def reach_of(state: str) -> Reach:
        region, erasing = regions[state], erasers[state]
        moves = (move for n in region if calm[n] for move in states[n].transitions)
        written = {k for move in moves if move.target_state not in erasing for k in move.set}
        cleared = explore([state] * (may_restart and state in firsts), fields.forward.__getitem__)
        return Reach({*asked_in(region)}, written | subject.handled, {*asked_in(set(cleared))})

    def asked_in(names: set[str]) -> Iterator[str]:
        return (key for name in names for key in fields.asks.get(name, ()))

    return {name: reach_of(name) for name, asks in fields.asks.items() if asks}


def _region(state: str, onward: dict[str, list[str]], stops: set[str]) -> set[str]:
    return set(explore([state], lambda name: (each for each in onward[name] if each not in stops)))


def _marked_before(
    roots: list[str], onward: dict[str, list[str]], asking: set[str]
) -> dict[str, set[str]]:
    """For each state, the asking ones that every way to it from a root goes through."""
    before: dict[str, set[str]] = {name: set() for name in roots}
    pending = list(before)
    for name in pending:  # it grows as sets shrink
        passed = before[name] | ({name} & asking)
        for target in onward[name]:
            if target not in before or not before[target] <= passed:
                before[target] = before.get(target, passed) & passed
                pending.append(target)
    return before
