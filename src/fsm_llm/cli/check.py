"""`fsm-llm check`"""

from __future__ import annotations


def check() -> None:
    """Prove a flow's invariants, and find what in it can never happen."""
