"""Servers that call themselves OpenAI-compatible differ in what they take. A dialect says what."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby

from fsm_llm.oracles.failure import Failure
from fsm_llm.oracles.settings import Settings
from fsm_llm.oracles.strict import Schema
from fsm_llm.oracles.tool_calls import natively
from fsm_llm.runtime.oracle import Request
from fsm_llm.types import Record

Messages = list[Record]

# llama.cpp and Ollama answer 500 when a template or a grammar fails.
_REJECTIONS = (400, 415, 422, 500, 501)
_ABOUT_LENGTH = re.compile(r"context[ _](length|size|window)|too long|too large")
_ABOUT_FORM = re.compile(
    r"response[ _]?(format|mime)|schema|\bstrict\b|json[ _](object|mode)|structured[ _]output"
    r"|grammar|guided"
)
_ABOUT_LOGPROBS = re.compile(r"log[ _]?prob")
_ABOUT_ROLES = re.compile(r"system (message|role|prompt)|roles must alternate|role 'system'")
# Some providers allow no more.
_TOP_LOGPROBS = 5


class Form(IntEnum):
    """Ways to ask for JSON, the surest first."""

    STRICT = 0
    SCHEMA = 1
    OBJECT = 2
    PROMPT = 3


@dataclass(frozen=True, slots=True)
class Dialect:
    form: Form = Form.STRICT
    limit: str = "max_tokens"
    temperature: bool = True
    stream_options: bool = True
    system_role: bool = True
    logprobs: bool = True

    def form_for(self, schema: Schema) -> Form:
        if self.form is Form.STRICT and schema.strict is None:
            return Form.SCHEMA
        if self.form is Form.OBJECT and not schema.is_object:
            return Form.PROMPT
        return self.form

    def body(self, request: Request, schema: Schema | None, settings: Settings) -> Record:
        body: Record = natively(request) if request.tools else {"messages": request.messages}
        if "max_completion_tokens" not in settings.extra:
            body[self.limit] = settings.max_tokens
        if self.temperature:
            own = request.temperature
            body["temperature"] = settings.temperature if own is None else own
        if request.stream:
            body["stream"] = True
            if self.stream_options:
                body["stream_options"] = {"include_usage": True}
        if request.logprobs and self.logprobs:
            body |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        if schema is not None:
            body |= _asking_for(schema, self.form_for(schema), request.messages)
        if not self.system_role:
            body["messages"] = _without_system_role(body["messages"])
        return body

    def adapted(self, failure: Failure, body: Record, schema: Schema | None) -> Dialect | None:
        """The dialect to try next, if the failure objects to something that can be left out."""
        said = failure.message.lower()
        # OpenAI answers 403 for a model that keeps its logprobs to itself.
        refused = failure.status in (*_REJECTIONS, 403)
        if refused and "logprobs" in body and _ABOUT_LOGPROBS.search(said):
            return replace(self, logprobs=False)
        if failure.status not in _REJECTIONS or _ABOUT_LENGTH.search(said):
            return None
        if "stream_options" in body and re.search("stream_options|include_usage", said):
            return replace(self, stream_options=False)
        if self.limit == "max_tokens" and "max_completion_tokens" in said:
            return replace(self, limit="max_completion_tokens")
        if self.temperature and "temperature" in said:
            return replace(self, temperature=False)
        if schema is not None and "response_format" in body and _ABOUT_FORM.search(said):
            return replace(self, form=Form(self.form_for(schema) + 1))
        if self.system_role and "tools" not in body and _ABOUT_ROLES.search(said):
            return replace(self, system_role=False)
        if "logprobs" in body and failure.status in (400, 422):
            return replace(self, logprobs=False)  # some servers do not say what they object to
        return None


def _asking_for(schema: Schema, form: Form, messages: Messages) -> Record:
    if form <= Form.SCHEMA:
        wanted: Record = {"name": "answer", "schema": schema.plain}
        if form is Form.STRICT:
            wanted |= {"schema": schema.strict, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": wanted}}
    # It joins the system message, so that users' text stays as it is and prefixes stay cached.
    rule = f"Answer with JSON only, matching this JSON Schema:\n{schema.text}"
    if messages and messages[0]["role"] == "system":
        rule, messages = f"{messages[0]['content']}\n\n{rule}", messages[1:]
    told: Record = {"messages": [{"role": "system", "content": rule}, *messages]}
    return told | {"response_format": {"type": "json_object"}} if form is Form.OBJECT else told


def _without_system_role(messages: Messages) -> Messages:
    """Turns that alternate, for chat templates that allow nothing else."""
    turns = groupby(messages, lambda m: "user" if m["role"] == "system" else m["role"])
    return [
        {"role": role, "content": "\n\n".join(message["content"] for message in turn)}
        for role, turn in turns
    ]
