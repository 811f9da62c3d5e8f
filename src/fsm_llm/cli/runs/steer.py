"""The `runs` commands that steer a statechart's run. None of them needs its tools."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from fsm_llm.cli.runs.common import IdArgument, JsonOption, open_runs
from fsm_llm.cli.screen import Screen
from fsm_llm.cli.session import SessionOption


def tree(
    invocation: typer.Context,
    run_id: IdArgument,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a run and the actors that it has spawned."""
    screen: Screen = invocation.obj
    family = open_runs(session).tree(run_id)
    if as_json:
        keys = ("id", "name", "status", "state")
        screen.say_json([{"depth": d, **{k: getattr(run, k) for k in keys}} for d, run in family])
        return
    for depth, run in family:
        screen.say("  " * depth, (run.id, "bold"), f"  {run.name}, {run.status} in {run.state}")


def send(
    invocation: typer.Context,
    run_id: IdArgument,
    event: Annotated[str, typer.Argument(help="The event's name.", show_default=False)],
    data: Annotated[str, typer.Option(metavar="JSON", help="Its payload, an object.")] = "{}",
    session: SessionOption = None,
) -> None:
    """Put an event in a run's mailbox, for a worker to deliver."""
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        cure = """give a JSON object in single quotes, such as '{"amount": 5}'"""
        raise typer.BadParameter(cure, param_hint="--data")
    open_runs(session).send(run_id, event, payload)
    invocation.obj.note(f"{event} is in the mailbox. `fsm-llm worker` delivers it.")


def pause(invocation: typer.Context, run_id: IdArgument, session: SessionOption = None) -> None:
    """Hold a run's events and timers back, until `runs resume`."""
    open_runs(session).pause(run_id)
    invocation.obj.note("It is paused.")


def cancel(
    invocation: typer.Context,
    run_id: IdArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the record.")] = "",
    session: SessionOption = None,
) -> None:
    """End a run where it stands, with the actors that it has spawned."""
    open_runs(session).cancel(run_id, reason)
    invocation.obj.note("It is cancelled.")
