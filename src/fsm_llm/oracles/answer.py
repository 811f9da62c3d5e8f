"""Reads the answer to one request, whole or in chunks."""

from __future__ import annotations

import json
import math

from fsm_llm.oracles.failure import Failure
from fsm_llm.runtime.oracle import Watcher
from fsm_llm.types import Json, Record

# OpenAI's figure for "no chance". Other servers write null or -inf, which a journal cannot hold.
_NEVER = -9999.0
# Gemini wants the signature of its thoughts back with each call.
_TO_HAND_BACK = ("extra_content", "provider_specific_fields")


class Answer:
    """A `Listener` that gathers what a transport hears. Thoughts in other fields are left there."""

    def __init__(self, watcher: Watcher, streamed: bool) -> None:
        self._watcher = watcher
        self._streamed = streamed
        self._whole = False
        self.text = ""
        self.refusal = ""
        self.finish_reason: str | None = None
        self.tokens: tuple[int, int] | None = None
        self.logprobs: list[Record] = []
        self.calls: list[Record] = []
        self._by_index: dict[int | None, Record] = {}

    @property
    def ended(self) -> bool:
        return self._whole or not self._streamed or self.finish_reason is not None

    def sending(self) -> None:
        self._watcher.sending()

    def hear(self, part: Json) -> None:
        if not isinstance(part, dict):
            raise Failure("the response is not a chat completion; check the endpoint's address")
        if part.get("error"):
            raise Failure.from_body(part["error"])
        if usage := _record(part.get("usage")):
            self.tokens = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
        for choice in _records(part.get("choices")):
            if not choice.get("index"):
                self._read(choice)

    def _read(self, choice: Record) -> None:
        self._whole = "delta" not in choice and "message" in choice
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if self.finish_reason == "error":
            raise Failure.from_body(choice.get("error") or "the model failed while answering")
        message = _record(choice.get("delta") or choice.get("message"))
        moved = _record(message.get("provider_specific_fields"))  # where LiteLLM puts a refusal
        self.refusal += _text(message.get("refusal") or moved.get("refusal"))
        self.logprobs += map(_weighed, _records(_record(choice.get("logprobs")).get("content")))
        for part in _records(message.get("tool_calls")):
            self._gather(part)
        piece = _text(message.get("content"))
        if not self.text:
            piece = piece.lstrip("\n")  # what a chat template leaves before the first word
        self.text += piece
        if piece and self._streamed:
            self._watcher.text(piece)

    def _gather(self, part: Record) -> None:
        """A call, or a piece of one. Servers leave out, blank and repeat both ids and indexes."""
        function, index, own_id = _record(part.get("function")), part.get("index"), part.get("id")
        name, arguments = _text(function.get("name")), function.get("arguments") or ""
        index = index if isinstance(index, int) else None
        call = self._by_index.get(index)
        if call is None and not (name or own_id) and self.calls:
            call = self.calls[-1]
        elif call is None or self._whole or _begins_another(call, _text(own_id), name, arguments):
            self.calls.append(call := {"id": "", "name": "", "arguments": ""})
        self._by_index[index] = call
        call["id"], call["name"] = call["id"] or _text(own_id), call["name"] or name
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if extra := {key: part[key] for key in _TO_HAND_BACK if part.get(key)}:
            call["extra"] = extra


def _begins_another(call: Record, own_id: str, name: str, arguments: Json) -> bool:
    """Some servers repeat the name with each piece, and some give each piece a new id."""
    if not (name and call["name"]):
        return False
    if name != call["name"]:
        return True
    try:
        json.loads(call["arguments"])
    except (ValueError, RecursionError):
        return not call["arguments"] and bool(own_id) and own_id != call["id"] and not arguments
    return True


def _weighed(entry: Record) -> Record:
    """One token that was written, and the likeliest ones in its place."""
    top: dict[str, float] = {}
    for other in _records(entry.get("top_logprobs")):
        token = _text(other.get("token"))  # several tokens may have one spelling
        top[token] = max(_logprob(other), top.get(token, _NEVER))
    return {"token": _text(entry.get("token")), "logprob": _logprob(entry), "top": top}


def _logprob(entry: Record) -> float:
    value = entry.get("logprob")
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else _NEVER


def _text(content: Json) -> str:
    if isinstance(content, list):
        parts = map(_record, content)
        return "".join(_text(part.get("text")) for part in parts if part.get("type") == "text")
    return content if isinstance(content, str) else ""


def _record(value: Json) -> Record:
    return value if isinstance(value, dict) else {}


def _records(value: Json) -> list[Record]:
    return list(map(_record, value)) if isinstance(value, list) else []


def _count(value: Json) -> int:
    return value if isinstance(value, int) else 0
