"""Running one handler: the copy of the context that it gets, and the outcome that it leaves."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any, NoReturn

from fsm_llm.handlers.builder import BuiltHandler, FSMHandler, HandlerTiming, Moment
from fsm_llm.runtime.effects import Conditional
from fsm_llm.runtime.logic import EVERYTHING
from fsm_llm.runtime.values import copied, plain
from fsm_llm.types import HandlerExecutionError, Json, Record


class _Watched(dict[str, Any]):
    """Notes which keys are read, since a later correction must not outflank this handler."""

    def __init__(self, context: Record) -> None:
        super().__init__(copied(context))
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self.read.add(key)
        return super().pop(key, *default)

    def __iter__(self) -> Iterator[str]:  # dict(context) and **context come through here
        return super().__iter__()

    def items(self) -> Any:
        self.read.add(EVERYTHING)
        return super().items()

    def values(self) -> Any:
        self.read.add(EVERYTHING)
        return super().values()


def name_of(handler: FSMHandler) -> str:
    return str(getattr(handler, "name", None) or type(handler).__name__)


def writes_of(handler: FSMHandler) -> frozenset[str] | None:
    """The keys that it may write; None if it does not say."""
    keys = getattr(handler, "writes", None)
    if isinstance(keys, str):
        return frozenset([keys])
    return frozenset(keys) if isinstance(keys, set | frozenset | list | tuple) else None


def runner(
    handler: FSMHandler, timing: HandlerTiming, *, stored: bool, idempotent: bool
) -> Conditional:
    """A function from what a hook shows to the handler's outcome; None if it did not apply.

    A context that is `stored` takes only JSON.
    """
    allowed = writes_of(handler)

    def outcome(returned: Json, context: _Watched) -> Record:
        read = sorted(map(str, context.read))
        updates = dict(returned) if isinstance(returned, dict) else {}
        if allowed is not None and (others := [key for key in updates if key not in allowed]):
            raise ValueError(f"it returned {others[0]!r}; add that key to its `writes`")
        return {"updates": plain(updates, "its result") if stored else updates, "read": read}

    async def later(pending: Awaitable[Json], context: _Watched) -> Record:
        try:
            return outcome(await pending, context)
        except Exception as error:
            raise HandlerExecutionError(name_of(handler), error) from error

    def run(moment: Moment, context: _Watched) -> Json:
        try:
            built = isinstance(handler, BuiltHandler) and handler.action
            returned = built(moment) if built else handler.execute(context)
            if inspect.isawaitable(returned):
                return later(returned, context)
            return outcome(returned, context)
        except Exception as error:
            fail(error)

    def fail(error: Exception) -> NoReturn:
        raise HandlerExecutionError(name_of(handler), error) from error

    def prepare(shown: Record) -> Callable[[], Json] | None:
        context = _Watched(shown["context"])
        moment = Moment(timing, shown["state"], shown["target"], context, set(shown["updated"]))
        try:
            return partial(run, moment, context) if handler.should_execute(*moment) else None
        except Exception as error:
            return partial(fail, error)

    return Conditional(prepare, idempotent)
