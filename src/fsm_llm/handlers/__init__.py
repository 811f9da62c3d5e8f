"""Handlers: the host's own code, run at fixed moments of a program."""

from fsm_llm.handlers.builder import (
    BaseHandler,
    FSMHandler,
    HandlerBuilder,
    HandlerTiming,
    create_handler,
)
from fsm_llm.handlers.hooks import PRIMITIVES, ErrorMode, compose, hook

__all__ = [
    "PRIMITIVES",
    "BaseHandler",
    "ErrorMode",
    "FSMHandler",
    "HandlerBuilder",
    "HandlerTiming",
    "compose",
    "create_handler",
    "hook",
]
