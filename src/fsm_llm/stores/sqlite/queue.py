"""The queue for each run's lease. Its first row holds the lease, and a row is never overtaken."""

from __future__ import annotations

import time

from fsm_llm.stores.leases import Keeper, is_gone
from fsm_llm.stores.sqlite.database import Connection, Database

# Whether the holder, as ?2, has the lease of the run, as ?1.
HOLDS = "(SELECT holder FROM queue WHERE run_id = ?1 ORDER BY position LIMIT 1) IS ?2"


class Queue:
    def __init__(self, database: Database, seconds: float) -> None:
        self._database, self._seconds = database, seconds
        self.keeper = Keeper(self._renew, seconds / 4)

    def claim(self, run_id: str, holder: str) -> bool:
        is_new = self.keeper.keep(run_id, holder)
        if is_new and self._database.use(self._take_free, run_id, holder):
            return True
        rows = self._database.use(_rows, run_id)
        if holder in rows and all(rows.values()):  # a wait takes no write lock
            return next(iter(rows)) == holder
        return self._database.write(False, self._join, run_id, holder)

    def _take_free(self, db: Connection, run_id: str, holder: str) -> int:
        return db.execute(
            "INSERT INTO queue SELECT ?1, 1, ?2, ?3 "
            "WHERE NOT EXISTS (SELECT 1 FROM queue WHERE run_id = ?1)",
            (run_id, holder, time.time() + self._seconds),
        ).rowcount

    def _join(self, db: Connection, run_id: str, holder: str) -> bool:
        living = sweep(db, run_id)
        if holder not in living:
            db.execute(
                "INSERT INTO queue SELECT ?1, coalesce(max(position), 0) + 1, ?2, ?3 "
                "FROM queue WHERE run_id = ?1",
                (run_id, holder, time.time() + self._seconds),
            )
        return not living or living[0] == holder

    def release(self, run_id: str, holder: str) -> None:
        try:
            self._database.use(leave, run_id, holder)
        finally:
            self.keeper.drop(holder)

    def _renew(self, held: list[tuple[str, str]]) -> None:
        def renew(db: Connection) -> None:
            until = time.time() + self._seconds
            rows = [(until, *each) for each in held]
            db.executemany("UPDATE queue SET until = ? WHERE run_id = ? AND holder = ?", rows)

        self._database.write(False, renew)


def _rows(db: Connection, run_id: str) -> dict[str, bool]:
    """Those in the queue, in order, and whether each still counts."""
    query = "SELECT holder, until FROM queue WHERE run_id = ? ORDER BY position"
    return {holder: counts(holder, until) for holder, until in db.execute(query, (run_id,))}


def counts(holder: str, until: float) -> bool:
    return until > time.time() and not is_gone(holder)


def sweep(db: Connection, run_id: str) -> list[str]:
    """Remove those who have died or frozen, which fences their writes, and return the others."""
    rows = _rows(db, run_id)
    for holder in (holder for holder, lives in rows.items() if not lives):
        leave(db, run_id, holder)
    return [holder for holder, lives in rows.items() if lives]


def leave(db: Connection, run_id: str, holder: str) -> None:
    db.execute("DELETE FROM queue WHERE run_id = ? AND holder = ?", (run_id, holder))
