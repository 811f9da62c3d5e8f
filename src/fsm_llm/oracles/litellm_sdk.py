"""Every other provider, through LiteLLM."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from typing import Any

from fsm_llm.oracles import prices
from fsm_llm.oracles.failure import Failure
from fsm_llm.oracles.settings import Settings
from fsm_llm.oracles.transport import Listener, in_thread
from fsm_llm.types import ConfigurationError, Json, Record

# Unless told to use its own copies, LiteLLM fetches these.
_TABLES = (
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "MODEL_COST_MAP",
    "POLICY_TEMPLATES",
)
_IMPORTING = threading.Lock()


class LiteLLMTransport:
    def __init__(self, model: str, base: str | None, key: str | None, settings: Settings) -> None:
        self.provider, _, self._name = model.partition("/")
        self.key = key
        self._model = model
        self._base = base
        self._settings = settings
        self._checked = False
        self._keyless = False

    def dollars(self, tokens_in: int, tokens_out: int) -> float | None:
        return prices.dollars(self.provider, self._name, tokens_in, tokens_out)

    def send(self, body: Record, listener: Listener) -> None:
        with _IMPORTING:
            litellm = _litellm()
        if not self._checked:
            self._check(litellm)
        body = deepcopy(body)  # LiteLLM edits messages and schemas in place
        with self._failures():
            # What LiteLLM itself turns down is never sent, and must not count as a request.
            litellm.get_optional_params(self._name, custom_llm_provider=self.provider, **body)
        listener.sending()
        with self._failures():
            response = litellm.completion(**self._arguments() | body)
        if not body.get("stream"):
            listener.hear(response.model_dump(warnings=False))
            return
        for chunk in self._chunks(response):
            listener.hear(chunk)

    async def asend(self, body: Record, listener: Listener) -> None:
        # LiteLLM's async side keeps clients and a logging task that outlive their event loop.
        relay = _Relay(listener)
        try:
            await in_thread(lambda: self.send(body, relay))
        finally:
            relay.abandoned = True

    def _chunks(self, stream: Any) -> Iterator[Record]:
        with self._failures():
            for chunk in stream:
                part = chunk.model_dump(warnings=False)
                # LiteLLM makes up a finish reason for a stream that ends without one.
                if not (stream.received_finish_reason or stream.intermittent_finish_reason):
                    for choice in part["choices"]:
                        choice["finish_reason"] = None
                yield part

    def _arguments(self) -> Record:
        return {
            "model": self._model,
            "api_base": self._base,
            "api_key": "none" if self._keyless else self.key,
            "timeout": self._settings.timeout,
            "max_retries": 0,
            **self._settings.extra,
        }

    def _check(self, litellm: Any) -> None:
        try:
            self._name, self.provider, key, _ = litellm.get_llm_provider(
                self._model, api_base=self._base
            )
        except litellm.BadRequestError:
            raise ConfigurationError(
                f"unknown model {self._model!r}; write PROVIDER/NAME, as in "
                "'anthropic/claude-haiku-4-5', 'openai/NAME' for an OpenAI-compatible "
                "endpoint, or 'local'"
            ) from None
        wanted = f"{self.provider.upper()}_API_KEY"
        # Clouds also take credentials from files and roles; only a plain key is surely missing.
        if not (self.key or key or os.environ.get(wanted) or self.provider.startswith("azure")):
            needed = wanted in litellm.validate_environment(self._model)["missing_keys"]
            if self._base or os.environ.get(f"{self.provider.upper()}_API_BASE"):
                # Given no key, LiteLLM would refuse, or send this endpoint OpenAI's.
                self._keyless = needed or self.provider in litellm.openai_compatible_providers
            elif needed:
                raise ConfigurationError(f"{self._model} needs a key: set {wanted} or pass api_key")
        self._checked = True

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # providers' own exceptions come through too
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Failure:
        # LiteLLM makes up a status where no server gave one, so the causes tell the truth.
        for cause in _causes(error):
            kind = type(cause).__name__
            if "Timeout" in kind:
                return Failure(f"timed out after {self._settings.timeout:g} s")
            if kind in ("ConnectError", "ReadError", "RemoteProtocolError"):
                return Failure(f"the connection failed: {cause!r}")
            if kind == "HTTPStatusError":
                break
            if kind == "JSONDecodeError":
                return Failure("the response is not valid JSON")
        text = str(getattr(error, "message", error)).partition("\nTraceback")[0]
        headers = getattr(error, "litellm_response_headers", None)
        status = getattr(error, "status_code", None)
        return Failure(re.sub(r"litellm\.\w+: ", "", text), status, headers)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


class _Relay:
    """Passes what a worker thread hears to a listener on the event loop, and waits for it."""

    def __init__(self, listener: Listener) -> None:
        self.abandoned = False
        self._listener = listener
        self._loop = asyncio.get_running_loop()

    def sending(self) -> None:
        self._on_loop(self._listener.sending)

    def hear(self, part: Json) -> None:
        self._on_loop(lambda: self._listener.hear(part))

    def _on_loop(self, tell: Callable[[], None]) -> None:
        async def told() -> None:
            if self.abandoned:
                raise asyncio.CancelledError
            tell()

        if self.abandoned:
            raise asyncio.CancelledError
        asyncio.run_coroutine_threadsafe(told(), self._loop).result()


@cache
def _litellm() -> Any:
    for table in _TABLES:
        os.environ.setdefault(f"LITELLM_LOCAL_{table}", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # else it loads a .env of its own choice
    warnings.filterwarnings("ignore", message=".*is using the `ReadOnly` qualifier")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm
