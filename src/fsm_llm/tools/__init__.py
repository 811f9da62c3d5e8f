"""Tools: the host's functions that a program may call by name."""

from fsm_llm.tools.tool import KEY, Tool, Tools, as_tool, by_name, tool

__all__ = ["KEY", "Tool", "Tools", "as_tool", "by_name", "tool"]
