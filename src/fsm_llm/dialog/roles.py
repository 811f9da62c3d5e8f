"""Telling a machine's model calls apart, for whatever stands in for the model."""

from __future__ import annotations

import re
from collections.abc import Callable

from fsm_llm.machine import FSMDefinition
from fsm_llm.runtime import leaves

PLACEHOLDER = "[written by the model]"


def name_of(leaf_id: str) -> str:
    """Without its number, which changes when the flow gains a state."""
    return re.sub(r"^leaf_\d+_", "", leaf_id)


def roles_in(definition: FSMDefinition) -> Callable[[str], str]:
    """From a leaf's name to its part in a dialog turn; nothing if it is an invoked term's."""
    work = (state.invoke for each in definition.family() for state in each.states.values())
    terms = (each.term for each in work if each and each.term)
    invoked = {name_of(leaf_id) for term in terms for leaf_id in leaves(term)}

    def role_of(name: str) -> str:
        found = re.match(r"(understand|classify|reply)(?=_)|aside\b", name)
        return found[0] if found and name not in invoked else ""

    return role_of
