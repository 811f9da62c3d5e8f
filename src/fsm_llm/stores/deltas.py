"""The difference between two JSON objects, so that a turn stores only what it changed.

A delta has up to three parts: `=` has the keys with new values, `-` those that are gone, and `~`
those changed in part: an object by a delta, a list by `[how many leave its front, new items]`.

State is never mutated, so what has not changed is the same object, and is not looked into.
"""

from __future__ import annotations

from operator import is_

from fsm_llm.types import Json, Record


def difference(old: Record, new: Record) -> Record:
    replaced, changed = {}, {}
    for key, value in new.items():
        if key not in old:
            replaced[key] = value
        elif (before := old[key]) is value:
            continue
        elif (kind := type(value)) is not type(before):
            replaced[key] = value
        elif kind is dict:
            if delta := difference(before, value):
                changed[key] = delta
        elif kind is list:
            if (shift := _shift(before, value)) != [0, []]:
                changed[key] = shift
        elif before != value:
            replaced[key] = value
    gone = [key for key in old if key not in new]
    # Prompts show keys in their order, so the order is part of the value.
    if [key for key in old if key in new] != list(new)[: len(old) - len(gone)]:
        return _reordered(old, new, replaced, changed, gone)
    return {sign: part for sign, part in (("=", replaced), ("~", changed), ("-", gone)) if part}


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
    dropped = next((i for i, item in enumerate(old) if item is new[0]), len(old)) if new else 0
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
