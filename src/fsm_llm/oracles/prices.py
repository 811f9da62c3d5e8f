"""List prices, from the table that LiteLLM ships. Reading the file spares its slow import."""

from __future__ import annotations

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def dollars(provider: str, name: str, tokens_in: int, tokens_out: int) -> float | None:
    if provider == "ollama":
        return 0.0
    price = _prices().get((provider, name))
    return None if price is None else tokens_in * price[0] + tokens_out * price[1]


@cache
def _prices() -> dict[tuple[str, str], tuple[float, float]]:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    try:
        file = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
        table = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    prices = {}
    for name, row in table.items():
        price = row.get("input_cost_per_token"), row.get("output_cost_per_token")
        if None not in price:
            # Rows say `vertex_ai-language-models` or `bedrock_converse` for a provider's parts.
            provider = row.get("litellm_provider", "").split("-")[0].removesuffix("_converse")
            prices[provider, name.removeprefix(f"{provider}/")] = price
    return prices
