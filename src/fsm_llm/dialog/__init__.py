"""What makes a machine converse: fields, understanding and replies."""

from fsm_llm.dialog.compile import PRIMITIVES, compile_fsm
from fsm_llm.dialog.validate import find_problems

__all__ = ["PRIMITIVES", "compile_fsm", "find_problems"]
