"""A conversation's step: load its snapshot, run the turn, commit once."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import astuple
from itertools import filterfalse
from typing import Any

from fsm_llm import types
from fsm_llm.host.step import Step
from fsm_llm.machine.definition import FSMDefinition, is_internal
from fsm_llm.runtime.effects import Steps
from fsm_llm.runtime.values import copied, plain
from fsm_llm.stores import Commit, Store, Stored
from fsm_llm.types import (
    ConversationEndedError,
    FSMError,
    InputError,
    Record,
    UnknownConversationError,
    Usage,
    a_kind,
)

MAX_MESSAGE = 100_000  # characters
MAX_ID = 200


def new_id() -> str:
    """A random UUID (version 4), at a third of the cost of `str(uuid4())`."""
    h = os.urandom(16).hex()
    return f"{h[:8]}-{h[8:12]}-4{h[13:16]}-{'89ab'[int(h[16], 16) & 3]}{h[17:20]}-{h[20:]}"


def checked_id(value: object, what: str) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_ID:
        raise InputError(f"{what} must be text of 1 to {MAX_ID} characters")
    return value


def make_event(kind: str, run_id: str, text: object = "", context: object = None) -> Record:
    if not isinstance(text, str):
        raise InputError(f"the message must be text, not {a_kind(text)}")
    if len(text) > MAX_MESSAGE:
        raise InputError(f"the message has {len(text):,} characters; the limit is {MAX_MESSAGE:,}")
    if not text.isascii():  # half a surrogate pair cannot be sent or stored
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if context is not None:
        if not isinstance(context, Mapping):
            raise InputError("the initial context must be a dict")
        context = plain(dict(context), "initial_context")
    return {"type": kind, "id": run_id, "time": time.time(), "text": text, "context": context}


class Conversations:
    """The conversations of one machine. A step's value has the fields of `Result`."""

    def __init__(
        self, definition: FSMDefinition, turn: Callable[[Record], Steps], store: Store
    ) -> None:
        self._definition, self._turn, self.store = definition, turn, store

    def load(self, run_id: str) -> Stored:
        if (stored := self.store.load(run_id)) is None:
            raise UnknownConversationError(
                f"there is no conversation {run_id!r}; leave conversation_id out to begin one, "
                "or create it with start(conversation_id=...)"
            )
        name, state = stored.snapshot["context"].get("_fsm_id"), stored.snapshot["state"]
        if name not in (None, self._definition.name) or state not in self._definition.states:
            raise UnknownConversationError(
                f"conversation {run_id!r} is in state {state!r} of {name!r}, "
                "which this program does not have; use the program that began it"
            )
        return stored

    def take(
        self, step: Step, event: Record, *, may_create: bool, message_id: str | None = None
    ) -> Generator[Any, Any, Record]:
        run_id, kind = event["id"], event["type"]
        version, snapshot = 0, None
        if not may_create or self.store.load(run_id):
            version, snapshot = self.load(run_id)
            if message_id is not None and (again := self.store.result(run_id, message_id)):
                return _revived(again)
            ended = snapshot["status"] != "waiting"
            if kind == "start" or (kind == "end" and ended):
                return _fields(run_id, snapshot, self._last_reply(run_id))
            if ended:
                raise ConversationEndedError(
                    f"conversation {run_id!r} has ended, in state {snapshot['state']!r}; "
                    "leave conversation_id out to begin another"
                )
        outcome = yield from self._turn({"snapshot": snapshot, "event": event})
        error = outcome["error"] and outcome["error"].error
        if (snapshot := outcome["snapshot"]) is None:
            raise error
        result = _fields(run_id, snapshot, outcome["reply"])
        result.update(oracle_calls=step.oracle_calls, usage=step.usage, error=error)
        kept = None
        if message_id is not None:
            failure = outcome["error"] and dict(outcome["error"])
            kept = {**copied(result), "usage": list(astuple(result["usage"])), "error": failure}
        self.store.commit(run_id, Commit(version, snapshot, outcome["messages"], message_id, kept))
        return result

    def _last_reply(self, run_id: str) -> str:
        said = reversed(self.store.transcript(run_id))
        return next((each["content"] for each in said if each["role"] == "assistant"), "")


def _fields(run_id: str, snapshot: Record, reply: str) -> Record:
    context = snapshot["context"]
    return {
        "value": reply,
        "conversation_id": run_id,
        "state": snapshot["state"],
        "context": copied({key: context[key] for key in filterfalse(is_internal, context)}),
        "status": snapshot["status"],
        "wants_secret": snapshot["wants_secret"],
    }


def _revived(kept: Record) -> Record:
    error = None
    if failure := kept["error"]:
        kind = getattr(types, failure["type"], FSMError)
        error = kind.__new__(kind)  # not every error's arguments are its message
        FSMError.__init__(error, failure["message"])
    return {**copied(kept), "usage": Usage(*kept["usage"]), "error": error}
