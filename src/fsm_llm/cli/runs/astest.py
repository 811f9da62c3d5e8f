"""`fsm-llm runs export --as-test`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fsm_llm.cli.screen import Screen

if TYPE_CHECKING:
    from fsm_llm.runs import Runs

_LARGEST = 1_000_000  # bytes of a file that is looked into


def as_test_file(
    screen: Screen, runs: Runs, run_id: str, flow: str | None, output: Path | None, reveal: bool
) -> str:
    from fsm_llm.testing import dump_tests, export_test
    from fsm_llm.testing.finding import named_from

    name, folder = runs.get(run_id).name, output.parent if output else Path()
    flow = flow or _flow_named(name, folder)
    exported = export_test(runs, run_id, flow=flow, reveal=reveal)
    remarks = list(exported.remarks)
    if not flow:
        remarks.append(f"no file here is the flow {name!r}; add `flow:` to the test, or use --flow")
    for remark in remarks:
        screen.remark(("warning: ", "bold yellow"), remark)
    return dump_tests(named_from(folder, flow) if flow else "", [exported.test])


def _flow_named(name: str, folder: Path) -> str | None:
    """A run keeps its definition, but not where that came from."""
    from fsm_llm.apps import BUNDLED
    from fsm_llm.formats import inspect_definition

    for home in dict.fromkeys([folder, Path()]):
        files = (x for suffix in ("json", "yaml", "yml") for x in sorted(home.glob(f"*.{suffix}")))
        small = (each for each in files if each.is_file() and each.stat().st_size <= _LARGEST)
        found = [x for x in small if (own := inspect_definition(x).definition) and own.name == name]
        if len(found) == 1:
            return str(found[0])
    return name if name in BUNDLED else None
