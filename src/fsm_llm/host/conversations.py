"""A conversation's step: finish what is open, run the turn on its own definition, commit once."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from fsm_llm.dialog import transfer
from fsm_llm.host import bindings
from fsm_llm.host.compiled import Compiled, Setup
from fsm_llm.host.custody import Custody, holding
from fsm_llm.host.events import new_id, reply_in, result_of
from fsm_llm.host.forecasts import least_of_turn
from fsm_llm.host.schedule import Work
from fsm_llm.host.step import Step, World
from fsm_llm.machine.definition import MAX_NESTING, FSMDefinition
from fsm_llm.stores import Run, Store, Stored
from fsm_llm.types import (
    ConversationEndedError,
    FSMError,
    InputError,
    OutcomeUnknownError,
    Record,
    UnknownConversationError,
)

log = logging.getLogger("fsm_llm")


class Conversations:
    """The conversations of one machine. A step's value has the fields of `Result`."""

    def __init__(self, compiled: Compiled, setup: Setup, world: World, store: Store) -> None:
        self._current, self._setup, self._world, self._store = compiled, setup, world, store
        self._earlier = lru_cache(maxsize=32)(self._compile)

    def _compile(self, digest: str) -> Compiled:
        if digest == self._current.digest:
            return self._current
        document = self._store.document(digest)
        compiled = Compiled.stored(document, digest, self._setup)
        assert compiled.definition
        bindings.check_tools(compiled.definition, self._world.tools, is_earlier=True)
        return compiled

    def history(self, run_id: str) -> list[Record]:
        self._own(run_id, self._store.load(run_id))
        turns = self._store.turns(run_id)
        return [dict(message) for turn in turns for message in turn.record.get("messages", ())]

    def id_for(self, event: Record, message_id: str) -> str:
        """The conversation that this first message begins, however often it is sent.

        The text counts too: two people's clients may well both call their first message "1".
        """
        current, context = self._current, event.get("context")
        identity = json.dumps([current.name, message_id, event["text"], context], sort_keys=True)
        return new_id(
            self._store.digest(identity, current.is_secret or current.holds_secret(context))
        )

    def take(
        self, step: Step, run_id: str, event: Record, message_id: str | None, may_create: bool
    ) -> Work[Record]:
        opening = {"event": event, "message_id": message_id}
        return holding(self._store, run_id, step, partial(self._take, step, opening, may_create))

    def _take(
        self, step: Step, opening: Record, may_create: bool, custody: Custody
    ) -> Work[Record]:
        run_id, stored = custody.run_id, custody.stored
        kind, message_id = opening["event"]["type"], opening["message_id"]
        journal: Sequence[Record] = [opening]
        if stored or not may_create:
            stored = self._own(run_id, stored)
            if message_id is not None and (
                again := (yield partial(self._again, stored, message_id))
            ):
                return dict(again)
        if stored and stored.journal:
            is_retry = message_id is not None and message_id == stored.journal[0]["message_id"]
            if stored.run.halt == "shelved":
                if is_retry and stored.journal[0]["event"]["text"] == opening["event"]["text"]:
                    journal = stored.journal
            elif is_retry or kind in ("start", "resume"):
                step.may_have_acted = True
                step.reset(always=True)  # the reader may have had part of the reply
                return _raised((yield from self._step(step, custody, stored.journal)))
            else:
                yield from self._catch_up(step, custody, stored.journal)
                stored = custody.stored
        if not stored or not stored.run.turns:
            if not may_create:
                raise _unknown(run_id)
        elif kind in ("start", "resume") or (kind == "end" and stored.run.status != "waiting"):
            return dict((yield partial(self._where, stored.run)))
        elif stored.run.status != "waiting":
            raise ConversationEndedError(
                f"conversation {run_id!r} has ended, in state {stored.run.state!r}; "
                "leave conversation_id out to begin another"
            )
        elif kind == "message" and stored.data["snapshot"]["status"] != "waiting":
            raise ConversationEndedError(
                f"the machine on top of conversation {run_id!r} has ended; pop it to go on"
            )
        return _raised((yield from self._step(step, custody, journal)))

    def push(
        self, step: Step, run_id: str, definition: FSMDefinition, event: Record, inherit: bool
    ) -> Work[Record]:
        """Start a machine on top. The event's `push` has what its parent is to get back."""
        child = Compiled(definition, self._setup, is_stored=True)
        bindings.check_tools(definition, self._world.tools)

        def work(custody: Custody) -> Work[Record]:
            stored = yield from self._at_rest(step, custody)
            if stored.run.status != "waiting":
                raise ConversationEndedError(f"conversation {run_id!r} has ended")
            if len(stored.data.get("stack", ())) + 2 > MAX_NESTING:
                raise InputError(f"a conversation holds at most {MAX_NESTING} machines; pop one")
            parent = (yield partial(self._earlier, stored.data["definition"])).definition
            if keys := transfer.exposed(definition, parent, event["push"]["shared"]):
                raise InputError(f"{keys[0]!r} is sensitive in the child; make it so in the parent")
            own = stored.data["snapshot"]["context"] if inherit else {}
            context = {**transfer.inherited(parent, definition, own), **event.get("context", {})}
            push = {**event["push"], "definition": child.digest}
            journal = [{"event": {**event, "context": context, "push": push}, "message_id": None}]
            return _raised((yield from self._step(step, custody, journal, child=child)))

        return holding(self._store, run_id, step, work)

    def edit(
        self, step: Step, run_id: str, change: Callable[[Custody], Work[Record]]
    ) -> Work[Record]:
        """Make a change between two turns."""

        def work(custody: Custody) -> Work[Record]:
            yield from self._at_rest(step, custody)
            return (yield from change(custody))

        return holding(self._store, run_id, step, work)

    def _at_rest(self, step: Step, custody: Custody) -> Work[Stored]:
        stored = self._own(custody.run_id, custody.stored)
        if stored.journal and stored.run.halt != "shelved":
            yield from self._catch_up(step, custody, stored.journal)
        return self._own(custody.run_id, custody.stored)

    def _catch_up(self, waiting: Step, custody: Custody, journal: Sequence[Record]) -> Work[None]:
        """Finish a step whose process died. Its result is there for its message_id to fetch."""
        step = Step(waiting.world)
        step.run, waiting.may_have_acted = waiting.run, True
        outcome = yield from self._step(step, custody, journal, release=False)
        if isinstance(outcome, FSMError):
            log.warning("run %r: an interrupted message was dropped: %s", custody.run_id, outcome)

    def _step(
        self,
        step: Step,
        custody: Custody,
        journal: Sequence[Record],
        release: bool = True,
        child: Compiled | None = None,
    ) -> Work[Record | FSMError]:
        """The result; or the error, if the turn was dropped."""
        compiled, stored, opening = self._current, custody.stored, journal[0]
        snapshot = stored.data.get("snapshot") if stored else None
        if stored and opening["event"]["type"] == "end" and stored.data.get("stack"):
            root = stored.data["stack"][0]  # those on top of it are only dropped
            snapshot, compiled = (
                root["snapshot"],
                (yield partial(self._earlier, root["definition"])),
            )
        elif push := opening["event"].get("push"):
            snapshot, compiled = None, child or (yield partial(self._earlier, push["definition"]))
        elif (
            stored
            and (top := stored.data.get("definition", stored.run.definition)) != compiled.digest
        ):
            compiled = yield partial(self._earlier, top)
        if snapshot is None:
            event = {"id": custody.run_id, **opening["event"]}
            journal = [
                opening := {**opening, "event": event, "setup": compiled.setup},
                *journal[1:],
            ]
        if step.purse:
            journal = yield partial(custody.open_purse, step.purse, journal)
            step.purse.check_prices(compiled.models)
            if not (stored and stored.journal and stored.run.halt != "shelved"):  # else it is open
                step.purse.check_least(
                    least_of_turn(compiled, step.world, snapshot, opening["event"])
                )
        steps = compiled.start({"snapshot": snapshot, "event": opening["event"]})
        try:
            outcome = yield from custody.perform(compiled, step, steps, journal)
        except OutcomeUnknownError as unknown:
            yield partial(custody.halt, unknown)
            raise
        error: FSMError | None = outcome["error"] and outcome["error"].error
        if (snapshot := outcome["snapshot"]) is None:
            assert error
            yield partial(custody.drop, release)
            return error
        record = {"messages": outcome["messages"], "cost": step.cost}
        if error:
            record["error"] = dict(outcome["error"])
        finish = partial(custody.finish, record, snapshot, release)
        turn = (yield finish) if step.is_async else finish()
        return result_of(custody.run_id, turn, error)

    def _own(self, run_id: str, stored: Stored | None) -> Stored:
        if stored is None:
            raise _unknown(run_id)
        bindings.check_owner(stored.run, self._current.kind, self._current.name)
        return stored

    def _again(self, stored: Stored, message_id: str) -> Record | None:
        run_id = stored.run.id
        number = self._store.turn_of(run_id, message_id)
        return (
            result_of(run_id, next(self._store.turns(run_id, number, number))) if number else None
        )

    def _where(self, run: Run) -> Record:
        """Where the conversation stands, with the last thing that the bot said."""
        backwards = (next(self._store.turns(run.id, n, n)) for n in range(run.turns, 0, -1))
        last = next(backwards)
        reply = reply_in(last.record) or next(
            filter(None, (reply_in(t.record) for t in backwards)), ""
        )
        return {**result_of(run.id, last._replace(record={})), "value": reply}


def _raised(outcome: Record | FSMError) -> Record:
    if isinstance(outcome, FSMError):
        raise outcome
    return outcome


def _unknown(run_id: str) -> UnknownConversationError:
    return UnknownConversationError(
        f"there is no conversation {run_id!r}; leave conversation_id out to begin one, "
        "or create it with start(conversation_id=...)"
    )
