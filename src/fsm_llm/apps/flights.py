"""The tool of the flight bot. The airline is make-believe: a booking is a line in a dict."""

from __future__ import annotations

import secrets

from fsm_llm.tools import tool

BOOKINGS: dict[str, dict[str, object]] = {}


@tool
def book_flight(origin: str, destination: str, day: str, seats: int, name: str) -> str:
    """Book the seats, and return the booking reference."""
    reference = "".join(secrets.choice("ABCDEFGHJKLMNPQRSTUVWXYZ23456789") for _ in range(6))
    BOOKINGS[reference] = {
        "from": origin,
        "to": destination,
        "day": day,
        "seats": seats,
        "name": name,
    }
    return reference
