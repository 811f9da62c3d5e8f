"""What the `runs` commands share."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

from fsm_llm.cli.session import open_session
from fsm_llm.types import Json

if TYPE_CHECKING:
    from fsm_llm.runs import Runs

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The run's id.", show_default=False)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")]
RevealOption = Annotated[bool, typer.Option("--reveal", help="Do not mask secrets.")]


def open_runs(session: str | None) -> Runs:
    from fsm_llm.runs import Runs

    return Runs(open_session(session))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def brief(value: Json, longest: int = 300) -> str:
    """A value on one line."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= longest else f"{text[:longest]}..."
