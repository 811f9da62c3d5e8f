"""From a workflow to a statechart. Its Python functions become the chart's tools."""

from __future__ import annotations

import re

from fsm_llm.machine import FSMDefinition
from fsm_llm.stdlib.workflows import steps
from fsm_llm.stdlib.workflows.definition import WorkflowDefinition
from fsm_llm.stdlib.workflows.place import FINAL, RESULT, Place, Shared, is_custom, to, var
from fsm_llm.stdlib.workflows.states import lowered
from fsm_llm.stdlib.workflows.steps import WorkflowStep
from fsm_llm.types import Record

TIMEOUT, ENTERED = f"{RESULT}_timeout", "step"
# What was raised, what the step reported, or what a step within it has left.
_FAILURE = {
    "or": [var("_error"), var(RESULT, "failure"), {"if": [var(RESULT, "type"), var(RESULT)]}]
}
_SURE = steps.AutoTransitionStep, steps.LLMProcessingStep, steps.TimerStep


class Lowering:
    def __init__(self, workflow: WorkflowDefinition) -> None:
        workflow.validate()
        self._workflow, self.shared = workflow, Shared()
        self._names: dict[str, str] = {}  # of each step's state
        taken: set[str] = set()
        for step_id in workflow.steps:
            name = re.sub(r"^(?=[\d_]|$)", "s", re.sub(r"\W", "_", step_id, flags=re.ASCII))[:60]
            taken.add(name := f"{name}_{len(taken)}" if name in taken else name)
            self._names[step_id] = name
        self._error_routes = {each.error_route for each in workflow.steps.values()}
        self.definition = self._machine()

    def _machine(self) -> FSMDefinition:
        workflow = self._workflow
        states = {self._names[key]: self._state(step) for key, step in workflow.steps.items()}
        why = [var(RESULT, "error"), var(RESULT, "message"), var("_error", "message")]
        ends: Record = {"_done": FINAL, "_failed": {"error": {"or": why}}}
        used = {move["target_state"] for state in states.values() for move in state["transitions"]}
        states |= {name: state for name, state in ends.items() if name in used}
        states["_timed_out"] = {"error": "the workflow has timed out"}
        return FSMDefinition.model_validate(
            {
                "name": workflow.workflow_id,
                "description": workflow.description or workflow.name,
                "initial_state": self._names[str(workflow.initial_step_id)],
                "states": _bounded(states, workflow.max_visits),
                "after": {TIMEOUT: "_timed_out"},
                "defer": list(self.shared.events),
            }
        )

    def _state(self, step: WorkflowStep) -> Record:
        named = [*self._workflow.steps, ""] if is_custom(step) else step.routes
        routes = list(dict.fromkeys(each for each in named if each is not None))
        on_error = self._names[step.error_route] if step.error_route else None
        name = self._names[step.step_id]
        state = lowered(Place(step, name, RESULT, on_error, routes, self.shared))
        targets = [self._names.get(each, "_done") for each in routes]
        keep: Record = {"do": {"merge": var(RESULT, "data")}}
        if isinstance(step, steps.RetryStep | steps.ParallelStep):  # an error within it is over
            keep["set"] = {"_error": None}
        if isinstance(step, _SURE) and not is_custom(step) and "after" not in state:
            moves = [to(targets[0], **keep)]
        else:
            tests = ({"===": [var(RESULT, "route"), n]} for n in range(len(targets)))
            moves = [to(target, test, **keep) for target, test in zip(targets, tests, strict=True)]
            moves.append(to(on_error or "_failed", **keep))
        if isinstance(step, steps.FunctionStep) and not is_custom(step):
            # A person has settled its outcome, with the values for the context.
            is_settled = {"missing": [f"{RESULT}.success"]}
            moves.insert(0, to(targets[0], is_settled, do={"merge": var(RESULT)}))
        entry: list[Record] = [{"emit": ENTERED, "data": {"id": step.step_id}}]
        entry += [{"set": {"last_error": _FAILURE, "_error": None}}] * (
            step.step_id in self._error_routes
        )
        entry += state.get("entry", ())
        return {**state, "description": step.name, "entry": entry, "transitions": moves}


def _bounded(states: Record, visits: int) -> Record:
    """The states within a retry step are entered once for each of its tries."""
    bounded = {}
    for name, state in states.items():
        bounded[name] = own = {**state, "max_visits": min(10_000, visits)}
        if "states" in own:
            own["states"] = _bounded(own["states"], visits * own.pop("x-tries", 1))
    return bounded
