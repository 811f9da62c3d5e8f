"""Plain JSON data at the borders, and errors as data inside."""

from __future__ import annotations

import math
from typing import NamedTuple

from fsm_llm.runtime.pieces import Pieces
from fsm_llm.types import FSMError, InputError, Json, Record, a_kind

MAX_DEPTH = 64
MAX_DIGITS = 4000  # Python reads no integer of more than 4,300
_HUGE = 10**MAX_DIGITS
_SCALARS = frozenset({str, int, bool, type(None)})


class Source(NamedTuple):
    """A stretch of the input: `document[start:end]`."""

    start: int
    end: int


class Sourced(str):
    """Text that knows where in a document it came from."""

    sources: tuple[Source, ...] = ()


def plain(value: Json, what: str, depth: int = 0) -> Json:
    """A copy of `value`, refused unless it would load back from JSON the same."""
    kind = type(value)
    if kind is int and abs(value) >= _HUGE:
        raise InputError(f"{what} has more than {MAX_DIGITS:,} digits; turn it into text")
    if kind in _SCALARS or (kind is float and math.isfinite(value)):
        return value
    if depth > MAX_DEPTH:
        raise InputError(f"{what[:80]} is nested more than {MAX_DEPTH} deep")
    if kind is Sourced:
        return str(value)
    if kind is list or kind is tuple or kind is Pieces:
        return [plain(item, f"{what}[{i}]", depth + 1) for i, item in enumerate(value)]
    if isinstance(value, dict):
        kept = {}
        for key, item in value.items():
            if type(key) is not str:
                raise InputError(f"{what} has a key that is not text; JSON's keys are text")
            kept[key] = item if type(item) is str else plain(item, f"{what}[{key!r}]", depth + 1)
        return kept
    found = repr(value) if kind is float else a_kind(value)
    raise InputError(
        f"{what} is {found}, which JSON cannot hold; turn it into text, a number, a list or a dict"
    )


def copied(value: Json) -> Json:
    """A copy of the lists and dicts in `value`, for code that might change them."""
    if type(value) is dict:
        return {k: v if type(v) in _SCALARS else copied(v) for k, v in value.items()}
    if type(value) is list:
        return [copied(item) for item in value]
    return value


class Failure(dict[str, str]):
    """An error as data, `{"type", "message"}`, that still knows its exception."""

    def __init__(self, error: FSMError) -> None:
        super().__init__(type=type(error).__name__, message=str(error))
        self.error = error
        error.was_caught = True


def updated(context: Record, updates: Record) -> Record:
    """A new context with the updates applied; None clears a key."""
    merged = {**context, **updates}
    for key, value in updates.items():
        if value is None:
            del merged[key]
    return merged
