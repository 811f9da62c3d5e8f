"""Reads the answer to one request, whole or in chunks."""

from __future__ import annotations

from fsm_llm.oracles.failure import Failure
from fsm_llm.runtime.oracle import Watcher
from fsm_llm.types import Json, Record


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
        choices = part.get("choices")
        for choice in choices if isinstance(choices, list) else ():
            if not _record(choice).get("index"):
                self._read(_record(choice))

    def _read(self, choice: Record) -> None:
        self._whole = "delta" not in choice and "message" in choice
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if self.finish_reason == "error":
            raise Failure.from_body(choice.get("error") or "the model failed while answering")
        message = _record(choice.get("delta") or choice.get("message"))
        moved = _record(message.get("provider_specific_fields"))  # where LiteLLM puts a refusal
        self.refusal += _text(message.get("refusal") or moved.get("refusal"))
        piece = _text(message.get("content"))
        if not self.text:
            piece = piece.lstrip("\n")  # what a chat template leaves before the first word
        self.text += piece
        if piece and self._streamed:
            self._watcher.text(piece)


def _text(content: Json) -> str:
    if isinstance(content, list):
        parts = map(_record, content)
        return "".join(_text(part.get("text")) for part in parts if part.get("type") == "text")
    return content if isinstance(content, str) else ""


def _record(value: Json) -> Record:
    return value if isinstance(value, dict) else {}


def _count(value: Json) -> int:
    return value if isinstance(value, int) else 0
