"""The pure steps between an agent's calls: its record so far as text, and its votes.

A step is a record of its `kind` and its `text`; a tool's use has more.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from fsm_llm.runtime.executor import Primitives
from fsm_llm.runtime.ops import text_within
from fsm_llm.runtime.template import Template, as_text
from fsm_llm.types import Json, LLMResponseError, Record

FAILED = "FAILED"
_ADMITS = re.compile(rf"\W*(?i:{FAILED})\b")
_NUMBER = re.compile(r"\W*?(-?\d[\d,]*(?:\.\d+)?)\W*")


def _text(source: str) -> Callable[..., str]:
    template = Template(source)

    def text(*values: Json) -> str:
        return template.render(dict(zip(template.names, values, strict=True)))

    def most(*sizes: float) -> float:
        by_name = dict(zip(template.names, sizes, strict=True))
        return 4 * len(template.fixed) + sum(by_name[hole.name] for hole in template.holes)

    return text_within(most, text)


def _digest(config: Record) -> Callable[[list[Record]], str]:
    """Steps as paragraphs. If they are too long, the longest give up the most."""
    limit, kinds, last = config["limit"], config["kinds"], config["last"]

    def digest(steps: list[Record]) -> str:
        lines = [_line(each) for each in steps if not kinds or each["kind"] in kinds][-last:]
        room, cap = limit - 2 * len(lines), limit
        for done, length in enumerate(sorted(map(len, lines))):
            if length > (share := room // (len(lines) - done)):
                cap = share
                break
            room -= length
        return "\n\n".join(each[: max(cap, 0)] for each in lines)[:limit] or "(nothing yet)"

    return text_within(lambda steps: 4 * limit, digest)


def _line(step: Record) -> str:
    if step["kind"] == "tool":
        return f"{step['tool']}({as_text(step['arguments'])}) gave: {step['text']}"
    return f"{step['kind'].replace('_', ' ').capitalize()}: {step['text']}"


def _has_worked(outcome: Record) -> bool:
    return bool(outcome["success"] and not _ADMITS.match(outcome["answer"]))


def _same(answer: str) -> str:
    """One spelling for answers that mean the same: "$1,200.00" and "1200", "Paris." and "paris"."""
    if number := _NUMBER.fullmatch(answer):
        digits = number[1].replace(",", "")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return " ".join(answer.casefold().split()).strip(".!\"'* ")


def _vote(answers: list[str]) -> str:
    """The commonest, and on a tie the earliest."""
    counts = Counter(map(_same, answers))
    return max(answers, key=lambda each: counts[_same(each)])


def _readable(attempts: list[Record]) -> list[Json]:
    values = [each["value"] for each in attempts if not each["error"]]
    faults = [each["error"].error for each in attempts if each["error"]]
    # A provider that is down is worth another try, and an answer that cannot be read is not.
    for error in faults:
        if not values or not isinstance(error, LLMResponseError):
            raise error
    return values


PRIMITIVES: Primitives = {
    "notes.text": _text,
    "notes.digest": _digest,
    "notes.worked": lambda _: _has_worked,
    "notes.last": lambda _: lambda steps: steps[-1]["text"],
    "notes.clip": lambda most: text_within(lambda _: 4 * most, lambda x: as_text(x)[:most]),
    "notes.vote": lambda _: _vote,
    "notes.readable": lambda _: _readable,
}
