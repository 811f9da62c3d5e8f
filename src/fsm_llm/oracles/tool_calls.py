"""Two ways to offer a model tools: the provider's own, and an answer in constrained JSON."""

from __future__ import annotations

import json
from dataclasses import replace
from itertools import groupby

from fsm_llm.runtime.answers import read_json
from fsm_llm.runtime.oracle import Request
from fsm_llm.runtime.signatures import signature
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json, Record, RefusalError

_HOW = (
    'To use tools, reply {"calls": [{"name": "TOOL", "arguments": {...}}]}. '
    "You will then be given their results, and can use more tools."
)
_WHEN = (
    "Never guess what a tool can tell you. "
    'Once the results are enough, reply {"answer": "your answer"}.'
)
_NO_MORE = "Use no more tools. Answer with what you have."


def natively(request: Request) -> Record:
    """The parts of an OpenAI-style request."""
    tools = [{"type": "function", "function": each} for each in request.tools]
    choice = {} if request.tool_choice == "auto" else {"tool_choice": request.tool_choice}
    return {"messages": list(map(_native, request.messages)), "tools": tools, **choice}


def _native(message: Record) -> Record:
    if message["role"] == "tool":
        return {"role": "tool", "tool_call_id": message["id"], "content": message["content"]}
    if not message.get("calls"):
        return {"role": message["role"], "content": message["content"]}
    calls = [
        {
            "id": each["id"],
            "type": "function",
            "function": {"name": each["name"], "arguments": _dumped(each["arguments"])},
            **each.get("extra", {}),
        }
        for each in message["calls"]
    ]
    return {"role": "assistant", "content": message["content"] or None, "tool_calls": calls}


def in_json(request: Request) -> Request:
    """The same request with no tools, and a schema that allows their calls."""
    messages = list(request.messages)
    own = [messages.pop(0)["content"]] if messages and messages[0]["role"] == "system" else []
    listed = "\n".join(["Tools:", *map(signature, request.tools)])
    how = _HOW if request.tool_choice == "required" else f"{_HOW} {_WHEN}"
    turns = [{"role": "system", "content": "\n\n".join([*own, listed, how])}, *_as_chat(messages)]
    if request.tool_choice == "none" and turns[-1]["role"] == "user":
        turns[-1] = {"role": "user", "content": f"{turns[-1]['content']}\n\n{_NO_MORE}"}
    return replace(request, messages=turns, schema=_schema(request), tools=(), stream=False)


def _as_chat(messages: list[Record]) -> list[Record]:
    turns = []
    for role, run in groupby(messages, lambda each: each["role"]):
        if role == "tool":
            results = (f"Result of {each['name']}: {each['content']}" for each in run)
            turns.append({"role": "user", "content": "\n".join(results)})
            continue
        for each in run:
            calls = [{k: call[k] for k in ("name", "arguments")} for call in each.get("calls", ())]
            said = {"calls": calls} if calls else {"answer": each["content"]}
            is_own = role == "assistant"
            turns.append({"role": role, "content": _dumped(said) if is_own else each["content"]})
    return turns


def _schema(request: Request) -> Record:
    each = [_closed(name={"const": t["name"]}, arguments=t["parameters"]) for t in request.tools]
    calls = _closed(calls={"type": "array", "minItems": 1, "items": {"anyOf": each}})
    answer = _closed(answer={"type": "string"})
    return {"required": calls, "none": answer}.get(request.tool_choice, {"anyOf": [calls, answer]})


def _closed(**properties: Record) -> Record:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def from_json(text: str, request: Request) -> Record:
    """As a provider's own tool calls come. A model that no schema holds may stray from it."""
    try:
        said = read_json(text, dict, request.leaf_id)
    except RefusalError:
        said = None
    if not isinstance(said, dict):
        return {"text": text, "calls": []}
    calls = said.get("calls") or ([said] if said.keys() == {"name", "arguments"} else [])
    if calls:
        return {"text": "", "calls": calls if isinstance(calls, list) else [calls]}
    return {"text": as_text(said.get("answer", said)), "calls": []}


def _dumped(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
