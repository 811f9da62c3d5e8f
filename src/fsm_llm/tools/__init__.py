"""Tools: the host's functions that a program may call by name."""

from fsm_llm.tools.tool import Tool, Tools, by_name, tool

__all__ = ["Tool", "Tools", "by_name", "tool"]
