"""Files to text, however an editor or a shell saved them."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path

from fsm_llm.formats.document import MAX_BYTES, position_of, unreadable
from fsm_llm.types import DefinitionNotFoundError, Problem, nearest

# The UTF-32 mark starts with the UTF-16 one, so it is tried first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Without a mark, a wide encoding shows in the zero bytes of a first character that is Latin.
_ZERO_PATTERNS = {
    rb"[^\0]\0\0\0": "utf-32-le",
    rb"\0\0\0[^\0]": "utf-32-be",
    rb"[^\0]\0": "utf-16-le",
    rb"\0[^\0]": "utf-16-be",
}
_SAVE_AS_UTF8 = "save it as UTF-8"


def encoding_of(start: bytes) -> str:
    """The Unicode encoding of a text that starts with these bytes; four are enough."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    for pattern, encoding in _ZERO_PATTERNS.items():
        if re.match(pattern, start):
            return encoding
    return "utf-8"


def read_text(name: str, limit: int = MAX_BYTES) -> str:
    """The file's text, without a byte order mark and with Unix line ends."""
    return _tidied(_decode(_read_bytes(name, limit)))


def as_text(data: bytes) -> str:
    return _tidied(_decode(data))


def _tidied(text: str) -> str:
    # Old Windows tools end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(name: str, limit: int) -> bytes:
    with opened(name) as file:
        size = os.fstat(file.fileno()).st_size  # nought for a pipe
        data = b"" if size > limit else file.read((size or limit) + 1)
    if max(size, len(data)) > limit:
        raise unreadable(f"the file is larger than {limit // 1_000_000:,} MB")
    return data


@contextmanager
def opened(name: str) -> Iterator[BufferedReader]:
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        raise unreadable("this is a folder", "name a file in it")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "rb"))
        except (OSError, ValueError) as error:
            if isinstance(error, PermissionError) or os.path.exists(path):
                reason = getattr(error, "strerror", None) or error
                raise unreadable(f"the file cannot be read: {reason}") from error
            problem = Problem((), "no such file", _likely_meant(path))
            raise DefinitionNotFoundError([problem]) from error
        yield file


def _likely_meant(name: str) -> str:
    if name.lstrip().startswith("{") or "\n" in name:
        return "a text is taken as a path, so parse it and pass the dict"
    path = Path(name)
    try:
        close = nearest(path.name, os.listdir(path.parent), cutoff=0.75)
    except (OSError, ValueError):
        return ""
    return f"did you mean {str(path.parent / close)!r}?" if close else ""


def _decode(data: bytes) -> str:
    encoding = encoding_of(data)
    text = data.decode(encoding, errors="replace")
    if "\0" in text or data.startswith((b"%PDF", b"{\\rtf")):
        raise unreadable("the file is not plain text", "save it as text, in UTF-8")
    try:
        return data.decode(encoding) if "\ufffd" in text else text
    except UnicodeDecodeError as error:
        if encoding == "utf-8" and _is_windows_1252(data, text):
            return data.decode("cp1252")
        before = data[: error.start].decode(encoding)
        message = f"the file is not valid {encoding.upper()}"
        raise unreadable(message, _SAVE_AS_UTF8, position_of(before, len(before))) from error


def _is_windows_1252(data: bytes, as_utf8: str) -> bool:
    """Nearly any bytes decode as Windows-1252, so rule out those that would be misread."""
    has_unassigned_bytes = re.search(rb"[\x81\x8d\x8f\x90\x9d]", data)
    has_words_in_another_script = re.search(rb"[\xc0-\xff]{5}|[\x80-\xff]{6}", data)
    is_damaged_utf8 = len(re.findall("[^\0-\x7f\ufffd]", as_utf8)) >= as_utf8.count("\ufffd")
    return not (
        has_unassigned_bytes
        or has_words_in_another_script
        or is_damaged_utf8
        or data.startswith(codecs.BOM_UTF8)
    )
