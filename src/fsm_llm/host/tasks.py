"""One effect on its way through the host, and the meter on a model call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from fsm_llm.runtime import Effect
from fsm_llm.runtime.answers import ThoughtFilter
from fsm_llm.runtime.execution import Strand
from fsm_llm.types import FSMError, Json


class Reader(Protocol):
    def show(self, text: str) -> None: ...

    def reset(self) -> None: ...


class Task:
    __slots__ = ("answer", "effect", "error", "meter", "strand", "streams", "value", "work")

    def __init__(self, strand: Strand, effect: Effect) -> None:
        self.strand, self.effect = strand, effect
        self.streams = False
        self.work: Callable[[], Any] | None = None  # a call, bound to its arguments
        self.meter: Meter | None = None
        self.answer: Json = None  # a model's, as it came
        self.value: Json = None
        self.error: FSMError | None = None


class Meter:
    """One model call's requests and tokens. Its text goes to `reader`, without thoughts."""

    __slots__ = ("_reader", "_thoughts", "dollars", "requests", "tokens_in", "tokens_out")

    def __init__(self, reader: Reader | None) -> None:
        self.requests = self.tokens_in = self.tokens_out = 0
        self.dollars: float | None = 0.0
        self._reader = reader
        self._thoughts: ThoughtFilter | None = None

    @property
    def reading(self) -> list[Json]:
        return [self.requests, self.tokens_in, self.tokens_out, self.dollars]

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
