"""Fakes for testing programs without a model."""

from fsm_llm.runtime import Request
from fsm_llm.testing.clock import SimulatedClock
from fsm_llm.testing.oracles import FunctionOracle, ScriptedOracle, tool_calls

__all__ = ["FunctionOracle", "Request", "ScriptedOracle", "SimulatedClock", "tool_calls"]
