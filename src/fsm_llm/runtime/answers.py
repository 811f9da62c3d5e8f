"""Reading what a model wrote: thoughts are dropped, and the final JSON is found."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fsm_llm.runtime.schemas import conform
from fsm_llm.runtime.template import as_text
from fsm_llm.runtime.terms import Leaf
from fsm_llm.runtime.values import plain
from fsm_llm.types import EmptyAnswerError, Json, LLMResponseError, RefusalError

_TAGS = ("think", "thinking", "thought", "reasoning")
_OPEN = re.compile(f"<({'|'.join(_TAGS)})>")
# Some chat templates open the thought themselves, so the answer holds only its end.
_STRAY_CLOSE = "</think>"
_START = re.compile(r"[{\[]")
_MAX_FALSE_STARTS = 200
MAX_CALLS = 128  # of tools, in one answer; any more are dropped
_decoder = json.JSONDecoder(strict=False)


def reader(leaf: Leaf, leaf_id: str) -> Callable[[Json], Json]:
    """The function that turns a model's answer into the value of this leaf."""
    read = _value_reader(leaf, leaf_id)

    def with_logprobs(answer: Json) -> Json:
        if isinstance(answer, dict) and answer.keys() == {"text", "logprobs"}:
            return {"value": read(answer["text"]), "logprobs": answer["logprobs"]}
        return {"value": read(answer), "logprobs": None}

    return with_logprobs if leaf.logprobs else read


def _value_reader(leaf: Leaf, leaf_id: str) -> Callable[[Json], Json]:
    schema = leaf.json_schema
    if leaf.tools:
        return partial(_read_calls, leaf_id)
    if schema is None:
        return lambda answer: read_text(as_text(answer), leaf_id)
    fit = None if leaf.lenient else conform(schema)
    kind = {"object": dict, "array": list}.get(str(schema.get("type", "object")), object)

    def read(answer: Json) -> Json:
        if answer is None or isinstance(answer, str):
            answer = read_json(answer or "", kind, leaf_id)
        if fit:
            return fit(answer, leaf_id)
        if not isinstance(answer, dict):
            raise LLMResponseError(f"{leaf_id}: the answer is not a JSON object")
        return answer

    return read


def _read_calls(leaf_id: str, answer: Json) -> Json:
    """Arguments that are no JSON stay text, so that the model can be told of them."""
    if not (isinstance(answer, dict) and answer.keys() <= {"text", "calls"}):
        answer = {"text": answer}
    listed, text = answer.get("calls") or [], as_text(answer.get("text"))
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise LLMResponseError(f"{leaf_id}: the model's tool calls are not a list of objects")
    calls = []
    for each in listed[:MAX_CALLS]:
        if isinstance(arguments := each.get("arguments") or {}, str):
            with suppress(ValueError, RecursionError):
                arguments = plain(_decoder.decode(arguments.strip() or "{}") or {}, "")
        names = {key: as_text(each.get(key)) for key in ("id", "name")}
        calls.append({**each, **names, "arguments": arguments})
    try:
        return {"text": read_text(text, leaf_id), "calls": calls}
    except EmptyAnswerError:
        if not calls:
            raise
        return {"text": "", "calls": calls}


def read_text(answer: str, leaf_id: str) -> str:
    if "<" in answer:
        thoughts = ThoughtFilter()
        answer = thoughts.feed(_after_stray_close(answer)) + thoughts.flush()
    if not (text := answer.strip()):
        raise EmptyAnswerError(f"{leaf_id}: the model's answer is empty")
    return text


def _after_stray_close(answer: str) -> str:
    before, closed, after = answer.partition(_STRAY_CLOSE)
    return after if closed and "<think>" not in before else answer


def read_json(answer: str, kind: type, leaf_id: str) -> Json:
    """The last whole JSON value of this kind. Half an object yields nothing, not even its parts."""
    try:
        return _decoder.decode(answer)  # first, since a tag inside a JSON string is no thought
    except (ValueError, RecursionError):
        pass
    text = _without_leading_thoughts(answer)
    if not text:
        raise EmptyAnswerError(f"{leaf_id}: the model's answer is empty")
    found: list[Json] = []
    position, false_starts = 0, 0
    while (start := _START.search(text, position)) and false_starts < _MAX_FALSE_STARTS:
        try:
            value, position = _decoder.raw_decode(text, start.start())
            found += [value] if isinstance(value, kind) else []
        except (ValueError, RecursionError):
            false_starts += 1
            position = start.end()
            if text[position : position + 80].lstrip().startswith(('"', "{")):
                # Broken JSON, not prose: what came before was a draft, and its parts are no answer.
                found, position = [], _end_of_brackets(text, start.start())
    if found:
        return found[-1]
    if false_starts:
        raise LLMResponseError(f"{leaf_id}: the model's answer is broken JSON")
    # The answer is not quoted: it may repeat a secret from the message.
    raise RefusalError(f"{leaf_id}: the model answered in prose where JSON was asked for")


def _without_leading_thoughts(answer: str) -> str:
    text = _after_stray_close(answer).strip()
    while (opened := _OPEN.search(text)) and "{" not in text[: opened.start()]:
        text = text.partition(f"</{opened[1]}>")[2].strip()
    return text


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for token in re.compile(r'"(?:[^"\\]|\\.)*"?|[{}\[\]]').finditer(text, start):
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return len(text)


class ThoughtFilter:
    """Passes streamed text on without think blocks, and without white space at either end."""

    def __init__(self) -> None:
        self._held = ""
        self._closer = ""  # inside a thought: the tag that ends it
        self._begun = False

    def feed(self, piece: str) -> str:
        text, shown = self._held + piece, ""
        while True:
            if self._closer:
                _, closed, rest = text.partition(self._closer)
                if not closed:
                    self._held = text[-len(self._closer) :]
                    break
                text, self._closer = rest, ""
            if opened := _OPEN.search(text):
                shown += text[: opened.start()]
                text, self._closer = text[opened.end() :], f"</{opened[1]}>"
                continue
            cut = text.rfind("<")
            maybe_tag = cut >= 0 and any(f"<{tag}>".startswith(text[cut:]) for tag in _TAGS)
            safe = text[: cut if maybe_tag else None].rstrip()
            shown, self._held = shown + safe, text[len(safe) :]
            break
        shown = shown if self._begun else shown.lstrip()
        self._begun = self._begun or bool(shown)
        return shown

    def flush(self) -> str:
        return "" if self._closer else self._held.rstrip()
