"""Whether a workflow's time is linear in its length, and what waiting runs cost."""

from __future__ import annotations

import argparse
import resource
import sys
import tempfile
import threading
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import TypedDict

from langgraph.graph import START, StateGraph

from fsm_llm import Program, Worker
from fsm_llm.stdlib import workflows as w
from fsm_llm.testing import SimulatedClock

WAITING = {
    "name": "waiting",
    "initial_state": "open",
    "fields": {"delay": {"type": "number", "source": "host"}},
    "states": {"open": {"on": {"GO": "went"}, "after": {"delay": "went"}}, "went": {}},
}
YEAR, SAMPLES = 365 * 86_400, 100


class Count(TypedDict):
    n: int


def add_one(state: Count) -> Count:
    return {"n": state["n"] + 1}


def chain_seconds(length: int) -> list[float]:
    """To build and to run a chain of steps: ours, then LangGraph's."""
    names, marks = [f"s{n}" for n in range(length)], [time.process_time()]
    steps = map(partial(w.auto_step, action=add_one), names, names, [*names[1:], ""])
    program = w.WorkflowEngine().register_workflow(w.linear_workflow("chain", "", list(steps)))
    marks.append(time.process_time())
    assert program.start({"n": 0}).context["n"] == length
    marks.append(time.process_time())
    graph = StateGraph(Count).add_sequence([(name, add_one) for name in names])
    compiled = graph.add_edge(START, names[0]).compile()
    marks.append(time.process_time())
    assert compiled.invoke({"n": 0}, {"recursion_limit": length + 1})["n"] == length
    marks.append(time.process_time())
    return [after - before for before, after in pairwise(marks)]


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def waking(program: Program, clock: SimulatedClock) -> str:
    """The median time to wake one run: by an event, and by a worker that must find it."""
    worker, by_event, by_timer = Worker(program), [], []
    for _ in range(SAMPLES):
        run = str(program.start({"delay": YEAR}).conversation_id)
        program.start({"delay": 1})
        clock.sleep(2)
        began = time.process_time()
        assert worker.drain() == 1
        by_timer.append((woken := time.process_time()) - began)
        assert program.send(run, "GO").status == "done"
        by_event.append(time.process_time() - woken)
    return f"{median(by_event) * 1e6:.0f} µs by an event, {median(by_timer) * 1e6:.0f} by a timer"


def crowd(file: Path, size: int) -> None:
    clock = SimulatedClock()
    program = Program.from_fsm(WAITING, session=f"sqlite:///{file}", clock=clock)
    print(f"Waking a run on SQLite, alone: {waking(program, clock)}")
    threads, megabytes = threading.active_count(), peak_megabytes()
    for _ in range(size):
        program.start({"delay": YEAR})
    print(f"Among {size:,} that wait: {waking(program, clock)}")
    added = threading.active_count() - threads, peak_megabytes() - megabytes
    print(f"They add {added[0]} threads and {added[1]:.1f} MB of peak memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowd", type=int, default=100_000, help="waiting runs")
    parser.add_argument("--steps", type=int, nargs="+", default=[200, 2000])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        crowd(Path(folder) / "runs.db", args.crowd)  # first, while the peak is still low
    chain_seconds(5)
    print("CPU µs a step, least of 3: ours to build, to run; LangGraph to build, to run")
    for length in args.steps:
        rounds = zip(*(chain_seconds(length) for _ in range(3)), strict=True)
        print(f"{length:6,} steps", *(f"{min(each) / length * 1e6:8.0f}" for each in rounds))


if __name__ == "__main__":
    main()
