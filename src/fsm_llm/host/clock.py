"""The time that events carry, and that timers go by."""

from __future__ import annotations

import asyncio
import time


class Clock:
    """The real one. `fsm_llm.testing` has another."""

    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def asleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def serve(self, program: object) -> None:
        """It hears of each program that goes by it."""


REAL = Clock()
