"""The difference between two JSON objects, so that a turn stores only what it changed.

A delta has up to three parts: `=` has the keys with new values, `-` those that are gone, and `~`
those changed in part: an object by a delta, a list by `[how many leave its front, new items]`.

State is never mutated, so what has not changed is the same object, and is not looked into.
"""

from __future__ import annotations

from itertools import compress, filterfalse, repeat
from operator import is_, is_not

from fsm_llm.types import Json, Record

_ABSENT: Json = object()


def difference(old: Record, new: Record) -> Record:
    replaced, changed = {}, {}
    for key in compress(new, map(is_not, new.values(), map(old.get, new, repeat(_ABSENT)))):
        before: Json = old.get(key, _ABSENT)
        value = new[key]
        if (kind := type(value)) is not type(before):
            replaced[key] = value
        elif kind is dict:
            if (before or value) and (delta := difference(before, value)):
                changed[key] = delta
        elif kind is list:
            if (before or value) and (shift := _shift(before, value)) != [0, []]:
                changed[key] = shift
        elif before != value:
            replaced[key] = value
    delta = {"=": replaced} if replaced else {}
    if changed:
        delta["~"] = changed
    # Prompts show keys in their order, so the order is part of the value.
    if list(old) != (keys := list(new)):
        if gone := list(filterfalse(new.__contains__, old)):
            delta["-"] = gone
        if list(filter(new.__contains__, old)) != keys[: len(old) - len(gone)]:
            return _reordered(old, new, replaced, changed, gone)
    return delta


def _reordered(old: Record, new: Record, replaced: Record, changed: Json, gone: Json) -> Record:
    """Keys that have left their order are removed, and added again at the end."""
    remaining, keys = iter(old), list(new)
    stay = next(i for i, key in enumerate(keys) if key not in remaining)
    moved = {key: new[key] for key in keys[stay:]}
    return {
        "=": {key: value for key, value in replaced.items() if key not in moved} | moved,
        "~": {key: value for key, value in changed.items() if key not in moved},
        "-": [*gone, *(key for key in moved if key in old)],
    }


def _shift(old: list[Json], new: list[Json]) -> Json:
    dropped = [*map(is_, old, repeat(new[0])), True].index(True) if new else len(old)
    kept = len(old) - dropped
    if kept <= len(new) and all(map(is_, old[dropped:], new)):
        return [dropped, new[kept:]]
    return [len(old), new]


def patched(old: Record, delta: Record) -> Record:
    gone = set(delta.get("-", ()))
    new = {key: value for key, value in old.items() if key not in gone}
    for key, change in delta.get("~", {}).items():
        is_list = isinstance(change, list)
        new[key] = old[key][change[0] :] + change[1] if is_list else patched(old[key], change)
    new.update(delta.get("=", {}))
    return new
