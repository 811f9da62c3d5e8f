"""How likely the model found the labels that it wrote, from the logprobs of its tokens.

At each token of a label, the weight on tokens that lead to that label is set against the weight
on those that lead to another, and the shares are multiplied. So labels may begin alike, as
`bill_due` and `bill_balance` do. A token that leads to no label counts for neither side. The
weight that the provider does not list might be a rival's, and counts against.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Sequence

from fsm_llm.types import Record

_LABEL = re.compile(r'"intent"\s*:\s*"([^"\\]*)"')
_NEXT_ITEM = re.compile(r"\}\s*(,)\s*\{")


def measured(
    tokens: list[Record], chosen: Sequence[str], labels: Sequence[str]
) -> dict[str, float]:
    """The probability of each chosen label that can be found in the tokens.

    Chosen labels are no rivals of each other: which of them comes first says nothing of either.
    """
    text = "".join(token["token"] for token in tokens)
    rivals = [label for label in labels if label not in chosen]
    found: dict[str, float] = {}
    after = text.rfind("</think>") + 1  # a thought may hold drafts of the answer
    for match in _LABEL.finditer(text, after):
        if match[1] in chosen and match[1] not in found:
            chance = math.prod(_shares(tokens, text, match.span(1), chosen, rivals))
            if found and (comma := _NEXT_ITEM.search(text, after, match.start())):
                chance *= _going_on(tokens, comma.start(1))
            found[match[1]], after = chance, match.end()
    return found


def _shares(
    tokens: list[Record],
    text: str,
    span: tuple[int, int],
    chosen: Collection[str],
    rivals: Collection[str],
) -> Iterator[float]:
    start, end = span
    for at, token in _covering(tokens, start, end + 1):  # the quote tells `pay` from `pay_bill`
        # A token may begin before the label does, with its opening quote.
        opening, written = text[at:start], text[start:at]
        if not _leads_to(written, rivals):
            return
        weights = _weights(token)
        ours, theirs = 0.0, max(0.0, 1 - sum(weights.values()))
        for spelling, weight in weights.items():
            if spelling.startswith(opening) and (more := spelling[len(opening) :]):
                if _leads_to(written + more, chosen):
                    ours += weight
                elif _leads_to(written + more, rivals):
                    theirs += weight
        yield ours / (ours + theirs) if ours else 0.0


def _going_on(tokens: list[Record], comma: int) -> float:
    """A later intent is only as likely as it was that the list would not end before it."""
    _, token = next(_covering(tokens, comma, comma + 1))
    ending = sum(weight for spelling, weight in _weights(token).items() if "]" in spelling)
    return max(0.0, 1 - ending)


def _covering(tokens: list[Record], start: int, end: int) -> Iterator[tuple[int, Record]]:
    at = 0
    for token in tokens:
        if at < end and start < at + len(token["token"]):
            yield at, token
        at += len(token["token"])


def _weights(token: Record) -> dict[str, float]:
    logprobs = {**(token.get("top") or {}), token["token"]: token["logprob"]}
    return {spelling: math.exp(min(0.0, logprob)) for spelling, logprob in logprobs.items()}


def _leads_to(written: str, labels: Collection[str]) -> bool:
    return any(f'{label}"'.startswith(written[: len(label) + 1]) for label in labels)
