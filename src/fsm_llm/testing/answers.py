"""What stands in the model's place in a test: the test's own words, or a model that is taped."""

from __future__ import annotations

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from fsm_llm import types
from fsm_llm.dialog.roles import PLACEHOLDER, name_of, roles_in
from fsm_llm.machine import FSMDefinition
from fsm_llm.runtime import Oracle, Request, Watcher
from fsm_llm.runtime.answers import read_json
from fsm_llm.runtime.oracle import Price
from fsm_llm.runtime.values import copied
from fsm_llm.testing.cases import FAILS, Step
from fsm_llm.types import Json, LLMResponseError, OracleError, Record

UNDERSTANDING = ("understand", "classify")  # the roles that read a message


class Answers:
    """An oracle for one try of one test. What it could not answer is kept in `faults`."""

    price: Price | None = Price(0.0, 0.0)

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.notes: list[str] = []
        self.written: list[str] = []  # this step's replies that stand in for a model's
        self.tape: list[Record] = []
        self._number = 0

    def begin(self, number: int, step: Step | None) -> None:
        """Steps count from 0, and a goal comes after the last."""
        self._number, self.faults, self.notes, self.written = number, [], [], []

    def end(self) -> None:
        """The step is over."""

    def ask(self, request: Request, watcher: Watcher) -> Json:
        raise NotImplementedError

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        return self.ask(request, watcher)  # without a thread, so that branches keep their order

    def _refuse(self, fault: str) -> NoReturn:
        self.faults.append(fault)
        raise OracleError("the test has no answer")


class Dictated(Answers):
    def __init__(self, definition: FSMDefinition) -> None:
        super().__init__()
        self._role_of = roles_in(definition)

    def begin(self, number: int, step: Step | None) -> None:
        super().begin(number, step)
        assert step
        self._step, self._others, self._was_asked = step, deque(step.answers), False

    def end(self) -> None:
        if self._others:
            left = f"{len(self._others)} of the {len(self._step.answers)}"
            self.faults.append(f"no model call took {left} `answers`")
        if self._step.understood and not self._was_asked:
            self.notes.append("`understood` was not used: the turn had nothing to understand")

    def ask(self, request: Request, watcher: Watcher) -> Json:
        watcher.sending()
        name = name_of(request.leaf_id)
        role = self._role_of(name)
        if role in UNDERSTANDING:
            self._was_asked = True
            return _given(self._step.understood)
        if role in ("reply", "aside"):
            self.written.append(_given(self._step.model_says).strip() or PLACEHOLDER)
            return self.written[-1]
        if not self._others:
            self._refuse(f"the model call {name!r} has no answer; give it one under `answers`")
        return _given(self._others.popleft())


def _given(answer: Json) -> Json:
    if isinstance(answer, dict) and answer.keys() == {FAILS}:
        raise OracleError(str(answer[FAILS]))
    return copied(answer)


class Live(Answers):
    price = None

    def __init__(self, oracle_for: Callable[[str | None], Oracle]) -> None:
        super().__init__()
        self._oracle_for = oracle_for
        self.outage: Exception | None = None  # a failure that says nothing of the flow

    def ask(self, request: Request, watcher: Watcher) -> Json:
        with self._taping(request) as entry:
            answer = self._oracle_for(request.model).ask(request, watcher)
            entry["answer"] = _as_data(answer, request)
        return answer

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        with self._taping(request) as entry:
            answer = await self._oracle_for(request.model).aask(request, watcher)
            entry["answer"] = _as_data(answer, request)
        return answer

    @contextmanager
    def _taping(self, request: Request) -> Iterator[Record]:
        entry: Record = {"step": self._number, "leaf": name_of(request.leaf_id)}
        entry["prompt"] = _print_of(request)
        try:
            yield entry
        except LLMResponseError as error:
            # Its kind alone: a provider's message may quote the request.
            self.tape.append({**entry, "error": type(error).__name__})
            raise
        except (types.ProviderError, types.ConfigurationError) as error:
            self.outage = error
            raise
        self.tape.append(entry)


def _as_data(answer: Json, request: Request) -> Json:
    """JSON as data, so that its keys show which values are secret."""
    if request.schema and isinstance(answer, str):
        with suppress(OracleError):
            if isinstance(data := read_json(answer, dict, ""), dict):
                return data
    return copied(answer)


def _print_of(request: Request) -> str:
    asked = json.dumps([request.messages, request.schema, [*request.tools]], sort_keys=True)
    return hashlib.sha256(asked.encode()).hexdigest()[:12]


class Replayed(Answers):
    def __init__(self, tape: list[Record]) -> None:
        super().__init__()
        self._left = list(tape)

    def ask(self, request: Request, watcher: Watcher) -> Json:
        name, wanted = name_of(request.leaf_id), _print_of(request)
        own = [each for each in self._left if each["step"] == self._number]
        if not (entry := next((each for each in own if each["prompt"] == wanted), None)):
            was_made = any(each["leaf"] == name for each in own)
            what = f"the prompt of {name!r} has changed" if was_made else f"it lacks {name!r}"
            self._refuse(
                f"the recording is stale: {what}; record it again with --record. "
                "A tool whose result varies needs `returns`"
            )
        self._left.remove(entry)
        self.tape.append(entry)
        watcher.sending()
        if "error" in entry:
            kinds = {each.__name__: each for each in LLMResponseError.__subclasses__()}
            raise kinds.get(entry["error"], LLMResponseError)(
                f"{name}: {entry['error']}, on record"
            )
        return copied(entry["answer"])
