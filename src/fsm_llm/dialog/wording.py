"""The sentences that the dialog says by itself. `machine.repair` has their texts."""

from __future__ import annotations

from functools import lru_cache

from fsm_llm.runtime.template import Template, as_text
from fsm_llm.types import Json

# The names that each may use.
HOLES = {
    "invalid": ("label", "fault"),
    **dict.fromkeys(("locked", "needed", "skipped"), ("label",)),
    **dict.fromkeys(("corrected", "list_changed", "noted", "accepted"), ("label", "value")),
}

_template = lru_cache(maxsize=256)(Template)


def said(text: str, **values: Json) -> list[str]:
    """The sentence, or none if the author has emptied it."""
    return [_template(text).render(values, spoken)] if text else []


def spoken(value: Json) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(spoken, value)) if isinstance(value, list) else as_text(value)
