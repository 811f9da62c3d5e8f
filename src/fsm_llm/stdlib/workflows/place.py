"""Where in a workflow's statechart a step stands, and the tools that it adds.

A step leaves its result under a key: the fields of `WorkflowStepResult`, and as `route` the place
of its next step among its `routes`. A step that raised leaves the error there, or nothing. States
and keys of the chart's own begin with an underscore.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from dataclasses import field as default
from typing import Any

from fsm_llm.machine.graph import RUNTIME_KEYS
from fsm_llm.runtime import Oracle
from fsm_llm.stdlib.workflows import steps
from fsm_llm.stdlib.workflows.models import WorkflowStepResult
from fsm_llm.stdlib.workflows.steps import WorkflowStep
from fsm_llm.tools import Tool
from fsm_llm.types import Json, Record, WorkflowStepError

RESULT = "_step"
FINAL = {"type": "final"}


def users_part(context: Record) -> Record:
    return {k: v for k, v in context.items() if k not in RUNTIME_KEYS and not k.startswith(RESULT)}


def to(target: str, logic: Json = None, **keys: Json) -> Record:
    return {"target_state": target, "conditions": [{"logic": logic}] * (logic is not None), **keys}


def var(*path: str) -> Record:
    return {"var": ".".join(path)}


def is_custom(step: WorkflowStep) -> bool:
    if isinstance(step, steps.RetryStep):
        return is_custom(step.step)
    return type(step).execute not in (WorkflowStep.execute, steps.FunctionStep.execute)


def revived(kept: Record) -> WorkflowStepResult:
    if "success" not in kept:
        return WorkflowStepResult(False, error=kept["message"])
    return WorkflowStepResult(
        **{key: value for key, value in kept.items() if key not in ("route", "failure")}
    )


@dataclass
class Shared:
    """What the steps of one workflow bring along."""

    tools: dict[str, Callable[..., Any]] = default(default_factory=dict)
    oracles: dict[str, Oracle] = default(default_factory=dict)
    events: dict[str, None] = default(default_factory=dict)


@dataclass(frozen=True)
class Place:
    step: WorkflowStep
    name: str  # of its tools
    key: str
    on_error: str | None
    routes: list[str] | None  # the empty one ends the run; None within a parallel step
    shared: Shared

    def inner(self, step: WorkflowStep, name: str, key: str, on_error: str) -> Place:
        routes = self.routes if key == self.key else None
        return Place(step, f"{self.name}.{name}", key, on_error, routes, self.shared)

    def invoking(self, **work: Json) -> Record:
        own = {"into": self.key, "on_error": self.on_error, "timeout": self.step.timeout or None}
        return {"invoke": own | work}

    def tool(
        self,
        role: str,
        fn: Callable[..., Any],
        *,
        is_safe: bool = True,
        like: Tool[..., Any] | None = None,
    ) -> str:
        """`like` is the user's own function within it, whose gate and timeout hold."""
        name = f"step.{self.name}.{role}".removesuffix(".")
        own: Record = {k: getattr(like, k) for k in ("requires_approval", "timeout") if like}
        self.shared.tools[name] = Tool(fn, name, idempotent=is_safe, **own)
        return name

    def reading(self, read: Callable[[Json], Any]) -> str:
        """A tool that makes the step's result of a value, and does nothing else."""

        async def result(value: Json) -> Record:
            found = read(value)
            return self.kept(await found if inspect.isawaitable(found) else found)

        return self.tool("result", result)

    def kept(self, result: WorkflowStepResult) -> Record:
        what, routes = f"step {self.step.step_id!r}", self.routes
        if not isinstance(result, WorkflowStepResult):
            raise WorkflowStepError(f"{what} must return a WorkflowStepResult")
        target, route = result.next_state or "", None
        if routes is not None and (target or result.success):
            if target not in routes:
                raise WorkflowStepError(f"{what} leads to {target!r}, which is no step")
            route = routes.index(target)
        error = None if result.success else str(result.error or result.message or f"{what} failed")
        failure = error and {"type": WorkflowStepError.__name__, "message": error}
        return {**vars(result), "error": error, "route": route, "failure": failure}
