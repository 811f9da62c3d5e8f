"""A statechart's step, item by item as `machine.chart.step` has it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from fsm_llm.check.logic.formulas import Formula, and_, equal, firsts, implies, not_, or_
from fsm_llm.check.logic.schemas import shape_in, within
from fsm_llm.check.logic.values import NOTHING, NUMERIC, OBJECT, Value, either, truth
from fsm_llm.check.model.graph import Draft, Drawn, Goal, TooLarge
from fsm_llm.check.model.playing import Item
from fsm_llm.check.model.rewinding import Rewinding
from fsm_llm.check.model.subject import Subject, path_in
from fsm_llm.handlers import HandlerTiming as At
from fsm_llm.machine.chart.table import Table, move_of, table_of
from fsm_llm.machine.chart.tree import Move
from fsm_llm.machine.nesting import TOP, ancestors, parent_of
from fsm_llm.machine.values import Unfit, fitter
from fsm_llm.runtime.logic import keys_read
from fsm_llm.types import Json, Record

MAX_QUEUED = 12


@lru_cache(maxsize=1)
def _table(subject: Subject) -> Table:
    return Table(table_of(subject.definition, {}, {}))


class Moving(Rewinding):
    """Taking transitions. `waiting` has what starts a step, and the work in it."""

    pauses = ("rest", "more", "choose", "entered")

    def __init__(self, subject: Subject, draft: Draft, *, is_exact: bool) -> None:
        super().__init__(subject, draft, is_exact=is_exact)
        self.table = _table(subject)
        self.tree, self.nodes = self.table.tree, self.table.nodes

    def queue(self, *item: Json) -> None:
        if len(self.at.queue) >= MAX_QUEUED:
            raise TooLarge
        self.change(queue=(*self.at.queue, item))

    def do_start(self) -> None:
        self.begin()
        self.then(*(("enter", path) for path in (TOP, *self.tree.way(TOP, None))), ("more",))

    # Choosing

    def move_from(self, path: str, may_pick: bool = False) -> Move | None:
        index = self.chosen(path, may_pick=may_pick)
        return None if index is None else move_of(path, self.nodes[path].config["moves"][index])

    def unblocked(self, moves: Iterable[Move | None]) -> list[Move]:
        allowed = [each for each in moves if each and each not in self.at.blocked]
        return self.tree.compatible(allowed, self.at.active)

    def first_of(self, options: Sequence[tuple[str, Record]]) -> Move | None:
        tests = [self.tried(each["at"], self.memory.holds(each["guard"])) for _, each in options]
        index = self.draft.one_of([*firsts(tests), not_(or_(*tests))])
        if index == len(options):
            return None
        self.draft.reach(Goal("holds", options[index][1]["at"]))
        return move_of(*options[index])

    def do_choose(self, path: str, may_pick: bool = False) -> None:
        if path in self.at.active and (path, None) not in self.at.timers:
            self.take(self.unblocked([self.move_from(path, may_pick)]))

    def do_event(self, name: str, is_own: bool = True) -> None:
        """The payload of one that the machine sends itself may be anything too, as anybody
        could send it."""
        before = dict(self.draft.edge.sets)
        views = self.write("_event", truth(True, OBJECT))
        for view in views:
            if view.subject == "_event.name":
                self.store(view.value, self.words.constant(name))
            elif view.subject == "_event.data":
                self.draft.assume(views[view].is_(OBJECT))
        if not is_own:
            self.draft.note("event", name, drawn=Drawn(truth(True, OBJECT), {}, views))
        found: dict[Move | None, None] = {}
        for path in self.tree.innermost(self.at.active):
            around = ((each, self.nodes[each].config["on"]) for each in (path, *ancestors(path)))
            found[self.first_of([(p, each) for p, on in around for each in on.get(name, ())])] = (
                None
            )
        if moves := self.unblocked(found):
            self.note_read(k for move in moves for k in self.nodes[move.source].config["reads"])
            self.take(moves)
        else:
            self.draft.edge.sets = before

    # Moving

    def take(self, moves: Sequence[Move]) -> None:
        for move in moves:
            self.draft.reach(Goal("taken", move.at))
            if move.target and self.is_blocked(move.source, move.target):
                if move.is_on_error:
                    self.stop()
                    return
                self.change(blocked=(*self.at.blocked, move))
        moves = [each for each in moves if each not in self.at.blocked]
        self.then(
            *(("exit", path) for path in self.tree.left_by(moves, self.at.active)),
            *(("act", number) for move in moves for number in move.actions),
            *(("enter", path) for path in self.tree.entered_by(moves)),
            *(("announce", move.source, move.target) for move in moves if move.target),
        )

    def do_leave(self, source: str, target: str) -> None:
        self.take([Move(source, target)])

    do_back = do_leave

    def do_announce(self, source: str, target: str) -> None:
        self.stamp_move(source, target)
        self.hook(At.POST_TRANSITION, target, target)

    def do_exit(self, path: str) -> None:
        self.then(*(("act", number) for number in self.nodes[path].config["exit"]), ("drop", path))

    def do_drop(self, path: str) -> None:
        at = self.at
        lists = {part: getattr(at, part) for part in ("active", "children", "due", "visited")}
        self.change(
            **{part: tuple(each for each in own if each != path) for part, own in lists.items()},
            timers=tuple(each for each in at.timers if each[0] != path),
            queue=tuple(each for each in at.queue if each[0] == "event" or each[1] != path),
        )

    def do_enter(self, path: str) -> None:
        config = self.nodes[path].config
        if path != TOP:
            self.admit(path)
        self.change(active=tuple(self.tree.ordered([*self.at.active, path])))
        if config["talks"] and self.tree.innermost([path]):
            self.change(visited=tuple(self.tree.ordered({*self.at.visited, path})))
        self.mark(path)
        self.then(*(("act", number) for number in config["entry"]), ("arrive", path))
        if not self.is_exact and self.subject.fields.asks.get(path):
            self.then(("entered", path))

    def do_finish(self, path: str) -> None:
        config, outer = self.nodes[path].config, parent_of(path)
        if config["error"] is not None:
            self.ends()
            self.stop()
        elif outer == TOP:
            last: list[Item] = [*(("act", number) for number in config["exit"]), ("end", path)]
            self.change(agenda=(*self.at.agenda[:-1], *last))
        for each in ancestors(path)[:-1]:
            is_due = each == outer or self.nodes[each].config["type"] == "parallel"
            if not (is_due and self.tree.is_done(each, self.at.active)):
                break
            self.queue("choose", each)

    def do_end(self, path: str) -> None:
        self.ends()
        self.says(path)
        self.stop()

    # Actions

    def do_act(self, number: int) -> None:
        action = self.table.actions[number]
        tables = (action.get(key, {}).values() for key in ("set", "args", "data"))
        self.note_read(keys_read([*map(list, tables), action.get("merge"), action.get("to")]))
        if "set" in action:
            self._set(action["set"])
        elif "merge" in action:
            self._merge(action["merge"])
        elif "call" in action:
            self.then(("call", number))
        elif "send" in action and "to" not in action:
            self.queue("event", action["send"])

    def _set(self, rules: Record) -> None:
        outcomes = {key: self.evaluate(rule) for key, rule in rules.items()}
        fitted = {key: self._fitted(key, x, rules[key]) for key, (x, _) in outcomes.items()}
        faults = [each[1] for each in (*outcomes.values(), *fitted.values())]
        if not self.draft.branch(not_(or_(*faults))):
            self.stop()
            return
        same = []
        for key, (value, _) in fitted.items():
            same += [self.same(self.read(key), value)] if self.at.marks else []
            is_as_written = value is outcomes[key][0]
            self.assign(key, value, rules[key] if is_as_written else {})
        # Going back for a correction would undo what an event has brought.
        if self.at.marks and self.draft.branch(and_(self.read("_event").is_set, not_(and_(*same)))):
            self.acted()

    def _fitted(self, key: str, value: Value, rule: Json) -> tuple[Value, Formula]:
        """As the key's schema makes it, and whether that refuses it."""
        if (schema := self.subject.schemas.get(key)) is None or rule is None:
            return value, False
        if not isinstance(rule, dict | list):
            try:
                made = fitter(schema)(rule)
            except Unfit:
                return value, True
            return value if made is rule else self.words.constant(made), False
        is_kept = or_(value.is_(*NOTHING), within(value, schema, self.words))
        is_refused = and_(value.is_(*shape_in(schema, self.words).kinds), "enum" not in schema)
        self.draft.hint(is_kept)
        if is_kept is True:
            return value, False
        converted = self.any_within(key, schema, not_(or_(is_kept, is_refused)))
        is_number = and_(
            value.is_(*NUMERIC), converted.is_(*NUMERIC), not_(or_(is_kept, is_refused))
        )
        self.draft.assume(implies(is_number, equal(value.number, converted.number)))
        return either(is_kept, value, converted), and_(is_refused, not_(is_kept))

    def _merge(self, rule: Json) -> None:
        path, keys = path_in(rule), self.subject.mergeable
        self.write_others()
        if path is None or isinstance(rule["var"], list):
            self.draft.hint(False)
            for key in keys:
                self.scramble(key, self.draft.maybe(f"merges {key!r}"))
            return
        for key, value in {key: self.read(f"{path}.{key}") for key in keys}.items():
            fitted, fault = self._fitted(key, value, {})
            self.draft.assume(not_(fault))
            self.write(key, fitted, value.is_set)
