"""Performing the effects of one step, and counting what they cost."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fsm_llm.host.threads import call_async, call_blocking
from fsm_llm.runtime import Ask, Call, Effect, Emit, Oracle
from fsm_llm.runtime.answers import ThoughtFilter
from fsm_llm.runtime.template import as_text
from fsm_llm.runtime.values import copied
from fsm_llm.types import (
    ConfigurationError,
    FSMError,
    HandlerExecutionError,
    Json,
    OracleError,
    ToolExecutionError,
    ToolNotFoundError,
    Usage,
    suggest,
)

Outcome = tuple[Json, FSMError | None]


class Chunk(str):
    """A piece of a streamed reply. One with `reset` is empty, and voids the pieces before it."""

    reset = False


@dataclass(frozen=True)
class World:
    """What a program's effects are performed on."""

    oracle_for: Callable[[str | None], Oracle]
    tools: Mapping[str, Callable[..., Any]]
    concurrency: int


class Step:
    def __init__(self, world: World) -> None:
        self.world = world
        self.listener: Callable[[Chunk], None] | None = None
        self.may_have_acted = False
        self._asked: list[_Watch] = []
        self._shown = ""

    @property
    def oracle_calls(self) -> int:
        return len(self._asked)

    @property
    def usage(self) -> Usage:
        requests = tokens_in = tokens_out = 0
        dollars: float | None = 0.0
        for call in self._asked:
            requests += call.requests
            tokens_in += call.tokens_in
            tokens_out += call.tokens_out
            dollars = None if dollars is None or call.dollars is None else dollars + call.dollars
        return Usage(requests, tokens_in, tokens_out, dollars)

    def streams(self, effect: Effect) -> bool:
        if self.listener is None:
            return False
        return isinstance(effect, Emit) or (isinstance(effect, Ask) and effect.request.stream)

    def perform(self, effect: Effect) -> Outcome:
        try:
            if isinstance(effect, Ask):
                oracle = self.world.oracle_for(effect.request.model)
                return oracle.ask(effect.request, self._watch(effect)), None
            if isinstance(effect, Call):
                fn, args, keywords = self._bind(effect)
                return call_blocking(fn, *args, **keywords), None
            return self._emit(effect)
        except Exception as error:
            return None, _as_failure(effect, error)

    async def aperform(self, effect: Effect) -> Outcome:
        try:
            if isinstance(effect, Ask):
                oracle = self.world.oracle_for(effect.request.model)
                return await oracle.aask(effect.request, self._watch(effect)), None
            if isinstance(effect, Call):
                fn, args, keywords = self._bind(effect)
                return await call_async(fn, *args, **keywords), None
            return self._emit(effect)
        except Exception as error:
            return None, _as_failure(effect, error)

    def _watch(self, effect: Ask) -> _Watch:
        effect.request.stream = self.streams(effect)
        self._asked.append(watch := _Watch(self if effect.request.stream else None))
        return watch

    def _bind(self, call: Call) -> tuple[Callable[..., Any], list[Json], dict[str, Json]]:
        if (fn := call.fn or self.world.tools.get(call.name)) is None:
            cure = suggest(call.name, self.world.tools)
            raise ToolNotFoundError(f"there is no tool {call.name!r}; {cure}")
        self.may_have_acted = True
        # Copies, so that a tool cannot change the run's state behind its back.
        return fn, [copied(arg) for arg in call.args], copied(call.keywords)

    def _emit(self, effect: Effect) -> Outcome:
        assert isinstance(effect, Emit)
        self.show(as_text(effect.value))
        return None, None

    def show(self, text: str) -> None:
        if text and self.listener:
            self._shown += text
            self.listener(Chunk(text))

    def reset(self) -> None:
        if self._shown and self.listener:
            self._shown, chunk = "", Chunk()
            chunk.reset = True
            self.listener(chunk)

    def show_result(self, value: Json) -> None:
        """End the stream on the step's value, whatever was streamed on the way."""
        if self.listener is None or self._shown.endswith(text := as_text(value)):
            return
        if not text.startswith(self._shown):
            self.reset()
        self.show(text[len(self._shown) :])


class _Watch:
    """One model call's requests and tokens. Its text goes to `reader`, without thoughts."""

    __slots__ = ("_reader", "_thoughts", "dollars", "requests", "tokens_in", "tokens_out")

    def __init__(self, reader: Step | None) -> None:
        self.requests = self.tokens_in = self.tokens_out = 0
        self.dollars: float | None = 0.0
        self._reader = reader
        self._thoughts: ThoughtFilter | None = None

    def sending(self) -> None:
        self.requests += 1
        if self._reader and self._thoughts:
            self._reader.reset()
        self._thoughts = None

    def text(self, piece: str) -> None:
        if self._reader:
            self._thoughts = self._thoughts or ThoughtFilter()
            self._reader.show(self._thoughts.feed(piece))

    def spent(self, tokens_in: int, tokens_out: int, dollars: float | None) -> None:
        self.tokens_in += tokens_in
        self.tokens_out += tokens_out
        self.dollars = None if self.dollars is None or dollars is None else self.dollars + dollars


def _as_failure(effect: Effect, error: Exception) -> FSMError:
    """The error as a term may catch it, with the original as its cause."""
    cause = f"{type(error).__name__}: {error}"
    failure: FSMError
    if isinstance(effect, Call):
        if isinstance(error, HandlerExecutionError | ToolNotFoundError):
            return error
        failure = ToolExecutionError(f"tool {effect.name!r} raised {cause}")
    elif isinstance(error, OracleError | ConfigurationError):
        return error
    else:
        failure = OracleError(f"the model call at {effect.address} failed with {cause}")
    failure.__cause__ = error
    return failure
