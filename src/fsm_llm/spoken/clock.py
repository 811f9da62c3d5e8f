"""The time of day that a phrase names. The phrase is in the plain English of `wording.plain`."""

from __future__ import annotations

import re
from datetime import time

_HOUR, _DAY = 3600, 24 * 3600
# The hours that each word may stand beside.
PARTS_OF_DAY = {
    "morning": range(1, 12),
    "afternoon": range(12, 20),
    "evening": range(15, 24),
    "night": [*range(18, 24), *range(6)],
}
_HALVES = {"am": range(12), "pm": range(12, 24)}
_NAMED = {"noon": 12, "midnight": 0}

_DIGITAL = re.compile(
    r"(?P<hour>\d\d?)(?:(?P<mark>[:. ])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
    r"(?P<sharp> oclock)?"
)
# "5 to 7" may be a range, so a small number needs its "minutes".
_AROUND = re.compile(
    r"(?P<by>quarter|half(?= past)|2[05]|[1-5]?\d(?= past| minute))(?: minute)? "
    r"(?P<way>past|after|to|before) (?P<hour>\d\d?|noon|midnight)(?: oclock)?"
)


def times_of(text: str, part: str | None) -> list[time]:
    """What the text may mean in that part of the day: "at 7" has two meanings, and "soon" none."""
    marked = text.startswith("at ") or part is not None
    text, half = text.removeprefix("at "), None
    if found := re.fullmatch(r"(.+) ([ap]m)|([ap]m) (.+)", text):
        text, half = found[1] or found[4], found[2] or found[3]
    seconds = _seconds(text, half, qualified=bool(half or part), marked=marked)
    for hours in _HALVES.get(half or ""), PARTS_OF_DAY.get(part or ""):
        seconds = [each for each in seconds if hours is None or each // _HOUR in hours]
    return [time(each // _HOUR, each // 60 % 60, each % 60) for each in seconds]


def _seconds(text: str, half: str | None, *, qualified: bool, marked: bool) -> list[int]:
    if text in _NAMED:
        return [_NAMED[text] * _HOUR]
    if found := _AROUND.fullmatch(text):
        minutes = {"quarter": 15, "half": 30}.get(found["by"]) or int(found["by"])
        shift = 60 * (minutes if found["way"] in ("past", "after") else -minutes)
        if found["hour"] in _NAMED:
            return [(_NAMED[found["hour"]] * _HOUR + shift) % _DAY]
        if half and shift < 0 and found["hour"] == "12":
            return []  # the "pm" may belong to twelve, or to the time before it
        return _on_either_clock(int(found["hour"]), shift)
    found = _DIGITAL.fullmatch(text)
    if not found or not (marked or half or found["sharp"] or found["mark"] == ":"):
        return []
    hour, shift = int(found["hour"]), int(found["minute"] or 0) * 60 + int(found["second"] or 0)
    padded = found["mark"] == ":" and len(found["hour"]) == 2
    if padded and not qualified and hour < 24:
        return [hour * _HOUR + shift]
    return _on_either_clock(hour, shift)


def _on_either_clock(hour: int, shift: int) -> list[int]:
    hours = [hour, hour + 12] if 1 <= hour <= 12 else [hour] if hour < 24 else []
    return [(each * _HOUR + shift) % _DAY for each in hours]
