"""A run as JSON for people and other programs. Secrets are masked unless they are asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict

from fsm_llm.dialog.fields import Fields
from fsm_llm.dialog.grounding import grounded
from fsm_llm.dialog.masking import HIDDEN, Veil, mask, mask_digits, texts_in
from fsm_llm.handlers.hooks import timing_in
from fsm_llm.host.compiled import has_sensitive_fields, source_of
from fsm_llm.host.events import reply_in
from fsm_llm.host.journal import is_unknown, merged
from fsm_llm.machine.definition import FSMDefinition, is_internal
from fsm_llm.runs.lookup import RunInfo, moment
from fsm_llm.runtime.answers import read_json
from fsm_llm.runtime.template import as_text
from fsm_llm.runtime.values import copied
from fsm_llm.stores import Store, Stored, Turn
from fsm_llm.types import Json, OracleError, Record, Usage

EXPORT_FORMAT = 1
_UNSHOWN = ("print", "usage", "error", "schema")
# The parts of a view that hold what users, models and tools wrote.
_CONTEXTS = ("initial_context", "context")
_FAILURES = ("error", "failure", "failures")
_CONTENT: tuple[str, ...] = (
    *_CONTEXTS,
    *_FAILURES,
    "message",
    "reply",
    "inputs",
    "value",
    "args",
    "answer",
)
_CONTENT += ("data", "emitted", "actor")


def view(store: Store, stored: Stored, info: RunInfo, *, reveal: bool, whole: bool) -> Record:
    """With `whole`, it is an export: it has the definitions too."""
    run = stored.run
    turns = list(store.turns(run.id, 1, run.turns))
    digests = dict.fromkeys([*(turn.data["definition"] for turn in turns), run.definition])
    # Copies, since the memory store hands out what it keeps.
    documents = {digest: copied(store.document(digest)) for digest in digests}
    shown = [copied(_turn(turn, reveal)) for turn in turns]
    pending = copied(_pending(stored)) if stored.journal else None
    steps = [*shown, *([pending] if pending else [])]
    if not reveal:
        _Mask(documents, steps).hide(steps, pending)
        for step in steps:
            _drop_internal(step)
    doubts = {(each["turn"], each["at"]) for each in stored.data.get("unknown", ())}
    stopped = None if info.status == "running" else pending  # a call under way is in no doubt
    unknown = [
        {"turn": step["turn"], **call}
        for step in steps
        for call in step["calls"]
        if (step["turn"], call["at"]) in doubts or (step is stopped and call.get("unknown"))
    ]
    header = {**asdict(info), "created": _time(run.created), "updated": _time(run.updated)}
    body = {"run": header, "turns": shown, "open": pending, "unknown": unknown}
    if whole:
        return {
            "fsm_llm_run": EXPORT_FORMAT,
            "masked": not reveal,
            **body,
            "definitions": documents,
        }
    return body


def _time(seconds: float) -> str:
    return moment(seconds).isoformat(timespec="milliseconds")


def _opening(number: int, event: Record, message_id: str | None) -> Record:
    """What came in. Events that a person made, such as a fork, have their details as they are."""
    details = {k: v for k, v in event.items() if k not in ("type", "time", "text", "id", "context")}
    step = {"turn": number, "event": event["type"], "time": _time(event["time"]), **details}
    if event["type"] == "message":
        step |= {"message": event["text"], "message_id": message_id}
    if "context" in event:
        step["initial_context"] = event["context"]
    return step


def _turn(turn: Turn, reveal: bool) -> Record:
    record = turn.record
    step = _opening(turn.number, record["event"], turn.message_id)
    if "message" in step and not reveal:
        step["message"] = next(
            (m["content"] for m in record["messages"] if m["role"] == "user"), ""
        )
    if snapshot := turn.data.get("snapshot"):
        step["reply"] = reply_in(record)
        step |= {"emitted": record["emitted"]} if "emitted" in record else {}
        step |= {part: snapshot[part] for part in ("state", "status", "context")}
    elif "value" in record:
        step["value"], step["failures"] = record["value"], record.get("failures", [])
    calls, *usage = record.get("cost", (0,))
    return {
        **step,
        "error": record.get("error", {}).get("message"),
        "oracle_calls": calls,
        "usage": asdict(Usage(*usage)),
        "definition": turn.data["definition"],
        "calls": [_call(entry) for entry in record.get("journal", ()) if "time" not in entry],
    }


def _pending(stored: Stored) -> Record:
    opening, *entries = stored.journal
    step = _opening(stored.run.turns + 1, opening["event"], opening["message_id"])
    if failures := opening.get("failures"):
        step["failures"] = failures
    return {**step, "calls": [_call(e) for e in merged(entries).values() if "time" not in e]}


def _call(entry: Record) -> Record:
    """Without its print, from which a short secret could be guessed."""
    call = {key: value for key, value in entry.items() if key not in _UNSHOWN}
    if "usage" in entry:
        call["usage"] = asdict(Usage(*entry["usage"]))
    if "error" in entry:
        call["error"] = entry["error"]["message"]
    if timing_in(entry.get("call", "")):
        call["handler"] = True
    return {**call, "unknown": True} if is_unknown(entry) else call


def _drop_internal(step: Record) -> None:
    """Leave out the host's own keys, as a `Result` does."""
    updates = [
        call["value"]["updates"] for call in step["calls"] if {"handler", "value"} <= {*call}
    ]
    for values in filter(None, (*map(step.get, _CONTEXTS), *updates)):
        for key in [*filter(is_internal, values)]:
            del values[key]


class _Mask:
    """Knows every secret that a run has had, under any of its definitions."""

    def __init__(self, documents: Record, steps: Sequence[Record]) -> None:
        sources = [source_of(document) for document in documents.values()]
        machines = [m for each in sources if isinstance(each, FSMDefinition) for m in each.family()]
        declared = [pair for each in machines for pair in Fields(each).sensitive.items()]
        self._veil = Veil(dict(sorted(declared, key=lambda pair: pair[1])))  # true wins
        found = [text for part in _parts(steps) for text in self._veil.secrets({"": part})]
        # A result may be in no context: its step is open, or cleared it again.
        invokes = [state.invoke for each in machines for state in each.states.values()]
        givers = {each.tool for each in invokes if each and self._veil.covers(each.into or "")}
        calls = [call for step in steps for call in step["calls"] if call.get("call") in givers]
        found += texts_in([call["value"] for call in calls if "value" in call])
        self._secrets = list(dict.fromkeys(found))
        self._is_wary = bool(found) or any(map(has_sensitive_fields, machines))

    def hide(self, steps: Sequence[Record], pending: Record | None) -> None:
        if not self._is_wary:
            return
        if pending and pending.get("message"):
            pending["message"] = HIDDEN  # nobody knows yet which part of it is a secret
        for step in steps:
            for call in step["calls"]:
                # What was made of a message that may not be shown may not be shown either.
                if step.get("message") == HIDDEN and "/understand_" in call["at"]:
                    call.update(dict.fromkeys(call.keys() & {"answer", "error"}, HIDDEN))
                elif "answer" in call:
                    call["answer"] = _parsed(call["answer"])
                    if HIDDEN in step.get("message", "") and "/understand_" in call["at"]:
                        call["answer"] = _without_digits(call["answer"], step["message"])
            for part in (step, *step["calls"]):
                part.update({key: self._hidden(part[key]) for key in _CONTENT if key in part})

    def _hidden(self, value: Json) -> Json:
        if isinstance(value, dict):
            covers = self._veil.covers
            return {
                key: HIDDEN if covers(key) and any(texts_in(item)) else self._hidden(item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._hidden(item) for item in value]
        if isinstance(value, str):
            return mask(value, self._secrets)
        return HIDDEN if not isinstance(value, bool) and as_text(value) in self._secrets else value


def _without_digits(answer: Json, message: str) -> Json:
    """Digits that a masked message no longer has may be a secret under another field's name."""
    if isinstance(answer, dict):
        return {key: _without_digits(item, message) for key, item in answer.items()}
    is_code = any(mask_digits(text) != text for text in texts_in(answer))
    return HIDDEN if is_code and not grounded(list(texts_in(answer)), [message]) else answer


def _parts(steps: Sequence[Record]) -> Iterator[Json]:
    for step in steps:
        for part in (step, *step["calls"]):
            for key in part.keys() & _CONTENT:
                yield _parsed(part[key]) if key == "answer" else part[key]


def _parsed(answer: Json) -> Json:
    """A model's JSON as data, so that its keys show which values are secret."""
    if isinstance(answer, str) and "{" in answer:
        with suppress(OracleError):
            return read_json(answer, dict, "")
    return answer
