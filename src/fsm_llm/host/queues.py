"""One step of a run at a time, in the order of arrival, among threads and tasks alike."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar

from fsm_llm.types import InputError

_lock = threading.Lock()
# For each run that has a step under way: that step's ticket, then those of the steps that wait.
_queues: dict[Hashable, list[Ticket]] = {}
# The runs whose tools and handlers this code is called from, each in a list until its call ends.
_callers: ContextVar[tuple[list[Hashable], ...]] = ContextVar("callers", default=())


class _Turn(Future[None]):
    loops_ahead: set[asyncio.AbstractEventLoop | None]


class Ticket:
    """A place in a run's queue. Its holder waits for `turn`, if there is one, and always leaves."""

    __slots__ = ("_run", "callers", "loop", "turn")

    def __init__(self, run: Hashable, is_async: bool) -> None:
        self._run = run
        self.turn: _Turn | None = None
        self.loop = asyncio.get_running_loop() if is_async else None
        with _lock:
            if (queue := _queues.get(run)) is None:
                _queues[run] = [self]
                return
            self.callers = _callers.get()
            if _waits_for(run, {each for call in self.callers for each in call}):
                raise InputError(
                    "a tool or a handler cannot give its own run an event, nor a run that waits "
                    "for it: each would wait for the other; let the machine make the move, or do "
                    "it after the turn"
                )
            self.turn = _Turn()
            self.turn.loops_ahead = set() if is_async else {each.loop for each in queue}
            queue.append(self)

    def leave(self) -> None:
        with _lock:
            queue = _queues[self._run]
            was_first = queue[0] is self
            queue.remove(self)
            if not queue:
                del _queues[self._run]
            # One that was cancelled is about to leave, and will then pass the turn on.
            elif was_first and (turn := queue[0].turn) and turn.set_running_or_notify_cancel():
                turn.set_result(None)


def _waits_for(run: Hashable, others: set[Hashable]) -> bool:
    """Whether the run is one of the others, or cannot end its step before they have."""
    while run not in others:
        waiting = (ticket for each in others for ticket in _queues.get(each, ())[1:])
        if not (more := {each for t in waiting for call in t.callers for each in call} - others):
            return False
        others |= more
    return True


def wait_for(turn: Future[None]) -> None:
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        if isinstance(turn, _Turn) and loop in turn.loops_ahead:
            raise InputError(
                "this blocking call would stop the event loop on which the run's step is under "
                "way, and wait for ever; await the async form, such as ainvoke or aend"
            )
    turn.result()


@contextmanager
def calling(run: Hashable | None) -> Iterator[None]:
    token = _callers.set((*_callers.get(), mine := [run]))
    try:
        yield
    finally:
        mine.clear()  # a task that the tool has left behind may message the run
        _callers.reset(token)


def _forget() -> None:
    """A forked child has none of the threads whose steps are under way."""
    global _lock
    _lock = threading.Lock()
    _queues.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
