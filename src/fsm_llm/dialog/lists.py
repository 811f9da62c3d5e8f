"""Adding to a list and removing from it."""

from __future__ import annotations

from fsm_llm.dialog.grounding import grounded
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json


def edited(known: list[Json], given: list[Json], removed: list[Json], message: str) -> list[Json]:
    """The model may give the new items alone, or the whole list as it should be."""
    had, wanted, gone = ({_key(item) for item in items} for items in (known, given, removed))
    if had & wanted:  # an item that the user spoke of, and that it has left out, is to go
        gone |= {_key(item) for item in known if grounded(item, [message])} - wanted
    kept = [item for item in known if _key(item) not in gone]
    return kept + [item for item in given if _key(item) not in had | gone]


def _key(item: Json) -> str:
    return as_text(item).strip().casefold()
