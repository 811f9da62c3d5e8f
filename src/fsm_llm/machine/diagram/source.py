"""What can be drawn."""

from __future__ import annotations

from typing import NamedTuple

from fsm_llm.machine.definition import FSMDefinition
from fsm_llm.machine.diagram.flow import flow
from fsm_llm.machine.diagram.outline import Node, outline
from fsm_llm.runtime import Term, is_term
from fsm_llm.types import ConfigurationError, a_kind

Drawn = FSMDefinition | Term


class Drawing(NamedTuple):
    name: str
    description: str | None
    nodes: dict[str, Node]


def drawing(source: Drawn) -> Drawing:
    if isinstance(source, FSMDefinition):
        return Drawing(source.name, source.description, outline(source))
    if not is_term(source):
        raise ConfigurationError(f"{a_kind(source)} cannot be drawn; give its .definition or .term")
    return Drawing("term", None, flow(source))
