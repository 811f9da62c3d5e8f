"""What a statechart does on entry, on exit and on a transition; and how it writes a delay."""

# ruff: noqa: RUF012 - Pydantic copies these defaults
from __future__ import annotations

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fsm_llm.machine.part import Name, Part
from fsm_llm.types import Json, Record

KINDS = ("set", "merge", "call", "emit", "send", "spawn", "stop")
LONGEST = 100 * 365 * 86_400  # seconds

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNIT = r"(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)"
_PART = re.compile(rf"(\d{{1,12}}(?:\.\d+)?) *{_UNIT}(?![a-z]) *")


def seconds_in(text: str) -> float | None:
    """Of "90", "1.5h" or "2 days"; None if the text is no delay."""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", text := text.strip()):
        return float(text)
    if not text or _PART.sub("", text):
        return None
    parts = _PART.findall(text)
    return sum(float(n) * _SECONDS[unit if unit == "ms" else unit[0]] for n, unit in parts)


def as_delay(seconds: float) -> str:
    """In the largest unit that leaves a whole number."""
    unit = next((each for each in "dhm" if seconds and not seconds % _SECONDS[each]), "s")
    return f"{seconds / _SECONDS[unit]:.10g}{unit}"


def _as_seconds(value: Any) -> Any:
    if isinstance(value, str) and (value := seconds_in(value)) is None:
        raise ValueError('write a delay as seconds, or as "30s", "5m", "2h" or "7d"')
    return value


def one_or_more(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Duration = Annotated[
    float, Field(ge=0, le=LONGEST), BeforeValidator(_as_seconds, json_schema_input_type=float | str)
]


class Action(Part):
    """It has one of the first seven keys."""

    set: Record | None = None
    """Context updates, as JsonLogic; null clears a key."""
    merge: Json = None
    """JsonLogic for an object, all of whose keys go into the context."""
    call: Name | None = None
    """A tool. If it fails, the run does."""
    emit: Name | None = None
    """An event for the run's observers."""
    send: Name | None = None
    """An event for the run named by `to`; without that, for this machine, within this step."""
    spawn: Name | None = None
    """One of the machine's `actors`."""
    stop: Json = None
    """JsonLogic for the name of a spawned child."""
    args: Record = {}
    """The tool's arguments, or the actor's initial context, as JsonLogic."""
    into: str | None = None
    """The key that receives the tool's result."""
    data: Record = {}
    """The event's payload, as JsonLogic for each key."""
    to: Json = None
    """JsonLogic for "parent", the name of a spawned child, or a run's id."""
    machine: Json = None
    """JsonLogic for the child's definition, where the actor has `tools` in place of one."""
    name: Json = None
    """JsonLogic for the child's name. By default it is the actor's."""

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if getattr(self, kind) is not None]


Actions = Annotated[
    list[Action], BeforeValidator(one_or_more, json_schema_input_type=Action | list[Action])
]
