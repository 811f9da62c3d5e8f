"""`fsm-llm runs migrate`"""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

from fsm_llm.cli.runs.common import DryRunOption, JsonOption, count, open_runs
from fsm_llm.cli.screen import Screen
from fsm_llm.cli.session import SessionOption
from fsm_llm.cli.target import TARGET_HELP, find_target

_SHOWN = 10  # ids for each reason


def migrate(
    invocation: typer.Context,
    target: Annotated[str, typer.Argument(metavar="TARGET", help=TARGET_HELP, show_default=False)],
    state: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="A renamed state. Repeatable.")
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="A renamed field; OLD= drops it. Repeatable."),
    ] = None,
    renames: Annotated[
        str | None,
        typer.Option("--map", metavar="FILE", help="The same, as JSON or YAML: states and fields."),
    ] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="Only this run. Repeatable.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", help="The bot's earlier name, if it has changed.")
    ] = None,
    dry_run: DryRunOption = False,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move waiting conversations to a new file, and say why any cannot go."""
    from fsm_llm.formats.renames import read_renames

    screen: Screen = invocation.obj
    states, fields = read_renames(renames) if renames else ({}, {})
    states |= _pairs(state, "--state")
    fields |= {old: new or None for old, new in _pairs(field, "--field").items()}
    report = open_runs(session).migrate(
        find_target(target, None).path,
        states=states,
        fields=fields,
        ids=ids or None,
        name=name,
        dry_run=dry_run,
    )
    if as_json:
        screen.say_json({"dry_run": dry_run, **asdict(report)})
        raise typer.Exit(bool(report.blocked))
    groups = {("can move" if dry_run else "moved"): report.moved}
    for run_id, reasons in report.blocked.items():
        for reason in reasons:
            groups.setdefault(f"cannot move: {reason}", []).append(run_id)
    for what, runs in groups.items():
        screen.say((count(len(runs), "run"), "bold"), f" {what}")
        for run_id in runs[:_SHOWN]:
            screen.say(f"  {run_id}")
        if len(runs) > _SHOWN:
            screen.say(f"  and {len(runs) - _SHOWN:,} more; --json lists all")
    if report.current:
        screen.say(f"{count(len(report.current), 'run')} on this file already")
    if not (report.moved or report.blocked or report.current):
        screen.note("No conversation of this bot is waiting. If it was renamed, give --name.")
    raise typer.Exit(bool(report.blocked))


def _pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        old, equals, new = text.partition("=")
        if not old.strip() or not equals:
            raise typer.BadParameter(f"write {text!r} as OLD=NEW", param_hint=flag)
        pairs[old.strip()] = new.strip()
    return pairs
