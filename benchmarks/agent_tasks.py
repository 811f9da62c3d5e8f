"""Made-up tasks whose answers code can check, and the tools that they need.

The prompts were worked out on the `dev` tasks. The `test` tasks have other tools and other data.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

from fsm_llm.stdlib.reasoning import calculate

DONE: list[str] = []  # what the tools have done to the world


class Task(NamedTuple):
    text: str
    wanted: str  # a pattern, for the answer or for what was done


def _found(table: dict[str, Any], key: str) -> Any:
    if (value := table.get(key.strip().lower())) is None:
        raise LookupError(f"{key!r} is unknown; there are: {', '.join(table)}")
    return value


def find_book(title: str) -> dict[str, Any]:
    """Look a book up in the library's catalogue."""
    books = {
        "salt roads": {"author": "Ines Varga", "pages": 412, "shelf": "C7"},
        "the tin owl": {"author": "Piet Okafor", "pages": 188, "shelf": "A2"},
        "low tide": {"author": "Ines Varga", "pages": 265, "shelf": "F4"},
    }
    return dict(_found(books, title))


def find_author(name: str) -> dict[str, Any]:
    """Give an author's year of birth and home town."""
    authors = {
        "ines varga": {"born": 1961, "town": "Szeged"},
        "piet okafor": {"born": 1984, "town": "Ghent"},
    }
    return dict(_found(authors, name))


def reserve_book(title: str, member: str) -> str:
    """Reserve a book for a member."""
    DONE.append(f"reserved {title} for {member}")
    return "It is reserved."


def get_order(order_id: str) -> dict[str, Any]:
    """Give an order's customer, product, quantity, status and date."""
    keys = ("customer", "product", "quantity", "status", "date")
    orders = {
        "a-101": ("Mara Lind", "kettle", 3, "shipped", "2026-03-02"),
        "a-102": ("Tom Reyes", "lamp", 7, "pending", "2026-03-19"),
        "a-103": ("Mara Lind", "rug", 2, "delivered", "2026-01-11"),
    }
    return dict(zip(keys, _found(orders, order_id), strict=True))


def get_product(name: str) -> dict[str, Any]:
    """Give a product's price in euros, and how many are in stock."""
    products = {"kettle": (34, 58), "lamp": (19, 0), "rug": (126, 9), "chair": (87, 23)}
    return dict(zip(("price", "stock"), _found(products, name), strict=True))


def get_customer(name: str) -> dict[str, Any]:
    """Give a customer's city and email address."""
    people = {"mara lind": ("Tartu", "mara@example.com"), "tom reyes": ("Cork", "tr@example.org")}
    return dict(zip(("city", "email"), _found(people, name), strict=True))


def get_weather(city: str) -> str:
    """Give the weather in a city now."""
    return str(_found({"tartu": "-4 C, snow", "cork": "11 C, rain", "nice": "17 C, sun"}, city))


def days_between(start: date, end: date) -> int:
    """Count the days from one date to another."""
    return (end - start).days


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    DONE.append(f"cancelled {order_id}")
    return "It is cancelled."


def send_email(to: str, subject: str) -> str:
    """Send an email to an address."""
    DONE.append(f"mailed {to}: {subject}")
    return "It is sent."


TOOLS: dict[str, list[Callable[..., Any]]] = {
    "dev": [find_book, find_author, reserve_book, calculate],
    "test": [
        *(get_order, get_product, get_customer, get_weather),
        *(days_between, cancel_order, send_email, calculate),
    ],
}
TASKS = {
    "dev": [
        Task("On which shelf is Low Tide?", "F4"),
        Task("What is 3817 times 46?", "175,?582"),
        Task("In which town was the author of The Tin Owl born?", "Ghent"),
        Task("How many pages do Salt Roads and Low Tide have together?", "677"),
        Task("Reserve Salt Roads for Ana Kim.", "reserved Salt Roads for Ana Kim"),
        Task("Who is older, Ines Varga or Piet Okafor? Give that one's year of birth.", "1961"),
        Task("In which year was the author of Salt Roads born?", "1961"),
        Task("What is the capital of Italy?", "Rome"),
        Task("If I read 47 pages a day, how many days does The Tin Owl take?", r"\b4\b"),
        Task("If Low Tide has over 200 pages, reserve it for Bo.", "reserved Low Tide for Bo"),
    ],
    "test": [
        Task("What is the status of order A-102?", "pending"),
        Task("How many chairs are in stock?", r"\b23\b"),
        Task("What is the weather in Nice?", r"\b17\b"),
        Task("What is Tom Reyes's email address?", r"tr@example\.org"),
        Task("What is 7291 divided by 23?", r"\b317\b"),
        Task("How many days are there from 2026-02-10 to 2026-07-04?", r"\b144\b"),
        Task("Cancel order A-102.", "cancelled A-102"),
        Task("Email kim@example.net with the subject Lunch.", r"mailed kim@example\.net: Lunch"),
        Task("Which planet is the largest?", "Jupiter"),
        Task("What do a rug and a chair cost together?", r"\b213\b"),
        Task("How many degrees warmer is it in Nice than in Cork?", r"\b6\b"),
        Task("What do 14 kettles cost?", r"\b476\b"),
        Task("In which city does the customer of order A-101 live?", "Tartu"),
        Task("What is the weather where Tom Reyes lives?", "rain"),
        Task("What is the price of one of the product in order A-103?", r"\b126\b"),
        Task("What is the total value of order A-102?", r"\b133\b"),
        Task("How many days after order A-103 was order A-101 placed?", r"\b50\b"),
        Task("Email Mara Lind with the subject Thanks.", r"mailed mara@example\.com: Thanks"),
        Task("What is the weather where the customer of order A-103 lives?", "snow"),
        Task("If the product in order A-102 is out of stock, cancel it.", "cancelled A-102"),
    ],
}
