"""The caller's own OpenAI client as an oracle. Its key, endpoint, timeout and retries hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

from pydantic import BaseModel, ValidationError

from fsm_llm.host.threads import call_async, call_blocking
from fsm_llm.oracles.failure import redact
from fsm_llm.runtime import Request, Watcher
from fsm_llm.types import (
    ConfigurationError,
    EmptyAnswerError,
    Json,
    LLMResponseError,
    OracleError,
    ProviderError,
    Record,
    RefusalError,
    TruncatedAnswerError,
    a_kind,
)

# Earlier programs' test doubles have only the first.
_METHODS = ("beta.chat.completions.parse", "chat.completions.parse")
# By name, since only `fsm_llm.oracles` imports the SDK.
_UNUSABLE = {
    "LengthFinishReasonError": TruncatedAnswerError,
    "ContentFilterFinishReasonError": RefusalError,
}


class ClientOracle:
    """`shapes` has the Pydantic class of each schema, by the schema's title."""

    def __init__(self, client: Any, model: str, shapes: Mapping[str, type[BaseModel]]) -> None:
        _parser(client)
        self._client, self._model, self._shapes = client, model, shapes
        self._takes_temperature = True

    def ask(self, request: Request, watcher: Watcher) -> Json:
        return call_blocking(self.aask, request, watcher)

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        assert request.schema
        arguments: Record = {
            "model": self._model,
            "messages": request.messages,
            "response_format": self._shapes[request.schema["title"]],
        }
        if self._takes_temperature and request.temperature is not None:
            arguments["temperature"] = request.temperature
        watcher.sending()
        try:
            completion = await call_async(_parser(self._client), **arguments)
        except Exception as error:
            if "temperature" not in arguments or not _objects_to_temperature(error):
                raise self._failure(error, request) from error
            self._takes_temperature = False  # reasoning models have a fixed one
            return await self.aask(request, watcher)
        watcher.spent(0, 0, None)
        return self._answer(completion)

    def _answer(self, completion: Any) -> Json:
        message = completion.choices[0].message if completion.choices else None
        if isinstance(refusal := getattr(message, "refusal", None), str) and refusal:
            raise RefusalError(f"{self._model} declined to answer: {refusal}")
        # The text first: a parsed object has been through its validators once already.
        if isinstance(text := getattr(message, "content", None), str) and text:
            return text
        if (parsed := getattr(message, "parsed", None)) is None:
            raise EmptyAnswerError(f"{self._model} gave an empty answer")
        return parsed if isinstance(parsed, dict) else parsed.model_dump(mode="json", by_alias=True)

    def _failure(self, error: Exception, request: Request) -> OracleError:
        if isinstance(error, ValidationError):
            return unfit(error)
        key = getattr(self._client, "api_key", None)
        prompt = (str(message.get("content")) for message in request.messages)
        cause = redact(str(error), key if isinstance(key, str) else None, prompt)
        kind = _UNUSABLE.get(type(error).__name__, ProviderError)
        details = {"model": self._model, "status": getattr(error, "status_code", None)}
        return kind(f"model {self._model}: {cause}", details)


def unfit(error: ValidationError) -> LLMResponseError:
    first = error.errors()[0]
    at = ".".join(map(str, first["loc"])) or "its top"
    return LLMResponseError(f"the model's answer is not valid at {at}: {first['msg']}")


def is_client(value: object) -> bool:
    return hasattr(value, "chat") or hasattr(value, "beta")


def _parser(client: object) -> Callable[..., Any]:
    for method in _METHODS:
        with suppress(AttributeError):
            parse: Callable[..., Any] = attrgetter(method)(client)
            return parse
    raise ConfigurationError(
        f"{a_kind(client)} is not an OpenAI client; pass an AsyncOpenAI, "
        "or leave it out and write run_state_machine(user_input=...)"
    )


def _objects_to_temperature(error: Exception) -> bool:
    return getattr(error, "status_code", None) in (400, 422) and "temperature" in str(error)
