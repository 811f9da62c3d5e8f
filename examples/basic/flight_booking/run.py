"""A form with a confirmation: the bundled flight bot, with a booking tool of your own.

Its definition is src/fsm_llm/apps/flights.yaml. Give several details at once, or change your mind
at the last moment: nothing is booked until you agree to exactly what was read back.
"""

import sys

from fsm_llm import Program, tool
from fsm_llm.apps import BUNDLED
from fsm_llm.cli import chat

bookings: list[str] = []


@tool
def book_flight(origin: str, destination: str, day: str, seats: int, name: str) -> str:
    """Book the seats, and return the booking reference."""
    bookings.append(f"{name}: {seats} from {origin} to {destination}, {day}")
    return f"PP{1000 + len(bookings)}"


if __name__ == "__main__":
    status = chat(Program.from_fsm(BUNDLED["flights"].path, tools=[book_flight]))
    print("Booked:", "; ".join(bookings) or "nothing")
    sys.exit(status)
