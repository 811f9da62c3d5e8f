"""Weaving handlers into a term, once, so that each is a `call` like any other.

A hook marks where a timing falls. It passes on the variable `run`, a record of which handlers
see `context`, `state`, `target`, `updated` and `fault`, and to which they add:

- `context`: their updates;
- `trail`: ("read", keys), ("acted", None) and ("log", text), in the order that they happened;
- `halted`: true if a failure stops what was about to happen;
- `error` and `fault`: that failure, if it is more than a line in the log.
"""

from __future__ import annotations

import logging
import traceback
from collections.abc import Callable, Iterable
from typing import Literal

from fsm_llm.handlers.builder import BuiltHandler, FSMHandler, HandlerBuilder, HandlerTiming
from fsm_llm.handlers.calls import name_of, runner
from fsm_llm.runtime.check import needs_of
from fsm_llm.runtime.code import unchanged
from fsm_llm.runtime.dsl import attempt, call, chain, field, primitive, switch
from fsm_llm.runtime.executor import Primitives
from fsm_llm.runtime.logic import EVERYTHING
from fsm_llm.runtime.terms import INPUTS, Combinator, CombinatorOp, Named, Term, rewrite, walk
from fsm_llm.runtime.values import updated
from fsm_llm.types import (
    ASTConstructionError,
    ConfigurationError,
    Json,
    OutcomeUnknownError,
    Record,
)

ErrorMode = Literal["continue", "raise"]

log = logging.getLogger("fsm_llm")
# These only look on: a turn that fails after them can still be dropped whole.
ONLOOKERS = (HandlerTiming.PRE_PROCESSING, HandlerTiming.ERROR)


def hook(timing: HandlerTiming) -> Term:
    return primitive("hook", timing.value, "run")


def compose(
    term: Term, handlers: Iterable[FSMHandler] | None, error_mode: ErrorMode = "continue"
) -> Term:
    """The term with the handlers in it: at a machine's hooks, or else around the whole."""
    if error_mode not in ("continue", "raise"):
        raise ConfigurationError(f"the error mode is 'continue' or 'raise', not {error_mode!r}")
    ordered = in_order(listed(handlers))
    if not ordered:
        return term
    if not any(map(_timing_of, walk(term))):
        term = _with_hooks(term)
    stored = any(_timing_of(node) is HandlerTiming.END_CONVERSATION for node in walk(term))

    def weave(node: Term) -> Term:
        if not (timing := _timing_of(node)):
            return node
        due = [h for h in ordered if not isinstance(h, BuiltHandler) or timing in h.timings]
        # The hook stays, for a later `compose`.
        return chain([("run", _step(h, timing, error_mode, stored)) for h in due], node)

    return rewrite(term, weave)


def in_order(handlers: Iterable[FSMHandler]) -> list[FSMHandler]:
    """As they run."""
    return sorted(handlers, key=lambda each: getattr(each, "priority", 100))


def listed(handlers: Iterable[FSMHandler] | None) -> list[FSMHandler]:
    if not isinstance(handlers, Iterable | None):
        raise ConfigurationError("handlers= takes a list; write [handler]")
    return [_checked(handler) for handler in handlers or ()]


def _checked(handler: FSMHandler) -> FSMHandler:
    if isinstance(handler, HandlerBuilder):
        raise ConfigurationError("a handler is unfinished; end its builder with .do(fn)")
    if isinstance(handler, type) or not isinstance(handler, FSMHandler):
        raise ConfigurationError(
            f"{handler!r} is not a handler; use HandlerBuilder(name).at(timing).do(fn), "
            "or an instance of a BaseHandler subclass"
        )
    return handler


def timing_in(name: str) -> str | None:
    """The timing in the name of a handler's call; None for a tool's."""
    timing, colon, _ = name.partition(":")
    return timing if colon and timing.upper() in HandlerTiming.__members__ else None


def _timing_of(node: Term) -> HandlerTiming | None:
    if isinstance(node, Combinator) and node.op is CombinatorOp.CALL:
        is_hook = node.data["name"] == "hook" and "config" in node.data
        return HandlerTiming(node.data["config"]) if is_hook else None
    return None


def _step(handler: FSMHandler, timing: HandlerTiming, mode: ErrorMode, stored: bool) -> Term:
    idempotent = timing in ONLOOKERS or bool(getattr(handler, "idempotent", False))
    run = runner(handler, timing, stored=stored, idempotent=idempotent)
    fn = Named.of(f"{timing.value}:{name_of(handler)}", run)
    fatal = mode == "raise" or bool(getattr(handler, "critical", False))
    outcome = attempt(call(fn, primitive("handlers.show", timing.value, "run")))
    taken = primitive("handlers.take", {"timing": timing.value, "fatal": fatal}, "run", outcome)
    if timing is HandlerTiming.ERROR:
        return taken
    return switch(field("run", "halted"), {True: "run"}, taken)


def _with_hooks(term: Term) -> Term:
    """A term's context is its inputs, and once it has run, its value too, as `result`."""
    rebound = [(name, primitive("handlers.input", name, "$run")) for name in needs_of(term).inputs]
    worked = primitive("handlers.worked", None, "$run", attempt(chain(rebound, term)))
    # The term sees `$run` alone, so that an input of its own may be called "run".
    opened = chain(
        [("run", primitive("handlers.open", None, INPUTS))], hook(HandlerTiming.PRE_PROCESSING)
    )
    return chain(
        [
            ("$run", opened),
            ("run", switch(field("$run", "halted"), {True: "$run"}, worked)),
            ("run", hook(HandlerTiming.POST_PROCESSING)),
            ("run", switch(field("run", "halted"), {True: hook(HandlerTiming.ERROR)}, "run")),
        ],
        primitive("handlers.close", None, "run"),
    )


def _show(timing: str) -> Callable[[Record], Record]:
    def show(run: Record) -> Record:
        context = run["context"]
        if timing == HandlerTiming.ERROR:
            lines = traceback.format_exception(run["fault"].error)
            context = {**context, "_error": run["fault"]["message"], "_traceback": "".join(lines)}
        keys = run["updated"] if timing == HandlerTiming.CONTEXT_UPDATE else ()
        return {"context": context, "state": run["state"], "target": run["target"], "updated": keys}

    return show


def _take(config: Record) -> Callable[[Record, Record], Record]:
    timing = HandlerTiming(config["timing"])
    acted = () if timing in ONLOOKERS else (("acted", None),)

    def take(run: Record, attempted: Record) -> Record:
        if failure := attempted["error"]:
            if isinstance(failure.error, OutcomeUnknownError):
                run = {**run, "trail": (*run["trail"], ("read", [EVERYTHING]), *acted)}
            # An ERROR handler's own failure must not hide the error that it was told of.
            if config["fatal"] and timing is not HandlerTiming.ERROR:
                return {**run, "halted": True, "error": failure, "fault": failure}
            halted = run["halted"] or timing is HandlerTiming.PRE_TRANSITION
            return {**run, "halted": halted, "trail": (*run["trail"], ("log", failure["message"]))}
        if (outcome := attempted["value"]) is None:
            return run
        cleared = [key for key, value in outcome["updates"].items() if value is None]
        trail = (*run["trail"], ("read", outcome["read"]), ("cleared", cleared), *acted)
        return {**run, "context": updated(run["context"], outcome["updates"]), "trail": trail}

    return take


def _open(inputs: Record) -> Record:
    blank = dict.fromkeys(("state", "target", "error", "fault"))
    return {**blank, "context": dict(inputs), "updated": (), "trail": (), "halted": False}


def _input(name: str) -> Callable[[Record], Json]:
    def read(run: Record) -> Json:
        if name not in run["context"]:
            raise ASTConstructionError(f"the input {name!r} is missing")
        return run["context"][name]

    return read


def _worked(run: Record, attempted: Record) -> Record:
    if failure := attempted["error"]:
        return {**run, "halted": True, "error": failure, "fault": failure}
    return {**run, "context": {**run["context"], "result": attempted["value"]}}


def _close(run: Record) -> Json:
    for kind, text in run["trail"]:
        if kind == "log":
            log.warning("%s", text)
    if run["error"]:
        raise run["error"].error
    return run["context"].get("result")


PRIMITIVES: Primitives = {
    "hook": lambda timing: unchanged,
    "handlers.show": _show,
    "handlers.take": _take,
    "handlers.open": lambda _: _open,
    "handlers.input": _input,
    "handlers.worked": lambda _: _worked,
    "handlers.close": lambda _: _close,
}
