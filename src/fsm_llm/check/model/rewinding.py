"""Going back for a correction, without knowing the marks.

A flow has as many lists of marks as it has paths. But a run that goes back to a state finds the
host's keys as they were when it entered that state, and only some fields changed. So a proof may
let the run, right at that entry, change those fields and enter again.
"""

from __future__ import annotations

from functools import partial

from fsm_llm.check.logic.formulas import Formula, and_, not_, or_
from fsm_llm.check.model.marks import changes_by_state
from fsm_llm.check.model.talking import Talking
from fsm_llm.handlers import HandlerTiming as At


class Rewinding(Talking):
    def rewinds(self, state: str) -> bool:
        subject, draft = self.subject, self.draft
        if self.is_exact or not (subject.remembers and subject.fields.asks.get(state)):
            return False
        if not draft.happens():
            return False
        draft.edge.is_turn = draft.edge.is_repair = True
        is_new = draft.maybe("is a new turn")  # or it only catches up on what was put off
        for each in subject.looped:
            self.lower_flag("seen", each, is_new)
        self.touch("_timestamp")
        changes = {
            key: self.as_ever((key, how), partial(self._loosen, key, *how))
            for key, how in changes_by_state(subject)[state].items()
        }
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
            self.write_fitted(key, self.any_answer(each, is_changed), each.schema, is_changed)
        if key in subject.stated:
            self.raise_flag("stated", key, draft.maybe(f"repeats {key!r}"))
        if is_restarted:
            is_free = or_(is_free, is_written)
            self.clear(key, and_(is_free, draft.maybe(f"clears {key!r}")))
        return is_changed
