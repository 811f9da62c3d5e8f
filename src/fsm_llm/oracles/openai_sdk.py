"""OpenAI, and every endpoint that speaks its protocol, through the `openai` SDK."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from fsm_llm.oracles import prices
from fsm_llm.oracles.failure import Failure
from fsm_llm.oracles.settings import Settings
from fsm_llm.oracles.transport import Listener
from fsm_llm.types import ConfigurationError, Record

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

_PATH = "/chat/completions"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class OpenAITransport:
    """Posts plain dicts and gets plain dicts: the SDK's models would only cost time."""

    def __init__(
        self, provider: str, name: str, base: str | None, key: str | None, settings: Settings
    ) -> None:
        self.provider = provider
        self.key = key
        self._name = name
        self._base = base
        self._timeout = settings.timeout
        extra = dict(settings.extra)
        self._headers = extra.pop("extra_headers", None)
        self._query = extra.pop("extra_query", None)
        self._fixed = {**extra.pop("extra_body", {}), **extra, "model": name}
        self._lock = threading.Lock()
        self._client: OpenAI | None = None
        # Connections belong to the loop that opened them, so each loop has a client of its own.
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[AsyncOpenAI, object]] = {}

    def dollars(self, tokens_in: int, tokens_out: int) -> float | None:
        return prices.dollars(self.provider, self._name, tokens_in, tokens_out)

    def send(self, body: Record, listener: Listener) -> None:
        import openai

        client, body = self._blocking_client(), body | self._fixed
        listener.sending()
        with self._failures():
            if not body.get("stream"):
                listener.hear(client.post(_PATH, body=body, cast_to=object))
                return
            with client.post(
                _PATH, body=body, cast_to=object, stream=True, stream_cls=openai.Stream[object]
            ) as stream:
                if _is_whole(stream.response):
                    stream.response.read()
                    listener.hear(stream.response.json())
                    return
                for chunk in stream:
                    listener.hear(chunk)

    async def asend(self, body: Record, listener: Listener) -> None:
        import openai

        client, body = await self._async_client(), body | self._fixed
        listener.sending()
        with self._failures():
            if not body.get("stream"):
                listener.hear(await client.post(_PATH, body=body, cast_to=object))
                return
            async with await client.post(
                _PATH, body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
            ) as stream:
                if _is_whole(stream.response):
                    await stream.response.aread()
                    listener.hear(stream.response.json())
                    return
                async for chunk in stream:
                    listener.hear(chunk)

    def _blocking_client(self) -> OpenAI:
        import openai

        with self._lock:
            if self._client is None:
                self._client = openai.OpenAI(**self._arguments(openai.DefaultHttpxClient))
            return self._client

    async def _async_client(self) -> AsyncOpenAI:
        import openai

        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            for old in list(self._by_loop):
                if old.is_closed():
                    self._by_loop.pop(old, None)
            client = openai.AsyncOpenAI(**self._arguments(openai.DefaultAsyncHttpxClient))
            closer = _close_with_loop(client)
            self._by_loop[loop] = client, closer
            await anext(closer)
        return self._by_loop[loop][0]

    def _arguments(self, http_client: type) -> Record:
        if self._base is None and self.key is None:
            raise ConfigurationError(
                f"openai/{self._name} needs a key: set OPENAI_API_KEY or pass api_key, "
                "or use the model 'local', which needs none"
            )
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise ConfigurationError("the API key holds a line break or a non-ASCII character")
        base = self._base or "https://api.openai.com/v1"
        # A proxy named in the environment cannot reach this machine's own ports.
        direct = base.startswith("http:") and urlsplit(base).hostname in _LOOPBACK
        return {
            "base_url": base,
            "api_key": self.key or "none",
            "timeout": self._timeout,
            "max_retries": 0,
            "default_headers": self._headers,
            "default_query": self._query,
            "http_client": http_client(trust_env=not direct),
        }

    @contextmanager
    def _failures(self) -> Iterator[None]:
        import openai

        try:
            yield
        except openai.APIStatusError as error:
            raise Failure.from_body(error.body, error.status_code, error.response.headers) from None
        except openai.APITimeoutError:
            raise Failure(f"timed out after {self._timeout:g} s") from None
        except openai.APIConnectionError as error:
            host = urlsplit(str(error.request.url)).netloc.rpartition("@")[2]
            raise Failure(f"the connection to {host} failed: {error.__cause__!r}") from None
        except openai.APIError as error:
            raise Failure.from_body(error.body or error.message) from None
        except (JSONDecodeError, UnicodeDecodeError):
            raise Failure("the response is not valid JSON") from None


def _is_whole(response: Any) -> bool:
    """Some servers answer a request for a stream all at once."""
    return "application/json" in response.headers.get("content-type", "")


async def _close_with_loop(client: AsyncOpenAI) -> AsyncIterator[None]:
    """A loop that shuts down closes its open generators, and offers no other hook."""
    try:
        yield
    finally:
        await client.close()
