"""The blocking and the async driver. Both obey `schedule`, and differ only in how they wait."""

from __future__ import annotations

import asyncio
import contextvars
import time
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from fsm_llm.host.queues import wait_for
from fsm_llm.host.schedule import Work
from fsm_llm.host.step import Step
from fsm_llm.host.tasks import Task
from fsm_llm.host.threads import call_whole

T = TypeVar("T")


@dataclass(slots=True)
class Job(Generic[T]):
    """One step, not yet begun."""

    work: Work[T]
    step: Step
    store_blocks: bool = False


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
    work, step = job.work, job.step
    pool: _Pool | None = None
    answer: Any = None
    error: BaseException | None = None
    try:
        while True:
            try:
                order = work.throw(error) if error else work.send(answer)
            except StopIteration as stop:
                value: T = stop.value
                return value
            answer = error = None
            try:
                if isinstance(order, list):
                    if step.listener and any(task.streams for task in order):
                        yield
                    if len(order) == 1 and not (pool and pool.flying):
                        answer = [step.perform(order[0])]  # alone, it needs no thread
                    else:
                        pool = pool or _Pool(step)
                        answer = pool.perform(order)
                elif callable(order):
                    answer = order()
                elif isinstance(order, Future):
                    wait_for(order)
                else:
                    time.sleep(order)
            except BaseException as raised:
                error = raised
    finally:
        if pool:
            pool.threads.shutdown(wait=False, cancel_futures=True)


class _Pool:
    def __init__(self, step: Step) -> None:
        self.threads = ThreadPoolExecutor(step.world.concurrency, "fsm-llm")
        self.flying = 0
        self._step = step
        self._landed: SimpleQueue[Future[Task]] = SimpleQueue()

    def perform(self, tasks: list[Task]) -> list[Task]:
        for task in tasks:
            future = self.threads.submit(contextvars.copy_context().run, self._step.perform, task)
            future.add_done_callback(self._landed.put)
        landed = [self._landed.get()]
        landed += [self._landed.get() for _ in range(self._landed.qsize())]
        self.flying += len(tasks) - len(landed)
        return [future.result() for future in landed]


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
    work, step = job.work, job.step
    step.is_async = True
    landed: asyncio.Queue[asyncio.Future[Task]] = asyncio.Queue()
    flying: set[asyncio.Future[Task]] = set()
    answer: Any = None
    error: BaseException | None = None

    async def together(tasks: list[Task]) -> list[Task]:
        for task in tasks:
            flying.add(future := asyncio.ensure_future(step.aperform(task)))
            future.add_done_callback(landed.put_nowait)
        done = [await landed.get(), *(landed.get_nowait() for _ in range(landed.qsize()))]
        flying.difference_update(done)
        return [future.result() for future in done]

    try:
        while True:
            try:
                order = work.throw(error) if error else work.send(answer)
            except StopIteration as stop:
                value: T = stop.value
                return value
            answer = error = None
            try:
                if isinstance(order, list):
                    is_alone = len(order) == 1 and not flying
                    answer = [await step.aperform(order[0])] if is_alone else await together(order)
                elif callable(order):
                    answer = await call_whole(order) if job.store_blocks else order()
                elif isinstance(order, Future):
                    await asyncio.wrap_future(order)
                else:
                    await asyncio.sleep(order)
            except BaseException as raised:
                error = raised
    finally:
        for each in flying:
            each.cancel()
