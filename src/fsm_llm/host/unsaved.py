"""Results that the store could not take, as when the disk filled up during a payment.

They wait in this process, so that its next try need not call their outcome unknown.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from fsm_llm.host.journal import merged
from fsm_llm.types import Record

MAX_RUNS = 10_000

_kept: dict[Hashable, Sequence[Record]] = {}


def keep(run: Hashable, journal: Sequence[Record]) -> None:
    if len(_kept) < MAX_RUNS:
        _kept[run] = journal


def added_to(journal: Sequence[Record], run: Hashable) -> Sequence[Record]:
    """The stored journal, with what was kept of that same step."""
    kept = _kept.pop(run, None)
    if not kept or kept[0]["event"] != journal[0]["event"]:
        return journal
    stored = merged(journal[1:])
    # An outcome that has been stored since, by a person perhaps, stands.
    news = (e for e in kept[1:] if _has_ended(e) and not _has_ended(stored.get(e["at"], {})))
    return [*journal, *news]


def _has_ended(entry: Record) -> bool:
    return not entry.keys().isdisjoint(("value", "answer", "error"))
