"""Following a step's calls as they end: for a progress bar, and for `explain=True`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import inf

from fsm_llm.host import Step
from fsm_llm.host.schedule import Work
from fsm_llm.program.result import CostAccumulator
from fsm_llm.runtime.planner import ExplainOutput
from fsm_llm.types import Json, Record

# It is told how many calls have ended, and the most that there can be; None if there is no bound.
Progress = Callable[[int, int | None], object]


def watched(
    work: Work[Record],
    step: Step,
    foresee: Callable[[Mapping[str, Json] | None], ExplainOutput],
    explain: bool,
    progress: Progress | bool,
) -> Work[Record]:
    foreseen: ExplainOutput | None = None
    calls, most = CostAccumulator(), None

    def on_inputs(inputs: Mapping[str, Json] | None) -> None:
        nonlocal foreseen, most
        foreseen = foresee(inputs)
        most = None if foreseen.calls.most == inf else int(foreseen.calls.most)
        report(0, most)

    def on_call(leaf_id: str, usage: list[Json]) -> None:
        if explain:
            calls.record(leaf_id, *usage[1:])
        report(step.cost[0], most)

    step.on_inputs, step.on_call = on_inputs, on_call
    with _reporter(progress) as report:
        fields = yield from work
    foreseen = foreseen or foresee(None)
    fields = {**fields, "plan": next(iter(foreseen.plans), None)}
    return {**fields, "explain": foreseen, "cost_accumulator": calls} if explain else fields


@contextmanager
def _reporter(progress: Progress | bool) -> Iterator[Progress]:
    if progress is not True:
        yield progress or (lambda done, most: None)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = "calls", bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    console = Console(stderr=True)
    bar = bars.Progress(*columns, console=console, redirect_stdout=False)
    with bar:
        task = bar.add_task("", total=None)
        yield lambda done, most: bar.update(task, completed=done, total=most)
