"""What a route must do: send one chat-completions request, once, and report what came back."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol, TypeVar

from fsm_llm.types import Json, Record

T = TypeVar("T")


class Listener(Protocol):
    def sending(self) -> None:
        """Everything is ready, and the request goes out now."""

    def hear(self, part: Json) -> None:
        """A whole completion, or one chunk of a stream, in OpenAI's shape."""


class Transport(Protocol):
    """Both ways of sending raise `Failure`, and neither retries."""

    provider: str
    key: str | None

    def send(self, body: Record, listener: Listener) -> None: ...

    async def asend(self, body: Record, listener: Listener) -> None: ...

    def dollars(self, tokens_in: int, tokens_out: int) -> float | None: ...


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but with no limit on how many, and no wait for it at exit."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, name="fsm-llm-oracle", daemon=True).start()
    return await asyncio.wrap_future(outcome)
