"""The caller's own functions within a pattern. They are journaled, like tools."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from fsm_llm.host.threads import call_blocking
from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import Expr, call
from fsm_llm.runtime.template import as_text
from fsm_llm.tools import Tool
from fsm_llm.types import ConfigurationError, EvaluationError, Json, Record, a_kind


def hosted(
    name: str,
    fn: Callable[..., Any],
    given: Callable[..., tuple[Any, ...]],
    read: Callable[[Any], Json],
    *args: Expr,
    judges: bool = True,
) -> Term:
    """`read(fn(*given(*args)))`. One that only `judges` may be asked again after a crash."""
    if not callable(fn):
        raise ConfigurationError(f"{name} takes a function, not {a_kind(fn)}")
    own = fn.fn if isinstance(fn, Tool) else fn

    def blocking(*values: Json) -> Json:
        return read(call_blocking(own, *given(*values)))

    async def awaiting(*values: Json) -> Json:
        return read(await own(*given(*values)))

    work = awaiting if inspect.iscoroutinefunction(own) else blocking
    if isinstance(fn, Tool):
        return call(fn.changed(fn=work, name=name, idempotent=judges or fn.idempotent), *args)
    return call(Tool(work, name, idempotent=judges), *args)


def seen(context: Record, task: str, answer: str, steps: list[Record]) -> Record:
    """The context that such a function is shown, and that a run ends with."""
    observations = [each["text"] for each in steps if each["kind"] == "tool"]
    return {**context, "task": task, "final_answer": answer, "observations": observations}


def verdict(fn: Callable[..., Any], answer: Expr, steps: Expr, *, leads: bool = False) -> Term:
    """`fn(context)`; or if the answer `leads`, `fn(answer, context)`."""

    def given(context: Record, task: str, answer: str, steps: list[Record]) -> tuple[Any, ...]:
        return (answer,) * leads + (seen(context, task, answer, steps),)

    return hosted("evaluation_fn", fn, given, _verdict, "context", "task", answer, steps)


def _verdict(said: Any) -> Record:
    found = said if isinstance(said, dict) else getattr(said, "__dict__", {"passed": said})
    if not isinstance(found.get("passed"), bool):
        raise EvaluationError(
            f"evaluation_fn returned {a_kind(said)}; return an EvaluationResult, True or False"
        )
    return {
        "passed": found["passed"],
        "feedback": as_text(found.get("feedback")) or "no reason given",
    }


def as_outcome(result: Any) -> Record:
    """Of an `AgentResult`, or of any other value as an answer."""
    if callable(getattr(result, "run", None)):
        raise ConfigurationError("an agent is no answer; return agent.run(task), or give the agent")
    answer, steps = getattr(result, "answer", result), getattr(result, "trace", None)
    return {
        "answer": as_text(answer),
        "success": bool(getattr(result, "success", True)),
        "steps": list(getattr(steps, "steps", ())),
    }
