"""The blocking and the async driver. Each only carries effects from an execution to a step."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Generator, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from fsm_llm.host.queues import Ticket
from fsm_llm.host.step import Step
from fsm_llm.runtime import Execution

T = TypeVar("T")


@dataclass(slots=True)
class Job(Generic[T]):
    """One step, not yet begun. Jobs with the same `run` take turns."""

    steps: Generator[Any, Any, T]
    step: Step
    run: Hashable | None = None


def run_blocking(job: Job[T]) -> T:
    return finish(drive(job))


def finish(driving: Generator[None, None, T]) -> T:
    while True:
        try:
            next(driving)
        except StopIteration as stop:
            value: T = stop.value
            return value


def drive(job: Job[T]) -> Generator[None, None, T]:
    """Run a job. It pauses before each effect that streams, for a reader to get ready."""
    step, execution, ticket = job.step, Execution(job.steps), Ticket(job.run)
    pool: ThreadPoolExecutor | None = None
    landed: SimpleQueue[Any] = SimpleQueue()
    flying = 0
    try:
        if ticket.turn:
            ticket.turn.result()
        while True:
            if flying < step.world.concurrency and (wanted := execution.advance()):
                strand, effect = wanted
                if step.streams(effect):
                    yield
                if step.world.concurrency == 1 or not (flying or execution.has_more):
                    execution.answer(strand, *step.perform(effect))  # alone, it needs no thread
                    continue
                pool = pool or ThreadPoolExecutor(step.world.concurrency, "fsm-llm")
                future = pool.submit(contextvars.copy_context().run, step.perform, effect)
                future.add_done_callback(lambda done, strand=strand: landed.put((strand, done)))  # type: ignore[misc]
                flying += 1
            elif flying:
                strand, future = landed.get()
                flying -= 1
                execution.answer(strand, *future.result())
            else:
                value: T = execution.result()
                return value
    finally:
        ticket.leave()
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)


async def run_async(job: Job[T]) -> T:
    """Cancelling drops the step, unless a tool or a handler has begun: then it runs to its end."""
    task = detach(asyncio.ensure_future(_drive_async(job)))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        if not job.step.may_have_acted:
            task.cancel()
        raise


_detached: set[asyncio.Future[Any]] = set()


def detach(task: asyncio.Future[T]) -> asyncio.Future[T]:
    """Keep a task alive, and quiet, even if nobody waits for it any more."""

    def forget(done: asyncio.Future[T]) -> None:
        _detached.discard(done)
        if not done.cancelled():
            done.exception()

    _detached.add(task)
    task.add_done_callback(forget)
    return task


async def _drive_async(job: Job[T]) -> T:
    step, execution, ticket = job.step, Execution(job.steps), Ticket(job.run)
    landed: asyncio.Queue[asyncio.Future[Any]] = asyncio.Queue()
    flying: dict[asyncio.Future[Any], Any] = {}
    try:
        if ticket.turn:
            await asyncio.wrap_future(ticket.turn)
        while True:
            if len(flying) < step.world.concurrency and (wanted := execution.advance()):
                strand, effect = wanted
                if not (flying or execution.has_more):
                    execution.answer(strand, *await step.aperform(effect))
                    continue
                task = asyncio.ensure_future(step.aperform(effect))
                task.add_done_callback(landed.put_nowait)
                flying[task] = strand
            elif flying:
                done = await landed.get()
                execution.answer(flying.pop(done), *done.result())
            else:
                value: T = execution.result()
                return value
    finally:
        ticket.leave()
        for each in flying:
            each.cancel()
