"""The store in one SQLite file, for any number of processes on one machine."""

from fsm_llm.stores.sqlite.store import SQLiteStore

__all__ = ["SQLiteStore"]
