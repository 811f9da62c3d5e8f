"""Cutting a long text into pieces. The planner and the executor both count them here.

How many there are depends on the length alone. Each piece has a core on an even grid, and uses
its spare room to start and end with a sentence, or else a word. So any piece can be made by itself
when it is needed, and a text is never copied whole.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

from fsm_llm.types import Json, LambdaError, Record, a_kind

MAX_SLACK = 512  # characters that a piece keeps spare, to reach the ends of its sentences

_STOP = r"""[.!?…؟।]["')\]”’»]{0,3}"""
_LAST_LINE, _LAST_WORD = re.compile(r"(?s).*\n"), re.compile(r"(?s).*\s")
_LAST_SENTENCE = re.compile(rf"(?s).*(?:{_STOP}\s|[。！？\n])")
SENTENCE_END = re.compile(rf"{_STOP}(?=\s)|[。！？\n]")
_WORD_END = re.compile(r"\s|.(?=\s)")
# For a piece's start and end, the best first: 0 is a sentence's, 1 a word's, 2 neither.
_PREFERRED = ((0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (2, 1), (2, 2))


@dataclass(frozen=True, slots=True)
class Cut:
    """With `overlap`, any stretch of up to a quarter of `size` is whole in some piece. Without,
    each character is in one piece, and a line of up to a quarter of `size` is never cut."""

    size: int
    overlap: bool = True
    power_of: int | None = None  # the count is rounded up to a power of this

    @property
    def shared(self) -> int:
        return self.size // 4 if self.overlap else 0

    @property
    def stride(self) -> int:
        """The most new text that a piece can bring."""
        quarter = self.size // 4
        return self.size - quarter - (min(quarter, MAX_SLACK) if self.overlap else 0)

    def count(self, length: int) -> int:
        if length <= self.size:
            return min(length, 1)
        count = -(-(length - self.shared) // self.stride)
        return self.power_of ** levels(count, self.power_of) if self.power_of else count


def levels(count: int, k: int) -> int:
    """How often `count` things must be split `k` ways until each stands alone."""
    depth = 0
    while k**depth < count:
        depth += 1
    return depth


@dataclass(frozen=True, slots=True, repr=False)
class Pieces(Sequence[Record]):
    """A list of records, each with a piece's `text`, its `start` and `end`, and whether it starts
    `midline`."""

    text: str
    cut: Cut
    total: int
    numbers: range

    @classmethod
    def of(cls, text: Json, cut: Cut) -> Pieces:
        if not isinstance(text, str):
            cure = "; decode it first" if isinstance(text, bytes) else ""
            raise LambdaError(f"the document must be text, not {a_kind(text)}{cure}")
        total = cut.count(len(text))
        return cls(text, cut, total, range(total))

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Pieces: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Pieces(self.text, self.cut, self.total, self.numbers[index])
        text, (start, end) = self.text, self._span(self.numbers[index])
        midline = start > 0 and text[start - 1] != "\n"
        return {"text": text[start:end], "start": start, "end": end, "midline": midline}

    def _span(self, number: int) -> tuple[int, int]:
        text, cut = self.text, self.cut
        if self.total == 1:
            return 0, len(text)
        spread = len(text) - cut.shared
        low, high = number * spread // self.total, (number + 1) * spread // self.total
        if not cut.overlap:
            room = max(0, min(cut.size // 4, spread // self.total - 1))
            return _seam(text, low, room), _seam(text, high, room)
        high += cut.shared
        room = min(cut.size - (high - low), 2 * MAX_SLACK)
        starts = [_back(text, low, room, _LAST_SENTENCE), _back(text, low, room, _LAST_WORD), low]
        ends = [_ahead(text, high, room, SENTENCE_END), _ahead(text, high, room, _WORD_END), high]
        pairs = ((starts[a], ends[b]) for a, b in _PREFERRED)
        return next((a, b) for a, b in pairs if min(a, b) >= 0 and b - a <= cut.size)

    def most_bytes(self) -> int:
        """No piece is longer than this in UTF-8."""
        text, size = self.text, self.cut.size
        if text.isascii():
            return min(size, len(text))
        step = max(size, 1024)  # windows overlap, so that each piece lies in one
        windows = (text[at : at + step + size] for at in range(0, len(text), step))
        extra = max(len(each.encode("utf-8", "surrogatepass")) - len(each) for each in windows)
        return min(4 * size, min(size, len(text)) + extra)


def _seam(text: str, at: int, room: int) -> int:
    if at >= len(text):
        return at
    found = (_back(text, at, room, kind) for kind in (_LAST_LINE, _LAST_SENTENCE, _LAST_WORD))
    return next((each for each in found if each >= 0), at)


def _back(text: str, at: int, room: int, last: re.Pattern[str]) -> int:
    """The nearest boundary within `room` before `at`, or -1."""
    match = last.match(text, max(0, at - room - 5), at)
    nearest = match.end() if match else 0
    return nearest if at - nearest <= room else -1


def _ahead(text: str, at: int, room: int, end: re.Pattern[str]) -> int:
    match = end.search(text, max(0, at - 1), at + room + 1)
    nearest = match.end() if match else len(text)
    return nearest if nearest - at <= room else -1
