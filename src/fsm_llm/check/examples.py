"""JSON for the values that the solver has chosen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain, islice

from fsm_llm.check.logic.formulas import Formula, Node, Substitution, number_of, variables
from fsm_llm.check.logic.values import (
    ABSENT,
    BOOL,
    LIST,
    NOTHING,
    NUMBER,
    NUMERAL,
    OBJECT,
    TEXTS,
    Value,
    identical,
)
from fsm_llm.check.model.graph import Drawn
from fsm_llm.check.model.memory import View
from fsm_llm.check.model.subject import Subject
from fsm_llm.check.samples import fits, items, sample
from fsm_llm.runtime.logic_values import ABSENT as NOT_FOUND
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json, Record

_CANDIDATES = 200
_EXTREMES = ("0", "zzzz", "1900-01-01", "2999-12-31", "00:00:00", "23:59:00")  # for text in order


class Examples:
    """`needs` has what the path asks of its inputs. Any other may be what reads best."""

    def __init__(self, subject: Subject, needs: Iterable[Formula]) -> None:
        self._subject, self._words = subject, subject.words
        self._needed = {each for need in needs for each in variables(need)}
        self._texts: dict[Formula, str] = {}  # by a word that no rule names

    def of(self, name: str, drawn: Drawn, own: Substitution, solved: Substitution) -> Json:
        def known(value: Value) -> Value:
            kind, *others = (solved(own(part)) for part in value[1:])
            return Value(frozenset({int(number_of(kind))}), kind, *others)

        def inputs(value: Value) -> set[Node]:
            return {each for part in value[1:] for each in variables(own(part))}

        def is_needed(view: View) -> bool:
            # A part is there only if what holds it is, so its own inputs alone count.
            outer = (x for v, x in drawn.views.items() if _is_within(view, v))
            ours = inputs(drawn.views[view]).difference(*map(inputs, (drawn.value, *outer)))
            return not self._needed.isdisjoint(ours)

        needed = list(filter(is_needed, drawn.views))
        views = {
            view: known(x)
            for view, x in drawn.views.items()
            if view in needed or any(_is_within(each, view) for each in needed)
        }
        paths = {view.subject: x for view, x in views.items() if view.role == "path"}
        key = next(iter(drawn.views)).roots[0] if drawn.views else name
        first = self._built(key, known(drawn.value), drawn.schema, paths)
        rules = {
            v: x for v, x in views.items() if v.role in ("rule", "guard") and len(v.roots) == 1
        }
        candidates = chain([first], self._others(first, drawn.schema, rules))
        fitting = (x for x in islice(candidates, _CANDIDATES) if self._agrees(x, rules))
        return next((x for x in fitting if fits(x, drawn.schema)), first) if rules else first

    def _built(self, path: str, value: Value, schema: Record, paths: Mapping[str, Value]) -> Json:
        if value.kind in NOTHING:
            return None
        if value.kind in (LIST, OBJECT):
            return self._collection(path, value, schema, paths)
        if value.kind in (BOOL, NUMBER):
            return bool(value.number) if value.kind == BOOL else _as_number(value.number)
        if (named := self._named(value)) is not None:
            return named
        if value.kind == NUMERAL:
            text = as_text(_as_number(value.number))
            padded = (text.zfill(width) for width in range(20))
            return next((each for each in padded if fits(each, schema)), text)
        if not fits(self._texts.get(value.word), {"type": "string", **schema}):
            taken = [*self._texts.values(), *chain(*self._words.spellings.values())]
            self._texts[value.word] = as_text(sample({**schema, "type": "string"}, taken))
        return self._texts[value.word]

    def _named(self, value: Value) -> str | None:
        """If it is a text that the flow names."""
        spellings = self._words.spellings.get(int(number_of(value.word)))
        if value.kind not in TEXTS or not spellings:
            return None
        if not identical(value._replace(case=0), self._words.constant(spellings[0])):
            return None
        return dict(enumerate(spellings)).get(int(number_of(value.case)), spellings[0].swapcase())

    def _collection(
        self, path: str, value: Value, schema: Record, paths: Mapping[str, Value]
    ) -> Json:
        if not value.number:
            return [] if value.kind == LIST else {}
        own = {p: x for p, x in paths.items() if p.rpartition(".")[0] == path}
        parts = {
            each.rpartition(".")[2]: self._built(each, x, self._subject.schema_at(each), paths)
            for each, x in own.items()
            if x.kind != ABSENT
        }
        if value.kind == OBJECT:
            usual = sample({**schema, "type": "object"}) or {}
            kept = {key: x for key, x in usual.items() if f"{path}.{key}" not in own}
            return {**kept, **parts} or ({} if path == "_event.data" else {"other": True})
        indexed = {int(key): x for key, x in parts.items() if key.isdecimal()}
        made = items(schema, max(schema.get("minItems", 1), 1, *(n + 1 for n in indexed)))
        return [indexed.get(n, each) for n, each in enumerate(made)]

    def _others(self, first: Json, schema: Record, rules: Mapping[View, Value]) -> Iterator[Json]:
        """Guesses, for rules that formulas cannot follow, from the constants in those."""
        constants = list(dict.fromkeys(x for view in rules for x in _constants(view.subject)))
        texts = [each for each in constants if isinstance(each, str)]
        texts += filter(None, map(self._named, rules.values()))
        if isinstance(first, list):
            yield from ([each] for each in constants)
            yield from (texts, [*first, *texts])
            yield from (items(schema, count) for count in range(2, 12))
        elif isinstance(first, str):
            yield from (*texts, " ".join(texts), *_EXTREMES)
            yield from (joined for x in texts for joined in (first + x, x + first))
            yield from (x + first[len(x) :] for x in texts)
            yield from (first[: -len(x)] + x for x in texts)
            yield from (part for x in texts for part in x.split())

    def _agrees(self, candidate: Json, rules: Mapping[View, Value]) -> bool:
        return all(self._is_like(v.really({v.roots[0]: candidate}), x) for v, x in rules.items())

    def _is_like(self, real: Json, wanted: Value) -> bool:
        if real is NOT_FOUND or wanted.kind == ABSENT:
            return (real is NOT_FOUND) == (wanted.kind == ABSENT)
        if (named := self._named(wanted)) is not None:
            return bool(real == named)
        if wanted.kind == NUMBER or not isinstance(real, str):
            found = self._words.constant(real)
            return found.is_true == wanted.is_true and found.number == wanted.number
        return bool(real) == wanted.is_true


def _is_within(inner: View, outer: View) -> bool:
    return inner.role == outer.role == "path" and bool(
        inner.subject.startswith(f"{outer.subject}.")
    )


def _as_number(number: Formula) -> int | float:
    return float(number) if isinstance(number, Fraction) else int(number_of(number))


def _constants(rule: Json) -> Iterator[Json]:
    if isinstance(rule, dict):
        yield from () if "var" in rule else _constants(list(rule.values()))
    elif isinstance(rule, list):
        for each in rule:
            yield from _constants(each)
    elif rule is not None:
        yield rule
