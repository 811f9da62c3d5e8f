"""What the runtime asks of a model. Adapters live in `fsm_llm.oracles`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from fsm_llm.types import Json, Record


@dataclass(slots=True)
class Request:
    """One logical model call."""

    messages: list[dict[str, str]]
    # The JSON Schema of the answer, or None for text. It is shared between calls: never change it.
    # A property that is not `required` may be left out of the answer.
    schema: Record | None = None
    # The leaf's own choices; None leaves them to the oracle's settings.
    model: str | None = None
    temperature: float | None = None
    # Whether someone is reading along, so that text should go to `Watcher.text` as it comes.
    stream: bool = False
    leaf_id: str = ""
    # An oracle that can then answers `{"text", "logprobs": [{"token", "logprob", "top"}, ...]}`,
    # where `top` maps the likeliest tokens at that place to their logprobs.
    logprobs: bool = False


class Watcher(Protocol):
    """Hears how a call goes, even one that fails in the end."""

    def sending(self) -> None:
        """A request is about to go out. On a retry, the text heard so far is void."""

    def text(self, piece: str) -> None:
        """More of a streamed answer."""

    def spent(self, tokens_in: int, tokens_out: int, dollars: float | None) -> None:
        """What one request cost; `dollars` is None when the price is unknown."""


@runtime_checkable
class Oracle(Protocol):
    """A model. It returns its answer raw: `runtime.answers` finds the JSON and drops thoughts."""

    def ask(self, request: Request, watcher: Watcher) -> Json: ...

    async def aask(self, request: Request, watcher: Watcher) -> Json: ...
