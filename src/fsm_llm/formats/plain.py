"""A private copy of a definition's data that holds nothing but JSON."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from fsm_llm.formats.document import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY
from fsm_llm.machine.part import Part
from fsm_llm.types import DefinitionError, Json, Place, Problem, Record

_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_A_CHARACTER = "holds half of a surrogate pair, which is no character"


def plain_copy(data: object) -> tuple[Json, list[Problem]]:
    """The copy, with null in place of each value that JSON cannot hold, and a problem for each."""
    copier = _Copier()
    return copier.copy(data, ()), copier.problems


class _Copier:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.values = 0

    def copy(self, value: object, at: Place) -> Json:
        self.values += 1
        if self.values > MAX_VALUES:
            raise DefinitionError(TOO_MANY)
        if len(at) > MAX_DEPTH:
            raise DefinitionError([Problem(at[:6], TOO_DEEP)])
        if isinstance(value, Enum):
            value = value.value
        if isinstance(value, str):
            return self._refuse(at, _HALF_A_CHARACTER) if _SURROGATE.search(value) else str(value)
        if isinstance(value, float) and not math.isfinite(value):
            return self._refuse(at, f"must be a finite number, not {value}")
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            return self._record(value, at)
        if isinstance(value, list | tuple):
            return [self.copy(item, (*at, index)) for index, item in enumerate(value)]
        if isinstance(value, Part):
            return self._record(value.model_dump(exclude_unset=True), at)
        hint = "use text, a number, true, false, null, a list or a dict"
        if callable(value):
            hint = "name the function here, and pass it in `tools`"
        return self._refuse(at, f"a Python {type(value).__name__} is not JSON", hint)

    def _record(self, mapping: Mapping[Any, object], at: Place) -> Record:
        record = {}
        for key, value in mapping.items():
            key = key.value if isinstance(key, Enum) else key
            name = _SURROGATE.sub("\ufffd", str(key))
            if not isinstance(key, str):
                self._refuse((*at, name), f"the key {key!r} is not text", "put it in quotes")
            elif name != key:
                self._refuse((*at, name), f"the key {_HALF_A_CHARACTER}")
            record[name] = self.copy(value, (*at, name))
        return record

    def _refuse(self, at: Place, message: str, hint: str = "") -> Json:
        self.problems.append(Problem(at, message, hint))
        return None
