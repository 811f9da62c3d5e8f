"""Settings that come from outside the program."""

from __future__ import annotations

import io
import os

from fsm_llm.formats.text import read_text
from fsm_llm.stores import Session, Store, open_store
from fsm_llm.types import ConfigurationError, FSMError


def load_dotenv() -> None:
    """Add to the environment what it lacks, from the nearest `.env` at or above this folder."""
    from dotenv import find_dotenv, load_dotenv

    if os.path.isfile(path := find_dotenv(usecwd=True)):
        try:
            text = read_text(path)  # as Windows saves it too
        except FSMError as error:
            raise ConfigurationError(f"{path}: {error}") from None
        load_dotenv(stream=io.StringIO(text))


def connect(session: Session, *, create: bool = True) -> Store:
    if session is not None and getattr(session, "seals", True):
        load_dotenv()  # it may hold FSM_LLM_SECRET
    return open_store(session, create=create)
