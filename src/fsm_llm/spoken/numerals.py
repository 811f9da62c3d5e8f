"""Numbers, in the digits of any script or in words. text2num reads the words."""

from __future__ import annotations

import re
from decimal import Context, Decimal

from fsm_llm.spoken.text import phrase, tidy

MAX_MESSAGE = 10_000
_MOST_DIGITS = 30
_EXACT = Context(prec=100)  # not the thread's own, which an application may have changed

# Danish is left out: its "to", "en" and "tres" are everyday words of the others.
_LANGUAGES = ("en", "es", "fr", "de", "pt", "it", "nl")
# text2num reads these as numbers. The second kind are numbers, but not in an English sentence.
_NEVER = re.compile(r"\b(o|non|none|prime|ones|tens|hundreds|thousands|(?<!\w )[mb]illions)\b")
_FALSE_FRIENDS = re.compile(r"\b(once|due|um|cents?|elf|otto|sept|mil|dos|seconds?|tres)\b")
_ENGLISH = re.compile(r"\b(the|i|it|is|my|you|we|and|of|for|to|at|on|that|yes|please|just)\b")
_WORD = re.compile(r"\b[^\W\d]+")

_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9}
_SCALED = re.compile(rf"(\d|\bhalf(?: a)?) ?({'|'.join(_SCALES)})\b")
_FRACTIONS = {"½": ".5", "¼": ".25", "¾": ".75"}
# What text2num leaves as it is. "×" marks a factor.
_IDIOMS = [
    (r"\b(\d+) and (?:a|1) half\b", r"\1.5"),
    (r"\b(\d+) and (?:a|1) quarter\b", r"\1.25"),
    (r"\b(\d+) and 3 quarters\b", r"\1.75"),
    (r"\b(?:(?:a|1) )?half(?: a\b)?(?= ?×| dozen\b)|^(?:(?:a|1) )?half$", "0.5"),
    (r"(\d\.\d+) (1000+)\b", r"\1×\2"),
    (r"(?<=\d) dozen\b", "×12"),
    (r"\b(?:a )?dozen\b", "12"),
    (r"\ba (?=1\d\d)", ""),
    (r"\b(?:minus|negative|moins|menos|meno) (?=\d)", "-"),
]
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w.,-])-)?(?P<numeral>(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*)"
    r"(?:×(?P<factor>\d{1,10}))?"
)
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])(?<!\d[ '])[1-9]\d{0,2}(?:[ ']\d{3})+(?![ ']?\d)")
_POINT_DECIMAL = re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?")
_COMMA_DECIMAL = re.compile(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?")


def read_number(text: str) -> int | float | None:
    """The number that the whole text is, with or without a currency sign."""
    text = phrase(text).strip("$€£¥₹ ").removeprefix("+")
    if "×" in text or text == "six cents":  # 600 in French
        return None
    if not (found := _NUMBER.fullmatch(_in_digits(text))):
        return None
    readings = _readings(found)
    if len(readings) != 1:
        return None
    return int(readings[0]) if readings[0] == int(readings[0]) else float(readings[0])


def numbers_in(text: str) -> list[float]:
    """Every number in a message, in order. One that can be read in two ways gives both."""
    if not isinstance(text, str):
        return []
    text = tidy(text[:MAX_MESSAGE]).lower().replace("×", " x ")
    if _ENGLISH.search(text):
        text = _FALSE_FRIENDS.sub("~", text)
    return [
        float(each) for found in _NUMBER.finditer(_in_digits(text)) for each in _readings(found)
    ]


def words_to_digits(text: str, language: str) -> str:
    from text_to_num import alpha2digit  # type: ignore[import-untyped]

    digits: str = alpha2digit(text, language, 0)
    # It writes "deux virgule cinq" with a comma, which alone would be ambiguous.
    return digits if re.search(r"\d,\d", text) else re.sub(r"(?<=\d),(?=\d)", ".", digits)


def _in_digits(text: str) -> str:
    text = _SPACED_THOUSANDS.sub(lambda groups: re.sub("[ ']", "", groups[0]), text)
    text = re.sub(r"(?:(?<=\d) )?([½¼¾])", lambda part: _FRACTIONS[part[1]], text)
    text = _SCALED.sub(lambda scaled: f"{scaled[1]}×{_SCALES[scaled[2]]}", text)
    if re.search("[a-z]", text):
        text = _NEVER.sub("~", text)
        # The message is in the language that makes numbers of the most letters.
        versions = (words_to_digits(text, language) for language in _LANGUAGES)
        text = min(versions, key=lambda version: sum(map(len, _WORD.findall(version))))
        for pattern, digits in _IDIOMS:
            text = re.sub(pattern, digits, text)
    return text


def _readings(found: re.Match[str]) -> list[Decimal]:
    numeral = found["numeral"]
    if len(numeral) > _MOST_DIGITS:
        return []
    as_english, as_european = numeral.replace(",", ""), numeral.replace(".", "").replace(",", ".")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", numeral):
        readings = [as_english, as_european]  # few would end a fraction in 0, as in 1.500
    elif _POINT_DECIMAL.fullmatch(numeral):
        readings = [as_english]
    elif _COMMA_DECIMAL.fullmatch(numeral):
        # 1,5 may be a list of two.
        readings = [as_european, *(() if "." in numeral else numeral.split(","))]
    else:
        readings = re.split("[.,]", numeral.lstrip("."))  # a date, a version or a list
    factor = int(found["factor"] or 1) * (-1 if found["minus"] else 1)
    return [_EXACT.multiply(Decimal(reading), factor) for reading in readings]
