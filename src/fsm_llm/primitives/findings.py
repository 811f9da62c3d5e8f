"""The pure steps of reading a long text: what each piece has given, and what they come to.

A finding is a record of `text`, its `sources`, and whether the piece `supports` it. Each part of
the text has a list of them.
"""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from fsm_llm.runtime.executor import Primitives
from fsm_llm.runtime.ops import ReduceOp, text_within
from fsm_llm.runtime.pieces import SENTENCE_END
from fsm_llm.runtime.values import Source, Sourced
from fsm_llm.types import Record

log = logging.getLogger("fsm_llm")

NOT_FOUND, LEAD = "NOT_FOUND", "LEAD:"
Findings = list[Record]

_NOTHING = re.compile(r"NOT\\?_FOUND|^\W*(?i:not[ _]found|none|n/a)\W*$")
_WORD = re.compile(r"\w+")
_LABEL = re.compile(r"^\W*(\d+)\W+?[ \t]*(\S.*)$", re.MULTILINE)


def is_found(answer: str) -> bool:
    """A model may explain itself around the word."""
    return bool(answer.strip()) and not _NOTHING.search(answer)


def _taken(question: str) -> Callable[..., Findings]:
    asked = set(_WORD.findall(question.casefold()))

    def take(answer: str, piece: Record, notes: str = "") -> Findings:
        if not is_found(answer) or (notes and f"- {_bare(answer)}\n" in notes):
            return []
        news = set(_WORD.findall(_bare(answer).casefold())) - asked
        text = piece["text"].casefold()
        supports = 2 * sum(word in text for word in news) > len(news)
        return [{"text": answer, "sources": [[piece["start"], piece["end"]]], "supports": supports}]

    return take


def _bare(answer: str) -> str:
    return answer.removeprefix(LEAD).strip()


def _rank(finding: Record) -> tuple[bool, bool, int]:
    return not finding["text"].startswith(LEAD), finding["supports"], len(finding["text"])


def _best(findings: Iterable[Record]) -> Findings:
    """The longest answer, the earliest on a tie; but first one in the words of its piece."""
    distinct = _distinct(findings)
    return [max(distinct, key=_rank)] if distinct else []


def _distinct(findings: Iterable[Record]) -> Findings:
    """Pieces overlap, so one fact may be found twice."""
    found: dict[str, Record] = {}
    for each in findings:
        if known := found.get(text := each["text"]):
            sources = known["sources"] + each["sources"]
            each = {**each, "sources": sources, "supports": known["supports"] or each["supports"]}
        found[text] = each
    return list(found.values())


def _combined(config: Record) -> Callable[[list[Findings], Record], Findings]:
    keep = _best if config["keep"] == "best" else list

    def combine(parts: list[Findings], inputs: Record) -> Findings:
        findings = list(chain.from_iterable(parts))
        if len(findings) < 2:
            return findings
        if not isinstance(op := inputs.get(config["op"]), ReduceOp):
            return keep(findings)
        text = op.fold([each["text"] for each in findings])
        used = [each for each in findings if each["text"] in str(text)] or findings
        sources = [source for each in used for source in each["sources"]]
        return [{"text": str(text), "sources": sources, "supports": True}]

    return combine


def _sourced(text: str, findings: Iterable[Record]) -> Sourced:
    value = Sourced(text)
    value.sources = tuple(sorted({Source(*at) for each in findings for at in each["sources"]}))
    return value


def _answer(findings: Findings) -> Sourced:
    return _sourced(
        "\n- ".join(each["text"] for each in _distinct(findings)) or NOT_FOUND, findings
    )


def _are_rivals(left: Findings, right: Findings) -> bool:
    return bool(left and right and left[0]["text"] != right[0]["text"])


def _shown(limit: int) -> Callable[[Findings], str]:
    return text_within(lambda findings: 4 * limit, lambda findings: findings[0]["text"][:limit])


def _notes(limit: int) -> Callable[..., str]:
    """What earlier sweeps have found, a line each, as far as there is room."""

    def notes(*hops: Findings) -> str:
        ranked = sorted(_distinct(chain(*hops)), key=lambda each: not each["supports"])
        lines = "".join(f"- {_bare(each['text'])}\n" for each in ranked)
        return lines[:limit] or "(nothing yet)\n"

    return text_within(lambda *hops: 4 * limit, notes)


def _concluded(*hops: Findings) -> Sourced:
    """The best of the last sweep that found anything new, with the sources of the way there."""
    steps = [each for hop in hops for each in _best(hop)]
    last = max(reversed(steps), key=lambda each: _rank(each)[:2], default=None)
    return _sourced(_bare(last["text"]) if last else NOT_FOUND, steps)


def _is_settled(hop: Findings) -> bool:
    return any(not each["text"].startswith(LEAD) for each in hop)


# Counting


def _units(text: str, is_midline: bool, unit: str) -> Iterator[tuple[int, int]]:
    """Where a piece's lines or sentences are."""
    by_line = unit == "line" or (unit == "auto" and "\n" in text.strip())
    ends = [m.end() for m in (re.finditer("\n", text) if by_line else SENTENCE_END.finditer(text))]
    spans = list(pairwise([0, *ends, len(text)]))
    # A line that was too long for its piece has been judged by its beginning.
    for start, end in spans[by_line and is_midline :]:
        if _WORD.search(part := text[start:end]):
            yield start + len(part) - len(part.lstrip()), start + len(part.rstrip())


def _numbered(unit: str) -> Callable[[str, bool], str]:
    def numbered(text: str, is_midline: bool) -> str:
        texts = (" ".join(text[a:b].split()) for a, b in _units(text, is_midline, unit))
        return "\n".join(f"{number}. {each}" for number, each in enumerate(texts, 1)) or "(none)"

    # At worst, each line is one letter.
    return text_within(lambda text, _: 6 + text * (len(f"{text:.0f}") + 4) // 2, numbered)


def _labelled(config: Record) -> Callable[[str, Record], Findings]:
    """A finding for each unit that counts, with its label as the text."""
    labels = {label.casefold(): label for label in config["labels"]}

    def label_in(said: str) -> str | None:
        """It stands after the line, or alone."""
        for part in (said.rpartition("=>")[2], said.split()[-1]):
            if (word := part.strip(" \t\r.,*'\"`()[]").casefold()) in labels or not labels:
                return str(labels.get(word, word))
        return None

    def labelled(answer: str, piece: Record) -> Findings:
        units, at = [*_units(piece["text"], piece["midline"], config["unit"])], piece["start"]
        given = {int(n[:9]): label_in(said) for n, said in _LABEL.findall(answer)}
        if not given and len(units) == 1:
            given = {1: label_in(answer)}
        missed = sum(not given.get(number) for number in range(1, len(units) + 1))
        if missed and is_found(answer):
            log.warning("%d of the lines from character %d on got no label", missed, at)
        return [
            {"text": label, "sources": [[at + start, at + end]], "supports": True}
            for number, (start, end) in enumerate(units, 1)
            if (label := given.get(number)) and label != config["blank"]
        ]

    return labelled


def _tallied(config: Record) -> Callable[[Findings], Sourced]:
    """`wanted` is "count", "most", "least", "compare" or "table"; `of` has the labels concerned."""
    wanted, concerned = config["wanted"], config["of"]

    def tally(findings: Findings) -> Sourced:
        counts = Counter(dict.fromkeys(concerned, 0))
        counts.update(each["text"] for each in findings if not concerned or each["text"] in counts)
        used = list(counts)
        if wanted == "count":
            text = str(counts.total())
        elif wanted == "compare":
            first, second = (counts[label] for label in concerned)
            more = "more common than" if first > second else "less common than"
            text = "same frequency as" if first == second else more
        elif wanted == "table" or not counts:
            text = "\n".join(f"{label}: {n}" for label, n in counts.most_common()) or NOT_FOUND
        else:
            used = [text := (max if wanted == "most" else min)(counts, key=counts.__getitem__)]
        return _sourced(text, (each for each in findings if each["text"] in used))

    return tally


PRIMITIVES: Primitives = {
    "findings.take": _taken,
    "findings.combine": _combined,
    "findings.answer": lambda _: _answer,
    "findings.rivals": lambda _: _are_rivals,
    "findings.show": _shown,
    "findings.best": lambda _: lambda *parts: _best(chain(*parts)),
    "findings.notes": _notes,
    "findings.conclude": lambda _: _concluded,
    "findings.settled": lambda _: _is_settled,
    "findings.number": _numbered,
    "findings.label": _labelled,
    "findings.tally": _tallied,
}
