"""Stored runs from the outside: looking at them, replaying, forking, moving and removing them."""

from fsm_llm.runs.api import Runs
from fsm_llm.runs.lookup import RunInfo, find_run
from fsm_llm.runs.migration import Migration
from fsm_llm.runs.replay import Replay, ReplayedTurn

__all__ = ["Migration", "Replay", "ReplayedTurn", "RunInfo", "Runs", "find_run"]
