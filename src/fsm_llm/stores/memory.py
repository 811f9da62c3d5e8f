"""The store that lasts as long as the process."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

from fsm_llm.stores.base import Commit, Stored
from fsm_llm.types import Record, StoreError


@dataclass(slots=True)
class _Run:
    stored: Stored
    transcript: list[Record] = field(default_factory=list)
    results: dict[str, Record] = field(default_factory=dict)


class MemoryStore:
    def __init__(self) -> None:
        self._runs: dict[str, _Run] = {}
        self._lock = threading.Lock()

    def load(self, run_id: str) -> Stored | None:
        run = self._runs.get(run_id)
        return run.stored if run else None

    def commit(self, run_id: str, commit: Commit) -> None:
        stored = Stored(commit.after + 1, commit.snapshot)
        with self._lock:
            run = self._runs.get(run_id)
            if (run.stored.version if run else 0) != commit.after:
                raise StoreError(f"run {run_id!r} was changed or deleted during this step")
            if run is None:
                run = self._runs[run_id] = _Run(stored)
            run.stored = stored
            run.transcript += commit.messages
            if commit.message_id is not None and commit.result is not None:
                run.results[commit.message_id] = commit.result

    def result(self, run_id: str, message_id: str) -> Record | None:
        run = self._runs.get(run_id)
        return run.results.get(message_id) if run else None

    def transcript(self, run_id: str) -> list[Record]:
        run = self._runs.get(run_id)
        return [dict(message) for message in run.transcript] if run else []

    def run_ids(self) -> list[str]:
        return list(self._runs)

    def delete(self, run_id: str) -> bool:
        with self._lock:
            return self._runs.pop(run_id, None) is not None
