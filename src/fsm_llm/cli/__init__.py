"""The commands. Each exits with 0 on success, 1 on a finding or a failed run, 2 on wrong use."""

from fsm_llm.cli.app import main, validate_main, visualize_main

__all__ = ["main", "validate_main", "visualize_main"]
