"""Agents as statecharts, after Adam Terlson's Agentic State Machines.

Each factory takes `Program`'s settings and gives one. It is started with a `task`, emits what it
does, and has the `answer` in its output.
"""

from fsm_llm.stdlib.patterns.creation import agent_creation
from fsm_llm.stdlib.patterns.writers import collaboration, human_approval, reflection, tool_writer

__all__ = ["agent_creation", "collaboration", "human_approval", "reflection", "tool_writer"]
