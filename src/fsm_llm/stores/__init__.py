"""Where runs wait between steps."""

from fsm_llm.stores.base import Commit, Store, Stored
from fsm_llm.stores.memory import MemoryStore
from fsm_llm.types import ConfigurationError

__all__ = ["Commit", "MemoryStore", "Store", "Stored", "open_store"]


def open_store(session: Store | str | None) -> Store:
    """The store that `session=` means."""
    if session is None or session in ("memory", "memory://"):
        return MemoryStore()
    if isinstance(session, Store):
        return session
    # Not the whole text: a URL may hold a password.
    given = session.partition(":")[0] if isinstance(session, str) else type(session).__name__
    raise ConfigurationError(f"there is no {given!r} store; session= takes 'memory' or a Store")
