"""`LLMStateMachine`, whose states are decorated functions."""

from fsm_llm.compat.decorator.machine import LLMStateMachine
from fsm_llm.compat.decorator.models import (
    DefaultResponse,
    FSMRun,
    FSMState,
    ImmediateStateChange,
    wrap_into_json_response,
)
from fsm_llm.compat.decorator.prompts import LLMUtilities

__all__ = [
    "DefaultResponse",
    "FSMRun",
    "FSMState",
    "ImmediateStateChange",
    "LLMStateMachine",
    "LLMUtilities",
    "wrap_into_json_response",
]
