"""Values from what a user said. The functions are pure, never raise, and give None over a guess."""

from __future__ import annotations

from datetime import datetime


def read_date(text: str, now: datetime) -> str | None:
    return None


def read_time(text: str, now: datetime) -> str | None:
    return None


def read_date_time(text: str, now: datetime) -> str | None:
    return None


def read_number(text: str) -> int | float | None:
    return None


def numbers_in(text: str) -> list[float]:
    return []


def read_email(text: str) -> str | None:
    return None
