"""Bots that come with the package. The commands know them by name: `fsm-llm run flights`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fsm_llm.apps.flights import book_flight


class App(NamedTuple):
    path: Path
    tools: list[Callable[..., Any]]


BUNDLED = {"flights": App(Path(__file__).with_name("flights.yaml"), [book_flight])}
