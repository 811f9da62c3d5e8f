"""Email addresses, typed or dictated."""

from __future__ import annotations

import re

from fsm_llm.spoken.text import tidy

_LONGEST = 400  # an address has 254 characters at most, and a dictated one is wordier
_NAMES = {
    "@": "at arroba arobase chiocciola apenstaartje собака",
    ".": "dot period point punto ponto punkt punt точка",
    "-": "dash hyphen minus tiret guion guión bindestrich дефис",
    "_": "underscore unterstrich",
    "+": "plus",
}
_MARKS = {name: mark for mark, names in _NAMES.items() for name in names.split()}
_BRACKETED = re.compile(r"[(\[](at|dot)[)\]]", re.IGNORECASE)
_SPELT = re.compile(r"(?<![^\s@.])\w(?: \w)+(?![^\s@.])")


def read_email(text: str) -> str | None:
    """The address that the whole text is, with its domain in lower case."""
    if not isinstance(text, str) or len(text) > _LONGEST:
        return None
    text = _BRACKETED.sub(r" \1 ", tidy(text)).rstrip(".,!? ").strip('<>" ')
    words = text.removeprefix("mailto:").split()
    # No address starts or ends with a mark, so Dot may be at x dot org.
    words[1:-1] = [_MARKS.get(word.lower(), word) for word in words[1:-1]]
    address = " ".join(words)
    if not re.search(r"\S@\S", address):  # beside a typed address, a mark is only punctuation
        address = re.sub(r" ?@ ?| [._+-] ", lambda mark: mark[0].strip(), address)
    address = _SPELT.sub(lambda letters: letters[0].replace(" ", ""), address)
    if "@" not in address or " " in address:
        return None

    from email_validator import validate_email

    try:
        # The check of deliverability would ask the DNS.
        return validate_email(address, check_deliverability=False).normalized
    except ValueError:
        return None
