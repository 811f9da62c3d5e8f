"""List prices and windows, from the table that LiteLLM ships. It is not imported."""

from __future__ import annotations

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from fsm_llm.runtime.oracle import Price
from fsm_llm.types import Record

FREE = Price(0.0, 0.0)
_TIER = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")


class Listing(NamedTuple):
    price: Price | None = None
    window: int | None = None
    provider: str = ""


def dollars(provider: str, name: str, tokens_in: int, tokens_out: int) -> float | None:
    price = listing(provider, name).price
    return price.of(tokens_in, tokens_out) if price else None


def listing(provider: str, name: str) -> Listing:
    """For a name that is written without its provider, that is ""."""
    if provider == "ollama":
        return Listing(FREE)  # its window is whatever the server was started with
    return _table().get((provider, name), Listing())


@cache
def _table() -> dict[tuple[str, str], Listing]:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    try:
        file = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
        rows = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    table = {}
    for name, row in rows.items():
        # Rows say `vertex_ai-language-models` or `bedrock_converse` for a provider's parts.
        provider = row.get("litellm_provider", "").split("-")[0].removesuffix("_converse")
        window = row.get("max_input_tokens")
        window = window if isinstance(window, int) and window > 0 else None
        found = Listing(_price(row), window, provider)
        if found.price or (provider, name.removeprefix(f"{provider}/")) not in table:
            table[provider, name.removeprefix(f"{provider}/")] = table["", name] = found
    return table


def _price(row: Record) -> Price | None:
    rate_in, rate_out = row.get("input_cost_per_token"), row.get("output_cost_per_token")
    if rate_in is None or rate_out is None:
        return None
    if not (tier := next(filter(None, map(_TIER.fullmatch, row)), None)):
        return Price(rate_in, rate_out)
    dearer = Price(row[tier[0]], row.get(tier[0].replace("input", "output")) or rate_out)
    return Price(rate_in, rate_out, int(tier[1]) * 1000, dearer)
