"""Brings a phrase about a day or a time into plain English: few words, and numbers in digits.

dateparser translates the other languages. Its own parser is not used, because it guesses ("the
5th" is a day in May) and fills gaps from the system's clock and zone.
"""

from __future__ import annotations

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from fsm_llm.spoken.numerals import words_to_digits

# Not the names in `calendar`, which follow the locale.
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
# Each one more slows the first phrase that is not English, and may read a word differently.
LANGUAGES = re.findall(r"\w+", "es fr de it pt nl sv pl ru uk el tr ar fa he hi zh ja ko id vi th")
_WITH_NUMBER_WORDS = {"es", "fr", "de", "it", "pt", "nl"}

_SHORT = {name[:3]: name for name in (*WEEKDAYS, *MONTHS)} | {
    "tues": "tuesday",
    "weds": "wednesday",
    "thur": "thursday",
    "thurs": "thursday",
    "sept": "september",
    "tmrw": "tomorrow",
    "midday": "noon",
}
_ENGLISH = [
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m"),
    (r",|(?<=[a-z])\.", " "),
    (r"(?<=\d)(?:st|nd|rd)\b", "th"),
    (r"\b(?:at|in the) (?=morning|afternoon|evening|night)", ""),
    (r"\b(?:the|of|on|around|about|sharp|exactly|please|coming|upcoming)\b|^for\b", " "),
    (r"\s+", " "),
    (r"^ | $", ""),
    (r"\b(minute|hour|day|week|month|year|fortnight)s\b(?:'? time)?", r"\1"),
    (r"\bmins?\b", "minute"),
    (r"\bhalf an hour\b", "30 minute"),
    (r"\ban? (?=minute|hour|day|week|month|year|fortnight)", "1 "),
    (r"\b(?:1 )?fortnight\b", "2 week"),
    (r"\ba quarter\b", "quarter"),
    (r"(?<=quarter )till?\b", "to"),
    (r"\b(\d\d?) oh (\d)\b", r"\1 0\2"),
    (r"\b12 (noon|midnight)\b", r"\1"),
    (r"(?<!\d )\bday (after tomorrow|before yesterday)\b", r"1 day \1"),
    (r"\b(\d+ \w+) from now\b", r"in \1"),
    (r"^(?:right|just) now$", "now"),
    (r"\blater today\b", "today"),
    (r"\btonight\b", "today night"),
    (r"\blast night\b", "yesterday night"),
    (r"\bthis (morning|afternoon|evening)\b", r"today \1"),
]
# Everyday forms that dateparser lacks, or would lose a word of.
_FOREIGN = [
    (
        r"(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日号號일]",
        lambda m: _named_month(*m.groups()),
    ),
    (r"(\d\d?) ?[点點時时시](?: ?(\d\d?) ?[分분]?|(半| ?반))?", lambda m: _digital(*m.groups())),
    (r"晚上 ?((?:12|[1-4]):\d\d)", r" \1 night"),
    (r"(?:下午|午後|오후|晚上) ?(\d\d?:\d\d)", r" \1 pm"),
    (r"(?:上午|早上|午前|오전) ?(\d\d?:\d\d)", r" \1 am"),
    (r"\b(\d\d?)(?:[:.](\d\d))? ?uhr\b(?! \d)", lambda m: _digital(*m.groups())),
    (
        r"(?:^(?=1[3-9]|2[0-3]|\d\d?h\d)|(?<=à )|(?<=às ))(\d\d?) ?h(?:eures?)? ?(\d\d)?$",
        lambda m: f"{m[1]:0>2}:{m[2] or '00'}",
    ),
    (r"(?<=\d) (?:de la tarde|da tarde|du soir|de l'après-midi|di sera|abends|вечера)\b", " pm"),
    (r"(?<=\d) (?:de la mañana|da manhã|du matin|di mattina|morgens|утра)\b", " am"),
    (r"\bpasado mañana\b", "en 2 días"),
    (r"^(?:le|el|il|am|den|dia) (\d\d?)(?:er)?$", r"\1th"),
    (r"^(?:el|am|ce|este|il(?! y )) ", ""),
]
# Beside a weekday these add nothing: it is the coming one in any case.
_COMING = re.compile(
    r"\b(?:prochain|pr[oó]xim[oa]|que viene|prossim[oa]|nächste[nr]|kommende[nr]|aanstaande)\b"
)
# What dateparser writes for words that are vaguer than that.
_VAGUE = {
    form.format(unit): f"{which} {unit}"
    for unit in ("week", "month", "year")
    for form, which in (("in 1 {}", "next"), ("0 {} ago", "this"), ("1 {} ago", "last"))
}
_translating = threading.Lock()  # dateparser builds its tables as it goes


def plain(text: str) -> str:
    """An English phrase, or a translated one, in the words that `days` and `clock` read."""
    text = re.sub(r"\bo'? ?clock\b", "oclock", text)
    if re.search("[a-z]{3}", text):
        text = words_to_digits(text, "en")
    text = re.sub(r"[a-z]+", lambda word: _SHORT.get(word[0], word[0]), text)
    return _rewritten(text, _ENGLISH)


def translations(text: str) -> Iterator[str]:
    """The phrase in English, once for each language that knows all of its words."""
    text = " ".join(_rewritten(text, _FOREIGN).split())
    yield text
    bare, coming = _COMING.subn("", text)
    for locale in _locales():
        english = _translated(text, locale)
        if english is None and coming:
            english = _translated(bare, locale)
            english = english if english and _has_weekday(english) else None
        # "So" and "do" are short for days in German, and "man" and "tor" in Swedish.
        if english and not (_has_weekday(english) and re.fullmatch("[a-z]{1,4}", text)):
            yield english


def _translated(text: str, locale: Any) -> str | None:
    from dateparser.conf import settings  # type: ignore[import-untyped]

    try:
        with _translating:
            # Only if need be, for "quinta" is a day and "sept" a month.
            known = locale.is_applicable(text, settings=settings)
            if not known and locale.shortname in _WITH_NUMBER_WORDS:
                text = words_to_digits(text, locale.shortname)
            if not locale.is_applicable(text, settings=settings):
                return None
            english: str = locale.translate(text, settings=settings)
    except Exception:  # it promises nothing about odd text
        return None
    for exact, vague in _VAGUE.items():
        if any(_bare(each) in _bare(text) for each in locale.info["relative-type"].get(exact, ())):
            english = english.replace(exact, vague)
    if "second" in english:  # the unit, which would be taken for the day of a month
        return "now" if english == "0 second ago" else None
    return english


@cache
def _locales() -> list[Any]:
    from dateparser.languages.loader import LocaleDataLoader  # type: ignore[import-untyped]

    return list(LocaleDataLoader().get_locales(languages=LANGUAGES))


def _rewritten(text: str, rules: list[Any]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _has_weekday(text: str) -> bool:
    return any(name in text for name in WEEKDAYS)


def _bare(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _named_month(year: str | None, month: str, day: str) -> str:
    name = MONTHS[int(month) - 1] if 1 <= int(month) <= 12 else "?"
    return f" {name} {day} {year or ''} "


def _digital(hour: str, minute: str | None, half: str | None = None) -> str:
    return f"{hour}:{30 if half else int(minute or 0):02}"
