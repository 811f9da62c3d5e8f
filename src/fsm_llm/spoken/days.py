"""The day that a phrase names. The phrase is in the plain English of `wording.plain`."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

from fsm_llm.spoken.wording import MONTHS, WEEKDAYS

_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:th|\.)?"
_YEAR = r"(?: (?P<year>\d{4}|this year|next year))?"
_SPAN = r"(?P<count>\d{1,4}) (?P<unit>day|week|month|year)"
_NEAR = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WEEKS = {"last": -1, "this": 0, "next": 1}


def day_of(text: str, today: date) -> date | None:
    """None for what is not exactly one day."""
    try:
        return (
            _relative(text, today)
            or _weekday(text, today)
            or _calendar(text, today)
            or _numeric(text, today)
            or _with_weekday(text, today)
        )
    except (ValueError, OverflowError):
        return None


def _relative(text: str, today: date) -> date | None:
    if text in _NEAR:
        return today + timedelta(_NEAR[text])
    if found := re.fullmatch(rf"in {_SPAN}", text):
        return _shifted(today, int(found["count"]), found["unit"])
    if found := re.fullmatch(rf"{_SPAN} ago", text):
        return _shifted(today, -int(found["count"]), found["unit"])
    if found := re.fullmatch(rf"{_SPAN} (?P<way>from |after |before )?(?P<start>\D.*)", text):
        # "A week on Tuesday" has lost its "on", but "3 days tomorrow" is a length of stay.
        start = day_of(found["start"], today) if found["way"] or found["unit"] == "week" else None
        count = int(found["count"]) * (-1 if found["way"] == "before " else 1)
        return start and _shifted(start, count, found["unit"])
    return None


def _shifted(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = _month_after(day, count * (12 if unit == "year" else 1))
    return date(year, month, min(day.day, monthrange(year, month)[1]))


def _month_after(day: date, months: int) -> tuple[int, int]:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return year, month + 1


def _weekday(text: str, today: date) -> date | None:
    if not (found := re.search(_WEEKDAY, text)):
        return None
    offset = WEEKDAYS.index(found[0]) - today.weekday()
    coming = offset % 7 or 7
    match text.replace(found[0], "_").split():
        case ["_"] | ["next", "_"] | ["_", "next"]:
            days = coming
        case ["this", "_"]:
            days = offset % 7
        case ["last", "_"]:
            days = offset % 7 - 7
        case ["_", "week"] if offset:  # said on a Tuesday, "Tuesday week" has two meanings
            days = coming + 7
        case ["_", "after", "next"]:
            days = coming + 7
        case ["_", which, "week"] | [which, "week", "_"] if which in _WEEKS:
            days = offset + 7 * _WEEKS[which]
        case _:
            return None
    return today + timedelta(days)


def _calendar(text: str, today: date) -> date | None:
    if found := re.fullmatch(r"(\d\d?)th", text):
        months = (_month_after(today, ahead) for ahead in range(3))
        return _first(((*month, int(found[1])) for month in months), today)
    which = r"(?P<which>last|this|next) month"
    if found := re.fullmatch(f"{_DAY} {which}", text) or re.fullmatch(f"{which} {_DAY}", text):
        return date(*_month_after(today, _WEEKS[found["which"]]), int(found["day"]))
    orders = f"{_DAY} {_MONTH}{_YEAR}", f"{_MONTH} {_DAY}{_YEAR}"
    for order in *orders, rf"(?P<year>\d{{4}}) {_MONTH} {_DAY}":
        if found := re.fullmatch(order, text):
            return _dated(found["year"], MONTHS.index(found["month"]) + 1, int(found["day"]), today)
    return None


def _numeric(text: str, today: date) -> date | None:
    if found := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", text):
        return date(int(found[1]), int(found[3]), int(found[4]))
    # Without a year, 7.30 is a time and 3-15 a range.
    found = re.fullmatch(r"(\d\d?)([-/.])(\d\d?)(?:\2(\d{4}))?", text)
    if not found or not (found[4] or found[2] == "/"):
        return None
    low, high = sorted((int(found[1]), int(found[3])))
    return _dated(found[4], low, high, today) if high > 12 or low == high else None


def _with_weekday(text: str, today: date) -> date | None:
    """As in "Friday the 13th". If the two disagree, there is no telling which was meant."""
    lead = rf"(?:this |next )?{_WEEKDAY} (?P<rest>.+)"
    found = re.fullmatch(lead, text) or re.fullmatch(rf"(?P<rest>.+) {_WEEKDAY}", text)
    if not found or re.search(_WEEKDAY, found["rest"]):
        return None
    day = day_of(found["rest"], today)
    return day if day and WEEKDAYS[day.weekday()] == found["weekday"] else None


def _dated(year: str | None, month: int, day: int, today: date) -> date | None:
    if year is None:
        return _first([(today.year, month, day), (today.year + 1, month, day)], today)
    return date(int(year) if year.isdigit() else today.year + (year == "next year"), month, day)


def _first(candidates: Iterable[tuple[int, int, int]], today: date) -> date | None:
    """The first that exists and is not past."""
    for candidate in candidates:
        with suppress(ValueError):
            if (day := date(*candidate)) >= today:
                return day
    return None
