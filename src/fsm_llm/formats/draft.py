"""Checks a definition's shape, and patches what is wrong so that its meaning can be checked too.

An author should hear of a misspelt target in the same go as of a priority that is no number. So
each value of the wrong shape is reported and then replaced, until the models take the data. What
the later checks say about a replacement is an echo of the first mistake, and is dropped.
"""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from fsm_llm.formats import wording
from fsm_llm.machine.definition import FSMDefinition
from fsm_llm.machine.part import Part
from fsm_llm.types import Json, Place, Problem, Record, nearest

_BLANK = "<blank>"
_STAND_INS: Record = {
    "states": {_BLANK: {}},
    "intents": [{"name": _BLANK}, {"name": _BLANK * 2}],
    "requires": True,
}
# Without these keys there is no telling which states can be reached, or can end.
_ROUTE_KEYS = {"initial_state", "transitions", "target_state", "invoke", "on_error", "on", "after"}
# Each round mends one level, and the models nest less deeply than this.
_ROUNDS = 48


class Draft:
    """Takes over `data`. `problems` are those already found in it."""

    def __init__(self, data: Record, problems: list[Problem]) -> None:
        self.problems = list(problems)
        self._data = data
        self._patched = {problem.at for problem in problems}
        self._spellings: dict[Place, str] = {}

    def build(self) -> FSMDefinition | None:
        """The definition, which is only a likeness if there are `problems`."""
        for _ in range(_ROUNDS):
            try:
                return FSMDefinition.model_validate(self._data)
            except ValidationError as failure:
                errors_at: dict[Place, list[ErrorDetails]] = {}
                for error in failure.errors(include_url=False):
                    errors_at.setdefault(self._place(error), []).append(error)
                for at, errors in errors_at.items():
                    if errors[0]["type"] == "missing":
                        self._supply(at)
                    else:
                        self._patch(at, errors)
        return None

    def add(self, problems: list[Problem]) -> None:
        """Take the problems of the built definition, less the echoes."""
        routes_lost = any(_is_route(at) for at in self._patched)
        around = {at[:length] for at in self._patched for length in range(3, len(at))}
        fields = {at[:2] for at in self._patched if at[0] == "fields" and len(at) > 1}
        stand_ins = [_BLANK, *(repr(name) for _, name in fields)]
        for problem in problems:
            at = problem.at
            is_echo = bool(self._patched) and (
                problem.severity == "warning"
                or ("states",) in self._patched
                or (routes_lost and at[:1] in ((), ("states",)) and len(at) <= 2)
                or at in around
                or at in fields
                or any(name in problem.message for name in stand_ins)
            )
            if not is_echo or _is_unknown_key(at):
                self._report(replace(problem, hint="") if _BLANK in problem.hint else problem)

    def _place(self, error: ErrorDetails) -> Place:
        """Where in the data an error is. Pydantic's own path also names union members."""
        at: list[str | int] = []
        node: Json = self._data
        for step in error["loc"]:
            if step == 0 and isinstance(node, dict):
                continue  # one that stands without its list
            lifted = node.get("schema") if isinstance(node, dict) and step not in node else None
            if isinstance(lifted, dict) and step in lifted:
                at.append("schema")
                node = lifted
            if not (step in node if isinstance(node, dict) else _is_index(step, node)):
                return (*at, step) if error["type"] == "missing" else tuple(at)
            at.append(step)
            node = node[step]
        return tuple(at)

    def _supply(self, at: Place) -> None:
        parent, key = self._parent(at), str(at[-1])
        known = _keys_at(at[:-1])
        strays = [
            name
            for name in parent
            if name not in known
            and not name.startswith(("x-", "$"))
            and nearest(name, known) == key
        ]
        if strays and at not in self._patched:
            self._report(wording.misspelt((*at[:-1], strays[0]), key))
            parent[key] = parent.pop(strays[0])
            self._spellings[at] = strays[0]
        else:
            self._report(wording.missing(at))
            parent[key] = deepcopy(_STAND_INS.get(key, _BLANK))
            self._patched.add(at)

    def _patch(self, at: Place, errors: list[ErrorDetails]) -> None:
        self._report(wording.wrong_value(at, errors))
        self._patched.add(at)
        parent, key = self._parent(at), at[-1]
        kinds = {error["type"] for error in errors}
        if kinds == {"model_type"}:
            parent[key] = {}
        elif kinds == {"list_type"} and isinstance(parent[key], str | dict):
            parent[key] = [parent[key]]
        elif isinstance(parent, list):
            parent[int(key)] = _BLANK
        else:
            del parent[key]

    def _parent(self, at: Place) -> Json:
        node: Json = self._data
        for step in at[:-1]:
            node = node[step]
        return node

    def _report(self, problem: Problem) -> None:
        prefixes = [problem.at[: length + 1] for length in range(len(problem.at))]
        if self._patched.isdisjoint(prefixes):
            as_written = tuple(self._spellings.get(prefix, prefix[-1]) for prefix in prefixes)
            self.problems.append(replace(problem, at=as_written))


def _is_index(step: str | int, node: Json) -> bool:
    return isinstance(step, int) and isinstance(node, list)


def _is_route(at: Place) -> bool:
    key = at[-2] if isinstance(at[-1], int) else at[-1]
    return key in _ROUTE_KEYS or (at[0] == "states" and len(at) == 2)


def _is_unknown_key(at: Place) -> bool:
    known = _keys_at(at[:-1])
    return bool(at and known) and at[-1] not in known


def _keys_at(at: Place) -> list[str]:
    """The keys of the model that belongs at a place, if one does."""
    kind: Any = FSMDefinition
    for step in at:
        if _is_part(kind):
            kind = kind.model_fields[step].annotation if step in kind.model_fields else None
        else:
            kind = get_args(kind)[-1] if get_origin(kind) in (list, dict) else None
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
    return list(kind.model_fields) if _is_part(kind) else []


def _is_part(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Part)
