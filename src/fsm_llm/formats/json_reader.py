"""Strict JSON, with the likely cure for each way in which people break it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from fsm_llm.formats.document import (
    MAX_DEPTH,
    MAX_VALUES,
    TOO_DEEP,
    TOO_MANY,
    Document,
    Marks,
    Position,
    position_of,
    repeated_key,
    unreadable,
)
from fsm_llm.types import DefinitionError, Json, Place, Problem, Record

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{},:\n]|[^\s\[\]{},:"]+')

# What the text holds where the parser stopped, and the cure.
_CURES = {
    r"//|/\*|#": "JSON has no comments: remove it, use a '$comment' key, or write YAML",
    r"```": "remove the Markdown fence",
    r"'": 'use double quotes (") in place of single ones',
    r"[“”„‘’«»]": 'use straight double quotes (") in place of curly ones',
    r"(?:True|TRUE)\b": "write true, in lower case",
    r"(?:False|FALSE)\b": "write false, in lower case",
    r"(?:None|NULL|Null|undefined)\b": "write null",
    r"[^\S \t\n]|[\u200b-\u200f\ufeff]": "remove the invisible character here, or type a space",
    r"<<<<<<<|=======|>>>>>>>": "resolve the merge conflict",
    r"\Z": "the file ends early: close every { and [",
}
# How the parser's own message starts, and the cure.
_CURES_BY_MESSAGE = {
    "Expecting ','": 'add the comma, or write a quote inside a text as \\"',
    "Expecting ':'": "put a colon between the key and its value",
    "Expecting property": "put the key in double quotes",
    "Expecting value": "put text in double quotes",
    "Extra data": "a file holds one object: look for a } too many, or a second definition",
}
_CURES_INSIDE_TEXT = {
    "Invalid control": "close the quote, or write a line break as \\n and a tab as \\t",
    "Invalid \\": "write a backslash twice, as in \\\\d",
    "Unterminated": "close the quote",
}


def read_json(text: str) -> Document:
    has_repeats = False

    def record(pairs: list[tuple[str, Json]]) -> Record:
        nonlocal has_repeats
        result = dict(pairs)
        has_repeats |= len(result) < len(pairs)
        return result

    try:
        data = json.loads(text, object_pairs_hook=record, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise _broken(text, error) from error
    except RecursionError as error:
        *_, (_, position) = _walk(text)
        raise unreadable(TOO_DEEP, position=position) from error
    return Document(data, _repeats(text) if has_repeats else [], lambda: dict(_walk(text)))


def _integer(digits: str) -> int | float:
    # Python refuses to parse a very long integer. As a float it is infinite, and refused in place.
    return int(digits) if len(digits) < 1000 else float(digits)


def _walk(text: str) -> Iterator[tuple[Place, Position]]:
    """Where the root, each key and each list item of valid JSON starts, up to the limits."""
    steps: list[str | int] = []
    line, line_start, previous, count = 1, 0, "", 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line, line_start = line + 1, match.end()
            continue
        if token in ("}", "]"):
            steps.pop()
        elif previous in ("", "{", "[", ","):
            if steps:
                steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else json.loads(token)
            yield tuple(steps), (line, match.start() - line_start + 1)
            count += 1
            if len(steps) > MAX_DEPTH or count > MAX_VALUES:
                return
        if token in ("{", "["):
            steps.append("" if token == "{" else -1)
        previous = token


def _repeats(text: str) -> list[Problem]:
    problems = []
    keys_by_depth: list[Marks] = []
    for count, (at, position) in enumerate(_walk(text)):
        if count == MAX_VALUES or len(at) > MAX_DEPTH:
            raise unreadable(TOO_MANY if count == MAX_VALUES else TOO_DEEP, position=position)
        keys_by_depth[len(at) + 1 :] = []
        if len(keys_by_depth) == len(at):
            keys_by_depth.append({})
        if (first := keys_by_depth[-1].setdefault(at, position)) != position:
            problems.append(repeated_key(at, first, position))
    return problems


def _broken(text: str, error: json.JSONDecodeError) -> DefinitionError:
    offset, hint = _diagnose(text, error)
    if hint == "remove the comma":
        reason = "nothing follows this comma"
    else:
        reason = re.sub(r"( starting)? at$", "", error.msg[0].lower() + error.msg[1:])
    return unreadable(f"not valid JSON: {reason}", hint, position_of(text, offset))


def _diagnose(text: str, error: json.JSONDecodeError) -> tuple[int, str]:
    for start, cure in _CURES_INSIDE_TEXT.items():
        if error.msg.startswith(start):
            return error.pos, cure
    before, rest = text[: error.pos].rstrip(), text[error.pos :]
    # Python 3.13 points at a trailing comma, and earlier versions at the bracket after it.
    if re.match(r",\s*[\]}]", rest):
        return error.pos, "remove the comma"
    if before.endswith(",") and rest.startswith(("]", "}", ",")):
        return len(before) - 1, "remove the comma"
    for pattern, cure in _CURES.items():
        if re.match(pattern, rest):
            return error.pos, cure
    if not before:
        return error.pos, "JSON starts with {; if this is YAML, name the file .yaml"
    if error.msg.startswith("Expecting ','") and rest.startswith(("]", "}")):
        return error.pos, "this bracket does not match the one that is open"
    if re.search(r"[:,\[]\s*-?0\Z", before[-200:]) and rest[:1].isdigit():
        return error.pos, "drop the leading zero, or put the number in quotes"
    if error.msg.startswith("Expecting value") and rest.startswith(("]", "}", ",")):
        return error.pos, "give the value, or null"
    cures = (cure for start, cure in _CURES_BY_MESSAGE.items() if error.msg.startswith(start))
    return error.pos, next(cures, "")
