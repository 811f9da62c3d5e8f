"""The checker beside the real runtime, run through everything that small machines can do."""

import os
import re

import pytest

from fsm_llm import Program
from fsm_llm.testing import ScriptedOracle
from tests.check.machines import Exhaustion, random_flow

MORE = int(os.environ.get("CHECK_SEEDS", "0"))


def flat(path):
    return re.sub(r"(?<=.)\.states\.", ".", path).removesuffix(".conditions")


def disagreements(flow):
    seen = Exhaustion(flow, most=400 if MORE else 100).run()
    report = Program.from_fsm(flow, oracle=ScriptedOracle()).check()
    for number, verdict in enumerate(report.invariants):
        turns, example = seen.broken.get(number), verdict.counter_example
        if turns is not None and verdict.verdict == "proved":
            yield f"unsound: {verdict.path} is proved, and a run breaks it"
        elif turns is not None and not example:
            yield f"weak: {verdict.path} is unknown, and a run breaks it: {verdict.reason}"
        elif verdict.verdict == "unknown":
            yield f"weak: {verdict.path} is unknown: {verdict.reason}"
        elif turns is not None and example.is_shortest and "after" not in str(flow):
            yield from [f"unsound: {verdict.path} breaks in {turns} turns"] * (
                example.turns > turns
            )
    for finding in report.findings:
        if (
            finding.kind in ("dead-state", "dead-guard", "shadowed")
            and flat(finding.path) in seen.places
        ):
            yield f"unsound: a run gets to {finding}"
        elif finding.kind == "unknown" and not finding.at:
            yield f"weak: {finding}"
    warned = {flat(x.path) for x in report.findings if x.kind == "unset-field"}
    if all(each.at for each in report.findings):  # else time has run out, and it says so
        yield from (
            f"unsound: {x} has a gap" for x in seen.unset if f"states.{x}.say" not in warned
        )


@pytest.mark.parametrize("seed", range(MORE or 16))
def test_flat_machines(seed):
    """Each gets a verdict too, unless time runs out."""
    found = disagreements(random_flow(seed))
    assert not [each for each in found if each.startswith("unsound") or "allow more" not in each]


@pytest.mark.parametrize("seed", range(MORE or 8))
def test_statecharts(seed):
    found = disagreements(random_flow(seed, is_chart=True))
    assert not [each for each in found if each.startswith("unsound")]
