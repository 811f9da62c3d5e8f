"""Models, agents and dialogs within another program's term, so that their calls are its leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fsm_llm.host.threads import call_async, call_blocking
from fsm_llm.machine.definition import is_internal
from fsm_llm.program import Program
from fsm_llm.runtime import Request, Term, Watcher
from fsm_llm.runtime.dsl import Expr, abs_, app, chain, field, literal, record, rule, switch
from fsm_llm.runtime.oracle import ModelFacts
from fsm_llm.types import Json, Record, WorkflowStepError


class Generator:
    """An oracle over anything that has `generate(prompt)`."""

    def __init__(self, interface: Any) -> None:
        self._generate = interface.generate

    def ask(self, request: Request, watcher: Watcher) -> Json:
        return call_blocking(self._generate, self._prompt(request, watcher))

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        return await call_async(self._generate, self._prompt(request, watcher))

    def _prompt(self, request: Request, watcher: Watcher) -> str:
        watcher.sending()
        watcher.spent(0, 0, None)
        return "\n\n".join(message["content"] for message in request.messages)


class ModelOf:
    """An oracle that is a program's own model."""

    def __init__(self, program: Program) -> None:
        self._world = program.world

    @property
    def facts(self) -> ModelFacts:
        return self._world.facts_for(None)

    def ask(self, request: Request, watcher: Watcher) -> Json:
        request.model = None
        return self._world.oracle_for(None).ask(request, watcher)

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        request.model = None
        return await self._world.oracle_for(None).aask(request, watcher)


def played(turn: Term, first: str, messages: Sequence[Expr]) -> Term:
    """The outcome of a dialog's last turn: it takes `first`, then messages for as long as it waits.

    The variable `given` has its initial `context`, its `id` and the `time`.
    """

    def taking(snapshot: Expr, kind: str, text: Expr) -> Term:
        own = {key: field("given", key) for key in ("context", "id", "time")}
        event = record(type=literal(kind), text=text, **own)
        return app("turn", record(snapshot=snapshot, event=event))

    inputs: list[tuple[str, Expr]] = [(key, field("step", key)) for key in ("snapshot", "event")]
    opening, later = (literal(""), messages) if first == "start" else (messages[0], messages[1:])
    waits = rule({"==": [{"var": "snapshot.status"}, "waiting"]}, "last", guard=True)
    turns = (
        switch(waits, {True: taking(field("last", "snapshot"), "message", x)}, "last")
        for x in later
    )
    steps: list[tuple[str, Expr]] = [
        ("turn", abs_("step", chain(inputs, turn))),
        ("last", taking(literal(None), first, opening)),
    ]
    return chain([*steps, *(("last", each) for each in turns)], "last")


def values_after(outcome: Record) -> Record:
    if not outcome["snapshot"] or outcome["snapshot"]["status"] == "failed":
        raise WorkflowStepError(outcome["error"]["message"])
    return {k: v for k, v in outcome["snapshot"]["context"].items() if not is_internal(k)}
