"""One spelling for the many ways to type the same phrase."""

from __future__ import annotations

import re
import unicodedata

MAX_PHRASE = 200

# Not NFKC, which would make 102 of "10²".
_PLAIN = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {
    ord(mark): plain for mark, plain in zip("٫٬،’−–‑。", ".,,'---.", strict=True)
}
# Marks of writing direction, and halves of characters, which no library takes.
_UNSEEN = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


def tidy(text: str) -> str:
    """With ASCII digits and punctuation, and single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text)).translate(_PLAIN)
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return " ".join(text.split())


def phrase(text: str) -> str:
    """Tidy, in lower case and without its closing mark; empty if too long to be one value."""
    if not isinstance(text, str) or len(text) > MAX_PHRASE:
        return ""
    return tidy(text).lower().rstrip(".,!? ")
