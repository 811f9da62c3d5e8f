"""The flags that limit what a run spends, and say what a model costs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated

import typer

from fsm_llm.types import ConfigurationError, Record, suggest

if TYPE_CHECKING:
    from fsm_llm.host.budget import Budget

BudgetOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LIMITS",
        help="Such as calls=500,dollars=2. Also tokens, seconds, and per=step for each turn.",
    ),
]
PriceOption = Annotated[
    str | None,
    typer.Option(metavar="IN,OUT", help="Dollars a million tokens, in place of the list price."),
]
WindowOption = Annotated[
    int | None, typer.Option(min=1, metavar="TOKENS", help="The model's window, if not the listed.")
]
ConcurrencyOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Calls under way at once. By default 32.")
]
RateOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The most requests in a minute.")
]
_KINDS = {"calls": int, "tokens": int, "dollars": float, "seconds": float, "per": str}


def limits_in(
    budgets: list[str] | None,
    price: str | None,
    context_window: int | None = None,
    concurrency: int | None = None,
    per_minute: int | None = None,
) -> Record:
    """As settings for `bind`. None is unset."""
    return {
        "budget": [_budget(each) for each in budgets] if budgets else None,
        "price": None if price is None else _price(price),
        "context_window": context_window,
        "concurrency": concurrency,
        "per_minute": per_minute,
    }


def _budget(text: str) -> Budget:
    from fsm_llm.host.budget import Budget

    limits: Record = {}
    for part in re.split(r"[,\s]+(?=[a-zA-Z])", text.strip()):
        name, equals, value = (each.strip() for each in part.partition("="))
        if name not in _KINDS or not equals:
            cure = suggest(name, _KINDS) if equals else "write it as calls=500 or dollars=2"
            raise typer.BadParameter(f"{part!r} is no limit; {cure}", param_hint="--budget")
        try:
            limits[name] = _KINDS[name](value.removeprefix("$"))
        except ValueError:
            cure = f"{name} takes a plain number, such as 2000, not {value!r}"
            raise typer.BadParameter(cure, param_hint="--budget") from None
    try:
        return Budget(**limits)
    except ConfigurationError as error:
        raise typer.BadParameter(str(error), param_hint="--budget") from None


def _price(text: str) -> tuple[float, float]:
    try:
        read, written = (float(each.strip().removeprefix("$")) for each in text.split(","))
    except ValueError:
        raise typer.BadParameter(
            "give two numbers, as in 0.15,0.60", param_hint="--price"
        ) from None
    return read, written
