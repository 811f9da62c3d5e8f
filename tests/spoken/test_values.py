import subprocess
import sys
from datetime import datetime, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsm_llm.runtime.schemas import violations
from fsm_llm.spoken import (
    numbers_in,
    read_date,
    read_date_time,
    read_email,
    read_number,
    read_time,
)

NOW = datetime(2026, 3, 11, 10, 15, tzinfo=timezone.utc)
NUMBERS = {
    25: "25|twenty-five|Twenty five.|vingt-cinq|veinticinco|fünfundzwanzig|٢٥|२५|２５|$25|25.0",
    2.5: "2.5|two and a half|two point five|2½|deux virgule cinq|٢٫٥",
    0.5: "half|a half|.5|½",
    0: "0|zero",
    -5: "-5|minus five|−5",
    6: "six|half a dozen",
    12: "a dozen|one dozen",
    24: "two dozen",
    105: "a hundred and five|one hundred five",
    600: "six hundred|sechshundert",
    1500: "1,500|1 500|1.5k|fifteen hundred|one thousand five hundred",
    1234.56: "1,234.56|1.234,56",
    500_000: "half a million|5,00,000",
    2_500_000: "2.5 million|two and a half million|two point five million|2.500.000",
}
NO_NUMBERS = (
    "|1,5|1.500|one two|two or three|2-3|a few|hundreds|dozens|third|second|3rd|four people|o|to"
    "|nan|inf|1e999|10²|1.2.3|03/04|7:30|nineteen ninety|2×3|half past|fifty cents|six cents|non"
)


@pytest.mark.parametrize(
    ("text", "number"),
    [(text, number) for number, texts in NUMBERS.items() for text in texts.split("|")]
    + [(text, None) for text in NO_NUMBERS.split("|")],
)
def test_a_whole_phrase_as_a_number(text, number):
    assert repr(read_number(text)) == repr(number)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Send $1,200.50 to twenty-five people, and 3 more", [1200.5, 25, 3]),
        ("two and a half kilos and a dozen eggs", [2.5, 12]),
        ("at seven o'clock, for 2-3 people at -4 degrees", [7, 2, 3, -4]),
        ("nous sommes quatre-vingt-dix", [90]),
        ("somos once", [11]),
        ("um, it is due at once", []),
        ("six hundred, or 2k", [600, 2000]),
        ("أريد ٣ تذاكر", [3]),
        ("1,5 or 1.500", [1.5, 1, 5, 1.5, 1500]),
        ("someone often has none", []),
        ("9" * 5000, []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_numbers_in_a_message(text, numbers):
    assert numbers_in(text) == numbers


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("al at x dot org", "al@x.org"),
        ("Al@X.ORG", "Al@x.org"),
        ("<al@x.org>.", "al@x.org"),
        ("al[at]x(dot)org", "al@x.org"),
        ("a l at x.org", "al@x.org"),
        ("dot at x dot org", "dot@x.org"),
        ("al dot b underscore c plus d at x dash y dot co dot uk", "al.b_c+d@x-y.co.uk"),
        ("ana arroba ejemplo punto es", "ana@ejemplo.es"),
        ("иван@пример.рф", "иван@пример.рф"),
        ("al smith at x dot org", None),
        ("it is al@x.org", None),
        ("Thanks. al@x.org", None),
        ("al@x.org. Thanks", None),
        ("al@x.org - thanks", None),
        ("al@x.org or bo@x.org", None),
        ("al at home", None),
        ("al..b@x.org", None),
        ("", None),
    ],
)
def test_emails(text, address):
    assert read_email(text) == address


WORDS = (
    "next last friday march the 5th 31 0 00 12 9999 in week ago at pm half past to : / - . , and a "
    "million dozen point twenty night 月 日 点 demain uhr h @ dot ½ ٢ \ud800 \x00"
)
PHRASES = st.builds(
    str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(WORDS.split(" ")), max_size=6)
)
FAULTS = {form: violations({"format": form}) for form in ("date", "time", "date-time", "email")}


@settings(deadline=None, max_examples=150)
@given(st.text(max_size=30) | PHRASES)
def test_any_text_gives_none_or_what_its_format_takes(text):
    values = read_date(text, NOW), read_time(text, NOW), read_date_time(text, NOW), read_email(text)
    for faults, value in zip(FAULTS.values(), values, strict=True):
        assert not list(faults(value))
    number = read_number(text)
    assert number is None or isinstance(number, int | float)
    assert all(abs(each) < float("inf") for each in numbers_in(text))


def test_a_long_text_is_no_value():
    padding = " " * 1000
    assert read_date(f"tomorrow{padding}", NOW) is None
    assert read_number(f"5{padding}") is None
    assert read_email(f"al@x.org{padding}") is None


def test_libraries_load_only_when_needed():
    script = """
import sys, datetime
from fsm_llm import spoken
libraries = {"dateparser", "email_validator", "text_to_num"}
assert spoken.numbers_in("1, 2") == [1, 2] and not libraries & set(sys.modules)
assert spoken.read_date("next Friday", datetime.datetime.fromisoformat("2026-03-11T10:00+00:00"))
assert libraries & set(sys.modules) == {"text_to_num"}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
