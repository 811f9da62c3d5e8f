"""The values that pass between an `LLMStateMachine` and its states' functions."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from fsm_llm.types import Record


class DefaultResponse(BaseModel):
    """The reply of a state that has no `response_model`."""

    content: str


class FSMState(BaseModel):
    """A state's function, and what `define_state` was told about it."""

    key: str = Field(min_length=1)
    func: Callable[..., Any]
    prompt_template: str
    preprocess_prompt_template: Callable[..., Any] | None = None
    temperature: float | None = Field(default=0.5, ge=0, le=2)
    transitions: dict[str, str] = {}
    response_model: type[BaseModel] | None = None
    preprocess_input: Callable[..., Any] | None = None
    preprocess_chat: Callable[..., Any] | None = None


class FSMRun(BaseModel):
    """What one turn came to. It holds copies, so later turns do not change it."""

    state: str
    chat_history: list[Record]
    context_data: dict[Any, Any]
    response_raw: Record
    response: Any


@dataclass
class ImmediateStateChange:
    """Return this from a state's function to have `next_state` answer `input` in this turn."""

    next_state: str
    input: str = "Default"
    # Put the text that the model wrote for this state before the reply.
    keep_original_response: bool = False
    keep_original_seperator: str = " "  # earlier programs spell it so


def wrap_into_json_response(data: Any, next_state: str) -> str:
    """A model's answer to one turn, as JSON text. `data` is text, a dict or a Pydantic object."""
    response = {"content": data} if isinstance(data, str) else to_jsonable_python(data)
    return json.dumps({"response": response, "next_state_key": next_state})


def text_of(reply: Any) -> str:
    """A reply as the history keeps it."""
    if isinstance(reply, DefaultResponse):
        return reply.content
    if isinstance(reply, str):
        return reply
    return json.dumps(to_jsonable_python(reply, fallback=str), ensure_ascii=False)
