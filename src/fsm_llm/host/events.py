"""What comes in to a run, checked at the border, and what goes out from a stored turn."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from itertools import filterfalse

from fsm_llm.host.journal import revived
from fsm_llm.machine.definition import is_internal
from fsm_llm.runtime.values import copied, plain
from fsm_llm.stores import Turn
from fsm_llm.types import FSMError, InputError, Record, Usage, a_kind

MAX_MESSAGE = 100_000  # characters
MAX_ID = 200


def new_id(source: bytes | None = None) -> str:
    """A UUID of version 4, by default a random one, at a third of the cost of `str(uuid4())`."""
    h = (source or os.urandom(16))[:16].hex()
    return f"{h[:8]}-{h[8:12]}-4{h[13:16]}-{'89ab'[int(h[16], 16) & 3]}{h[17:20]}-{h[20:]}"


def checked_id(value: object, what: str) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_ID or not value.isprintable():
        cure = "" if isinstance(value, str | None) else "; give str() of it"
        raise InputError(f"{what} must be printable text of 1 to {MAX_ID} characters{cure}")
    return value


def make_event(kind: str, text: object = "", context: object = None) -> Record:
    if not isinstance(text, str):
        raise InputError(f"the message must be text, not {a_kind(text)}")
    if len(text) > MAX_MESSAGE:
        raise InputError(f"the message has {len(text):,} characters; the limit is {MAX_MESSAGE:,}")
    if not text.isascii():  # half a surrogate pair cannot be sent or stored
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    event: Record = {"type": kind, "time": time.time(), "text": text}
    if context is not None:
        if not isinstance(context, Mapping):
            raise InputError("the initial context must be a dict")
        event["context"] = plain(dict(context), "initial_context")
    return event


def reply_in(record: Record) -> str:
    said = record.get("messages")
    return str(said[-1]["content"]) if said and said[-1]["role"] == "assistant" else ""


def result_of(run_id: str, turn: Turn, error: FSMError | None = None) -> Record:
    """The fields of `Result`, the same whenever they are asked for."""
    record = turn.record
    calls, *usage = record.get("cost", (0,))
    result = {
        "conversation_id": run_id,
        "turn": turn.number,
        "oracle_calls": calls,
        "usage": Usage(*usage),
    }
    if (snapshot := turn.data.get("snapshot")) is None:
        result["value"] = copied(record["value"])
        return result
    context = snapshot["context"]
    result["context"] = copied({key: context[key] for key in filterfalse(is_internal, context)})
    result["value"], result["state"] = reply_in(record), snapshot["state"]
    result["status"], result["wants_secret"] = snapshot["status"], snapshot["wants_secret"]
    if "error" in record:
        result["error"] = error or revived(record["error"])
    return result
