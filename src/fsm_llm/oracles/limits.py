"""How many requests one provider gets at once, and in a minute, from this whole process."""

from __future__ import annotations

import asyncio
import math
import os
import threading
import time
from collections import deque
from concurrent.futures import Future

from fsm_llm.types import ConfigurationError, require_count

# The embedded engine has two slots. A request that queued there would use up its timeout.
_CONCURRENT: dict[str, float] = {"local": 2}


class Gate:
    """Threads and tasks pass in the order of their coming."""

    def __init__(self, concurrent: float) -> None:
        self._concurrent, self._gap = concurrent, 0.0
        self._inside, self._next_at = 0, 0.0
        self._waiting: deque[Future[None]] = deque()
        self._lock = threading.Lock()

    def set(self, concurrent: float, per_minute: float) -> None:
        with self._lock:
            self._concurrent, self._gap, self._next_at = concurrent, 60 / per_minute, 0.0
        self._admit()

    def __enter__(self) -> None:
        turn = self._queue()
        try:
            turn.result()
            if pause := self._pause():
                time.sleep(pause)
        except BaseException:
            self._give_up(turn)
            raise

    async def __aenter__(self) -> None:
        turn = self._queue()
        try:
            if not turn.done():
                await asyncio.wrap_future(turn)
            if pause := self._pause():
                await asyncio.sleep(pause)
        except BaseException:
            self._give_up(turn)
            raise

    def __exit__(self, *failure: object) -> None:
        with self._lock:
            self._inside -= 1
        self._admit()

    async def __aexit__(self, *failure: object) -> None:
        self.__exit__()

    def _queue(self) -> Future[None]:
        turn: Future[None] = Future()
        self._waiting.append(turn)
        self._admit()
        return turn

    def _admit(self) -> None:
        with self._lock:
            while self._waiting and self._inside < self._concurrent:
                if (turn := self._waiting.popleft()).set_running_or_notify_cancel():
                    self._inside += 1
                    turn.set_result(None)

    def _give_up(self, turn: Future[None]) -> None:
        if not turn.cancel():  # it had been let in
            self.__exit__()

    def _pause(self) -> float:
        """Requests are spread evenly, since providers also count them by the second."""
        with self._lock:
            now = time.monotonic()
            at = max(now, self._next_at)
            self._next_at = at + self._gap
        return at - now


_gates: dict[str, Gate] = {}


def gate_of(provider: str) -> Gate:
    if provider not in _gates:
        _gates.setdefault(provider, Gate(_CONCURRENT.get(provider, math.inf)))
    return _gates[provider]


def limit_provider(
    provider: str, *, concurrent: int | None = None, per_minute: float | None = None
) -> None:
    """Limit the requests to a provider, such as "openai", retries included. None lifts a limit."""
    if not isinstance(provider, str) or not provider or "/" in provider:
        raise ConfigurationError(f"{provider!r} is no provider; name the part before a model's /")
    if concurrent is not None:
        require_count("concurrent", concurrent, 1)
    if per_minute is not None and not (type(per_minute) in (int, float) and per_minute > 0):
        raise ConfigurationError("per_minute must be a number above 0")
    provider = provider.lower()
    most: float = concurrent or _CONCURRENT.get(provider, math.inf)
    gate_of(provider).set(most, per_minute or math.inf)


def _after_fork() -> None:
    """The parent's requests will never end here."""
    for gate in _gates.values():
        gate._lock, gate._inside, gate._waiting = threading.Lock(), 0, deque()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
