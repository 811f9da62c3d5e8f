"""The store interface. All that passes it is JSON, which neither side changes afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from fsm_llm.types import Record


class Stored(NamedTuple):
    version: int  # how many steps the run has committed
    snapshot: Record


class Commit(NamedTuple):
    """Everything that one step leaves behind. It is written whole or not at all."""

    after: int  # the version that the step began from; 0 for a new run
    snapshot: Record
    messages: Sequence[Record]  # to add to the transcript
    message_id: str | None
    result: Record | None  # what to answer if that id comes again


@runtime_checkable
class Store(Protocol):
    def load(self, run_id: str) -> Stored | None: ...

    def commit(self, run_id: str, commit: Commit) -> None:
        """Raise `StoreError`, and write nothing, if the run is no longer at `commit.after`."""

    def result(self, run_id: str, message_id: str) -> Record | None: ...

    def transcript(self, run_id: str) -> list[Record]: ...

    def run_ids(self) -> list[str]: ...

    def delete(self, run_id: str) -> bool:
        """Remove every trace of a run; false if there was none."""
