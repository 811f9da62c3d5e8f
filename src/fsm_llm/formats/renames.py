"""A migration's map, as a JSON or YAML file: `{"states": {old: new}, "fields": {old: new}}`."""

from __future__ import annotations

from collections.abc import Iterator

from fsm_llm.formats.load import read_document
from fsm_llm.types import DefinitionError, Json, Problem, suggest

_PARTS = ("states", "fields")
_SHAPE = "it needs 'states' or 'fields', each from old name to new"


def read_renames(path: str) -> tuple[dict[str, str], dict[str, str | None]]:
    """The states, and the fields, of which one that maps to null is to be dropped."""
    try:
        document = read_document(path, _SHAPE)
    except DefinitionError as error:
        raise DefinitionError(error.problems, path) from None
    if problems := document.locate([*document.problems, *_faults(document.data)]):
        raise DefinitionError(problems, path)
    data: Json = document.data
    return data.get("states") or {}, data.get("fields") or {}


def _faults(data: Json) -> Iterator[Problem]:
    if not isinstance(data, dict):
        yield Problem((), "a map is an object", _SHAPE)
        return
    for part, names in data.items():
        if part not in _PARTS:
            if not part.startswith(("x-", "$")):
                yield Problem((part,), f"unknown key {part!r}", suggest(part, _PARTS))
        elif not isinstance(names, dict | None):
            yield Problem((part,), "this must be an object", "map each old name to its new one")
        else:
            for old, new in (names or {}).items():
                if not (new and isinstance(new, str)) and (new, part) != (None, "fields"):
                    yield Problem((part, old), "this must be the new name", "write it as text")
