"""Which store a command uses."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from fsm_llm.stores import Store

FOLDER = Path(".fsm-llm")
SessionOption = Annotated[
    str | None,
    typer.Option(
        "--session",
        metavar="URL",
        help="The store: sqlite:///FILE, a .db file, or memory. "
        f"By default FSM_LLM_SESSION, else {FOLDER}/runs.db.",
    ),
]


def open_session(given: str | None, *, create: bool = False) -> Store:
    from fsm_llm.host import connect, load_dotenv

    load_dotenv()
    if session := given or os.environ.get("FSM_LLM_SESSION"):
        return connect(session, create=create)
    store = connect(FOLDER / "runs.db", create=create)
    if create and not (ignore := FOLDER / ".gitignore").exists():
        ignore.write_text("*\n")  # conversations, and the key to them, belong in no repository
    return store
