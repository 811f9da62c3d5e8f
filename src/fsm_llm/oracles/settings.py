"""The options of `connect`, checked."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from fsm_llm.runtime.oracle import Price
from fsm_llm.types import ConfigurationError, Record

# Option: the kinds of number it takes, its least value, and both in words.
_RANGES: dict[str, tuple[tuple[type, ...], float, str]] = {
    "temperature": ((int, float), 0, "a number, 0 or more"),
    "max_tokens": ((int,), 1, "a whole number, 1 or more"),
    "timeout": ((int, float), 0.001, "a number of seconds above 0"),
    "retries": ((int,), 0, "a whole number, 0 or more"),
    "context_window": ((int,), 1, "a whole number of tokens, 1 or more"),
}
# LiteLLM's and the SDK's names for the same things. Passed on, they would retry unseen.
_ALIASES = {"num_retries": "retries", "max_retries": "retries"}
_PER_CALL = ("messages", "response_format", "stream")


@dataclass(frozen=True, slots=True)
class Settings:
    temperature: float = 0.5
    max_tokens: int = 1000
    timeout: float = 120
    retries: int = 3
    # These two stand in for what the list of models says.
    context_window: int | None = None
    price: Price | None = None
    # Whether tools are offered as such, or in a JSON Schema. None leaves it to the route.
    native_tools: bool | None = None
    # Whatever else was given, for the provider.
    extra: Record = field(default_factory=dict)

    @classmethod
    def read(cls, options: Record, **defaults: Any) -> Settings:
        given = {_ALIASES.get(name, name): v for name, v in options.items() if v is not None}
        for name in _PER_CALL:
            if name in given:
                raise ConfigurationError(f"{name!r} is set by each call, and cannot be an option")
        known = {name: given.pop(name) for name in _RANGES if name in given}
        for name, value in known.items():
            kinds, least, words = _RANGES[name]
            if isinstance(value, bool) or not (
                isinstance(value, kinds) and least <= known[name] < math.inf
            ):
                raise ConfigurationError(f"{name} must be {words}, not {value!r}")
        if "native_tools" in given:
            known["native_tools"] = bool(given.pop("native_tools"))
        if "price" in given:
            known["price"] = _price(given.pop("price"))
        return cls(**defaults | known, extra=given)


def _price(given: object) -> Price:
    match given:
        case [int() | float() as read, int() | float() as written] if (
            0 <= read < math.inf and 0 <= written < math.inf
        ):
            return Price(read / 1e6, written / 1e6)
    raise ConfigurationError(
        f"price must be two numbers, the dollars for a million tokens in and out, not {given!r}"
    )
