"""`fsm-llm run` of a term."""

from __future__ import annotations

import shlex
import time
from dataclasses import asdict

from fsm_llm.cli.screen import Screen, explain
from fsm_llm.host.events import new_id
from fsm_llm.program import Program, Result
from fsm_llm.runtime.template import as_text
from fsm_llm.stores import MemoryStore
from fsm_llm.types import BudgetExceededError, FSMError, Record

_SOURCES_SHOWN = 10


def evaluate(
    screen: Screen,
    program: Program,
    inputs: Record,
    resumed: str | None,
    as_json: bool,
    verbose: bool,
) -> int:
    """The value goes to standard output, and all else to standard error."""
    run_id, lasts = resumed or new_id(), not isinstance(program.store, MemoryStore)
    if lasts and not resumed:  # now, since a killed process has no last words
        screen.note(f"If this stops, go on with --resume {shlex.quote(run_id)}")
    bar, began = screen.err.is_terminal and bool(program.leaves), time.perf_counter()
    try:
        if resumed:
            result = program.resume(run_id, inputs=inputs, progress=bar)
        else:
            result = program.invoke(inputs=inputs, conversation_id=run_id, progress=bar)
    except FSMError as error:
        kept = lasts and program.store.find(run_id)
        if as_json:
            failure = {"status": "error", "error": explain(error)}
            screen.say_json(failure | {"conversation_id": run_id if kept else None})
        screen.error(error)
        if kept and "run_id" in error.details:
            larger = " and a larger --budget" * isinstance(error, BudgetExceededError)
            screen.note(f"The finished calls are kept. Go on with --resume {run_id}{larger}.")
        elif lasts and not kept and not resumed:
            screen.note("It did not begin, so there is nothing to resume.")
        return 1
    seconds = time.perf_counter() - began
    if as_json:
        screen.say_json(_report(result, seconds))
        return 0
    screen.say(as_text(result.value))
    if result.sources:
        spans = [f"{start}-{end}" for start, end in result.sources[:_SOURCES_SHOWN]]
        more = len(result.sources) - len(spans)
        screen.note(
            f"From characters {', '.join(spans)}" + f", and {more:,} more places" * bool(more)
        )
    if verbose:
        usage = result.usage
        tokens = f"{usage.tokens_in:,} tokens in, {usage.tokens_out:,} out"
        screen.note(f"{seconds:.2f} s, {result.oracle_calls:,} model calls, {tokens}")
    return 0


def _report(result: Result, seconds: float) -> Record:
    return {
        "value": result.value,
        "sources": [each._asdict() for each in result.sources],
        "status": result.status,
        "conversation_id": result.conversation_id,
        "oracle_calls": result.oracle_calls,
        "usage": asdict(result.usage),
        "seconds": round(seconds, 3),
    }
