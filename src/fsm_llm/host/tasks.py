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
    streams = False
    work: Callable[[], Any] | None = None  # a call, bound to its arguments
    meter: Meter | None = None
    answer: Json = None  # a model's, as it came
    value: Json = None
    error: FSMError | None = None

    def __init__(self, strand: Strand, effect: Effect) -> None:
        self.strand, self.effect = strand, effect


class Meter:
    """One model call's requests and tokens. Its text goes to `reader`, without thoughts."""

    requests = tokens_in = tokens_out = 0
    dollars: float | None = 0.0
    _thoughts: ThoughtFilter | None = None

    def __init__(self, reader: Reader | None) -> None:
        self._reader = reader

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
