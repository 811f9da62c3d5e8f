"""A grammar for objects whose properties are all optional: any order, each once, on one line.

llama.cpp's own grammar keeps the schema's order, so a model that writes a later property first
can never go back for an earlier one. It also invites indentation, and every token is slow.
"""

from __future__ import annotations

import json
import re
from functools import lru_cache

from fsm_llm.types import Record

# llguidance tracks which properties are written in the bits of one number.
_MOST_PROPERTIES = 64
_PLAIN_KEYWORDS = {"type", "properties", "required", "additionalProperties", "title", "description"}
# References need the whole schema, and llguidance compiles no look-around or back reference.
_UNFIT = re.compile(r'"\$ref"|"pattern": "(?:[^"\\]|\\.)*?(\(\?<?[=!]|\\\\[1-9bB])')
_STYLE = {
    "lenient": True,
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
}


def any_order_grammar(schema: Record) -> str | None:
    """The llguidance grammar for `schema`, or None if it is not such an object."""
    return _grammar(json.dumps(schema))


@lru_cache(maxsize=512)
def _grammar(text: str) -> str | None:
    schema = json.loads(text)
    properties = schema.get("properties", {})
    if (
        not 0 < len(properties) <= _MOST_PROPERTIES
        or not all(isinstance(value, dict) for value in properties.values())
        or schema.keys() - _PLAIN_KEYWORDS
        or schema.get("required")
        or schema.get("additionalProperties")
        or _UNFIT.search(text)
    ):
        return None
    unwritten = (f"p{n} rest::set_bit({n}) %if bit_clear({n})" for n in range(len(properties)))
    rules = [
        "%llguidance {}",
        # SmolLM3 wants to open with a newline.
        r'start: "\n"? "{" first::0x0',
        'first::_ : "}" | member::_',
        "member::_ : " + "\n | ".join(unwritten),
        f'rest::_ : "}}"\n | comma member::_ %if not(is_ones([0:{len(properties)}]))',
        'comma: "," " "?',
    ]
    for n, (name, value) in enumerate(properties.items()):
        key = json.dumps(json.dumps(name, ensure_ascii=False) + ":", ensure_ascii=False)
        rules.append(f'p{n}: {key} " "? v{n}')
        rules.append(f"v{n}: %json {json.dumps(value | {'x-guidance': _STYLE})}")
    return "\n".join(rules) + "\n"
