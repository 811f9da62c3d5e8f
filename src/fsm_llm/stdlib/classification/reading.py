"""From a leaf's value to a result. These are pure, so a run that is taken up may repeat them."""

from __future__ import annotations

import math

from fsm_llm.runtime.template import as_text
from fsm_llm.stdlib.classification.confidence import measured
from fsm_llm.tools import Tool
from fsm_llm.types import ClassificationResponseError, Json, Record


def _read_intent(answer: Record, labels: list[str], fallback: str) -> Record:
    said = answer["value"]
    (score,) = _scores([said], answer["logprobs"], labels, fallback)
    return score | {"reasoning": as_text(said.get("reasoning"))}


def _read_intents(answer: Record, labels: list[str], fallback: str, most: int) -> Record:
    said = answer["value"]
    items = said.get("intents", [said])
    if not isinstance(items, list):
        raise ClassificationResponseError("the model's `intents` is not a list")
    scores = _scores(items, answer["logprobs"], labels, fallback) or [_unsure(fallback)]
    ranked: dict[str, Record] = {}
    for score in sorted(scores, key=lambda score: -score["confidence"]):
        first = ranked.setdefault(score["intent"], score)
        first["entities"] = score["entities"] | first["entities"]
    return {"intents": list(ranked.values())[:most], "reasoning": as_text(said.get("reasoning"))}


def _scores(
    items: list[Json], tokens: list[Record] | None, labels: list[str], fallback: str
) -> list[Record]:
    items = [item if isinstance(item, dict) else {"intent": item} for item in items]
    chosen = [_label(item.get("intent"), labels) for item in items]
    chances = measured(tokens or [], [label for label in chosen if label], labels)
    scores = []
    for item, label in zip(items, chosen, strict=True):
        score = _unsure(fallback)
        if label:
            score |= {"intent": label, "out_of_scope": label == fallback}
            score["entities"] = _entities(item.get("entities"))
            if label in chances:
                score |= {"confidence": chances[label], "confidence_source": "logprobs"}
            elif (stated := _stated(item.get("confidence"))) is not None:
                score |= {"confidence": stated, "confidence_source": "self_reported"}
        scores.append(score)
    return scores


def _unsure(fallback: str) -> Record:
    return {
        "intent": fallback,
        "confidence": 0.0,
        "confidence_source": "none",
        "entities": {},
        "out_of_scope": True,
    }


def _label(said: Json, labels: list[str]) -> str | None:
    """None for a name that the model made up."""
    if not isinstance(said, str):
        raise ClassificationResponseError("the model's answer names no intent")
    return next((label for label in labels if label.casefold() == said.strip().casefold()), None)


def _stated(value: Json) -> float | None:
    try:
        number = float(as_text(value).removesuffix("%"))
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    is_percent = as_text(value).endswith("%") or 10 < number <= 100
    return min(1.0, max(0.0, number / 100 if is_percent else number))


def _entities(said: Json) -> dict[str, str | None]:
    pairs = said.items() if isinstance(said, dict) else ()
    return {str(name): None if value is None else as_text(value) for name, value in pairs}


read_intent = Tool(_read_intent, name="read_intent", idempotent=True)
read_intents = Tool(_read_intents, name="read_intents", idempotent=True)
# A term that is loaded from JSON has only their names: pass these as its `tools`.
READERS = (read_intent, read_intents)
