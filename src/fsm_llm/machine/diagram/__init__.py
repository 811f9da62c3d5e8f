"""Pictures of a machine or a term: pure functions that give text."""

from fsm_llm.machine.diagram.dot import to_dot
from fsm_llm.machine.diagram.infix import infix
from fsm_llm.machine.diagram.mermaid import to_mermaid
from fsm_llm.machine.diagram.text import Style, to_text

__all__ = ["Style", "infix", "to_dot", "to_mermaid", "to_text"]
