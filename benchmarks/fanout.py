"""CPU time of 1,000 calls at once, beside `asyncio.gather` of the same calls, in one run."""

from __future__ import annotations

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fsm_llm import Program, abs_, fmap, leaf
from fsm_llm.runtime import Request
from fsm_llm.testing import FunctionOracle

TERM = fmap(abs_("item", leaf("Summarise item {item}")), "items")


def blocking_model(request: Request) -> str:
    return str(request.messages[-1]["content"]).upper()


async def model(request: Request) -> str:
    await asyncio.sleep(0)  # a real call waits at least once
    return blocking_model(request)


async def gathered(items: list[int]) -> list[str]:
    asked = (Request([{"role": "user", "content": f"Summarise item {each}"}]) for each in items)
    return await asyncio.gather(*map(model, asked))


def contestants(items: list[int], folder: Path) -> dict[str, Callable[[], list[str]]]:
    loop, inputs = asyncio.new_event_loop(), {"items": items}
    found = {"asyncio.gather": lambda: loop.run_until_complete(gathered(items))}

    def awaited(program: Program) -> list[str]:
        return list(loop.run_until_complete(program.ainvoke(inputs=inputs)).value)

    def called(program: Program) -> list[str]:
        return list(program.invoke(inputs=inputs).value)

    for place, session in (("in memory", None), ("on SQLite", folder / "runs.db")):
        for how, run, fn in (("ainvoke", awaited, model), ("invoke", called, blocking_model)):
            program = Program.from_term(TERM, oracle=FunctionOracle(fn), session=session)
            found[f"{how}, {place}"] = partial(run, program)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=31)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = contestants(list(range(args.calls)), Path(folder))
        expected, times = runs["asyncio.gather"](), {name: list[float]() for name in runs}
        for _ in range(args.rounds):
            for name, run in runs.items():
                began = time.process_time()
                answers = run()
                times[name].append(time.process_time() - began)
                assert answers == expected
    print(f"CPU ms for {args.calls:,} calls, of all threads: median of {args.rounds} rounds")
    for name, own in times.items():
        ratios = (a / b for a, b in zip(own, times["asyncio.gather"], strict=True))
        print(f"  {name:<20}{statistics.median(own) * 1000:7.1f}{statistics.median(ratios):7.2f}")


if __name__ == "__main__":
    main()
