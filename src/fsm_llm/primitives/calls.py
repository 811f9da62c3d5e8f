"""The pure steps around a tool call: checking it, reading its outcome, and telling the model.

A use is a record of its `kind` ("tool"), the `tool`, its `arguments`, whether it went `ok`, and the
`text` that came of it.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from fsm_llm.runtime.answers import MAX_CALLS
from fsm_llm.runtime.executor import Primitives
from fsm_llm.runtime.ops import text_within
from fsm_llm.runtime.schemas import argument_fault, eased
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json, OutcomeUnknownError, Record, suggest

_MAX_ERROR = 1000  # characters
_NOTE = 200  # and those that a cut or an edit may add to a result
_EVIDENCE = re.compile(r"#E(\d{1,3})")
_IN_DOUBT = "The call was cut off, and may or may not have had its effect. Do not call it again."


def _checker(specs: list[Record]) -> Callable[[Record], Record]:
    """`route` is the tool to call, or null if there is a `fault`."""
    schemas = {each["name"]: each["parameters"] for each in specs}
    faults = {name: argument_fault(schema) for name, schema in schemas.items()}

    def check(call: Record) -> Record:
        name, arguments = call["name"], call["arguments"]
        fault: str | None = f"there is no tool {name[:80]!r}; {suggest(name, schemas)}"
        if name in schemas:
            arguments = eased(arguments, schemas[name])
            fault = call.get("fault") or faults[name](arguments)
        return {"tool": name, "arguments": arguments, "fault": fault, "route": not fault and name}

    return check


def _used(checked: Record, attempted: Record | None) -> Record:
    use = {"kind": "tool", "tool": checked["tool"], "arguments": checked["arguments"]}
    if attempted is None or attempted["error"]:
        failure = attempted and attempted["error"]
        message = failure["message"] if failure else f"It was not called: {checked['fault']}"
        if failure and isinstance(failure.error, OutcomeUnknownError):
            message = _IN_DOUBT
        return {**use, "ok": False, "text": f"Error: {message[:_MAX_ERROR]}"}
    value = attempted["value"]
    if isinstance(value, dict) and value.keys() == {"text", "edited"}:
        return {**use, "arguments": value["edited"], "ok": True, "text": value["text"], "edited": 1}
    return {**use, "ok": True, "text": as_text(value)}


def _amended(call: Record, changes: Json) -> Record:
    """With a person's changes. Any that are no record fail the check, and nothing is called."""
    if isinstance(changes, dict) and isinstance(call["arguments"], dict):
        changes = {**call["arguments"], **changes}
    return call if changes is None else {**call, "arguments": changes}


def _delegated(use: Record, outcome: Record) -> Record:
    """Of a tool that is an agent."""
    return {**use, "ok": outcome["success"], "text": outcome["answer"], "steps": outcome["steps"]}


def _threaded(config: Record) -> Callable[..., list[Record]]:
    """The chat with the model's reply, and exactly one result for each of its calls."""
    longest, parallel = max(config["longest"], _MAX_ERROR) + _NOTE, config["parallel"]
    too_many = f"Error: at most {parallel} calls are made at once. This one was not."

    def threaded(thread: list[Record], reply: Record, uses: list[Record]) -> list[Record]:
        taken = {each["id"] for each in thread if each["role"] == "tool"}
        calls, results = [], []
        for number, call in enumerate(reply["calls"]):
            own_id = call["id"]
            if not own_id or own_id in taken:
                own_id = f"c{len(taken):08}"  # some providers want nine letters and digits
            taken.add(own_id)
            text = _told(uses[number])[:longest] if number < len(uses) else too_many
            name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"])[:64] or "unnamed"
            arguments = call["arguments"] if isinstance(call["arguments"], dict) else {}
            calls.append({**call, "id": own_id, "name": name, "arguments": arguments})
            results.append({"role": "tool", "id": own_id, "name": name, "content": text})
        return [*thread, {"role": "assistant", "content": reply["text"], "calls": calls}, *results]

    added = 4 * longest * parallel + 150 * MAX_CALLS
    return text_within(lambda thread, reply, uses: thread + reply + added, threaded)


def _told(use: Record) -> str:
    text: str = use["text"] or "(done)"
    if "edited" in use:
        return f"(A person changed the arguments to {as_text(use['arguments'])}.) {text}"
    return text


def _with_evidence(step: Record, uses: list[Record]) -> Record:
    """A planned call, with each #E1, #E2, ... replaced by the result of that earlier step."""
    missing = []

    def evidence(match: re.Match[str]) -> str:
        if 0 < (number := int(match[1])) <= len(uses) and uses[number - 1]["ok"]:
            return str(uses[number - 1]["text"])
        missing.append(match[0])
        return match[0]

    def filled(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        return _EVIDENCE.sub(evidence, value) if isinstance(value, str) else value

    call = {"name": step["tool"], "arguments": filled(step["arguments"])}
    return {**call, "fault": f"it needs {missing[0]}, which has no result"} if missing else call


def _handoff(targets: Record) -> Callable[[list[Record]], Json]:
    """The first of these uses that hands the task on: to whom, and with what note."""

    def handoff(uses: list[Record]) -> Json:
        found = (each for each in uses if each["ok"] and each["tool"] in targets)
        return next(({"to": targets[x["tool"]], "note": x["text"]} for x in found), None)

    return handoff


PRIMITIVES: Primitives = {
    "calls.check": _checker,
    "calls.amended": lambda _: _amended,
    "calls.used": lambda _: _used,
    "calls.delegated": lambda _: _delegated,
    "calls.thread": _threaded,
    "calls.evidence": lambda _: _with_evidence,
    "calls.handoff": _handoff,
}
