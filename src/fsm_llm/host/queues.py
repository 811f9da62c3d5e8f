"""One step of a run at a time, in the order of arrival, among threads and tasks alike."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Hashable
from concurrent.futures import Future

_lock = threading.Lock()
# For each run that has a step under way, those who wait for it.
_waiting: dict[Hashable, deque[Future[None]]] = {}


class Ticket:
    """A place in a run's queue. Its holder waits for `turn`, if there is one, and always leaves."""

    __slots__ = ("_run", "turn")

    def __init__(self, run: Hashable | None) -> None:
        self._run = run
        self.turn: Future[None] | None = None
        if run is None:
            return
        with _lock:
            if run in _waiting:
                self.turn = Future()
                _waiting[run].append(self.turn)
            else:
                _waiting[run] = deque()

    def leave(self) -> None:
        if self._run is None:
            return
        with _lock:
            if self.turn and self.turn.cancel():
                return  # it gave up while it waited, and will be passed over
            queue = _waiting[self._run]
            while queue:
                if (turn := queue.popleft()).set_running_or_notify_cancel():
                    turn.set_result(None)
                    return
            del _waiting[self._run]
