"""Crossing between blocking and async code. No thread starts until one is needed."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

T = TypeVar("T")

# asyncio's own pool has a few threads a core, which slow tools would soon fill.
_WORKERS = 256
_LOOP_THREAD = "fsm-llm-loop"
_starting = threading.Lock()


@cache
def _pool(pid: int, use: str = "calls") -> ThreadPoolExecutor:
    """By process, since threads do not survive a fork; by use, so that tools hold up no store."""
    return ThreadPoolExecutor(_WORKERS, thread_name_prefix="fsm-llm")


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    # One loop for all calls, so that an async tool can keep its client between them.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_LOOP_THREAD, daemon=True).start()
    return loop


def call_blocking(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a blocking or an async function, from any thread, inside a running loop or not."""
    result = fn(*args, **kwargs)
    if not hasattr(result, "__await__"):
        return result
    if threading.current_thread().name == _LOOP_THREAD:  # it cannot wait for itself
        return _pool(os.getpid()).submit(asyncio.run, _awaited(result)).result()
    with _starting:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()


async def call_async(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a blocking or an async function, without blocking the loop."""
    if inspect.iscoroutinefunction(fn):
        return await fn(*args, **kwargs)
    work = partial(contextvars.copy_context().run, fn, *args, **kwargs)
    result = await asyncio.get_running_loop().run_in_executor(_pool(os.getpid()), work)
    return await result if inspect.isawaitable(result) else result


async def call_whole(fn: Callable[[], T]) -> T:
    """Call a blocking function in a thread. Cancelling takes effect only once it has ended."""
    running = asyncio.get_running_loop().run_in_executor(_pool(os.getpid(), "store"), fn)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        running.exception()
        raise


async def _awaited(pending: Awaitable[T]) -> T:
    return await pending
