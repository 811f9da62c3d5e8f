"""Checking a flow. The real runtime plays each counter-example before it is reported."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, replace

from fsm_llm.check.doubts import doubts
from fsm_llm.check.inspection import Inspection
from fsm_llm.check.logic.solver import OutOfTime, Solver
from fsm_llm.check.model.graph import Goal
from fsm_llm.check.report import CheckReport, CounterExample, Finding, Verdict
from fsm_llm.check.search.walk import Path
from fsm_llm.dialog import find_problems
from fsm_llm.formats.document import P
from fsm_llm.formats.load import located
from fsm_llm.host.compiled import Setup
from fsm_llm.machine import FSMDefinition
from fsm_llm.machine.diagram.infix import infix
from fsm_llm.machine.graph import actions_in, keys_in_rules
from fsm_llm.machine.nesting import nested_place
from fsm_llm.program.rehearsal import Stage
from fsm_llm.types import ConfigurationError, InvariantError, Place, suggest

TIMEOUT = 20.0
_TO_SHORTEN = 3.0  # seconds for each counter-example, at most
TO_TELL = 4.0  # seconds for each, even when time has run out
_MARK = "the one in question"


def check_flow(
    definition: FSMDefinition,
    source: str = "",
    setup: Setup | None = None,
    *,
    timeout: float = TIMEOUT,
    given: Collection[str] = (),
) -> CheckReport:
    """`source` is the definition's file, for the lines of findings."""
    began, setup = time.perf_counter(), setup or Setup()
    refuse_wrong(definition, timeout, given)
    solver, machines = Solver(timeout), list(_machines(definition, (), given))
    verdicts: list[Verdict] = []
    findings: list[Finding] = []
    for number, (at, machine, keys) in enumerate(machines):
        halts = setup.error_mode == "raise"
        with solver.within((solver.deadline - time.monotonic()) / min(len(machines) - number, 2)):
            inspection = Inspection(machine, solver, setup.handlers, keys, halts=halts)
            judge = _Judge(inspection, machine, setup, solver, is_top=not at)
            own = [judge.verdict(index) for index in range(len(machine.invariants))]
            verdicts += (_within(at, each) for each in own)
            found = [*filter(None, map(_as_finding, own)), *inspection.findings()]
            findings += (_within(at, each) for each in found)
    findings += _of_validation(definition, {each.at for each in findings if each.kind == "no-end"})
    seconds = time.perf_counter() - began
    placed = located([*verdicts, *findings], source)
    verdicts = [each for each in placed if isinstance(each, Verdict)]
    findings = [each for each in placed if isinstance(each, Finding)]
    return CheckReport(source, definition.name, verdicts, findings, seconds)


def refuse_wrong(definition: FSMDefinition, timeout: float, given: Collection[str]) -> None:
    if isinstance(timeout, bool) or not (isinstance(timeout, int | float) and timeout > 0):
        raise ConfigurationError(
            f"the timeout must be a number of seconds above 0, not {timeout!r}"
        )
    if isinstance(given, str):
        raise ConfigurationError(f"given= takes a list of keys; write [{given!r}]")
    known = sorted({*(definition.fields or ()), *keys_in_rules(definition)})
    for key in given:
        if key not in known:
            raise ConfigurationError(f"the flow has no key {key!r}; {suggest(str(key), known)}")


def _machines(
    definition: FSMDefinition, at: Place, given: Collection[str]
) -> Iterator[tuple[Place, FSMDefinition, Collection[str]]]:
    """Each of the family, with its place and the keys that it is started with."""
    yield at, definition, given
    for name, state in definition.flat.states.items():
        if (work := state.invoke) and work.machine:
            place = nested_place(("states", name, "invoke", "machine"))
            yield from _machines(work.machine, (*at, *place), work.args)
    for name, actor in definition.actors.items():
        args = [
            key for _, each in actions_in(definition) if each.spawn == name for key in each.args
        ]
        if actor.tools is None:  # else it is made at run time
            yield from _machines(actor.machine, (*at, "actors", name, "machine"), args)


def _of_validation(definition: FSMDefinition, traps: set[Place]) -> Iterator[Finding]:
    """Such as a misspelt key, which a proof takes for one that the host gives."""
    for each in find_problems(definition):
        if each.at not in traps:
            yield Finding(**asdict(each), kind="validation")


def _within(at: Place, problem: P) -> P:
    return replace(problem, at=(*at, *nested_place(problem.at)))


def _as_finding(verdict: Verdict) -> Finding | None:
    if example := verdict.counter_example:
        run = "the shortest run" if example.is_shortest else "the shortest run found in time"
        message = f"{verdict.message}, and this can be broken"
        cure = "if the handler does no such thing, give it .writes(...); " * example.needs_handler
        return Finding(verdict.at, message, f"{cure}{run} is below", kind="broken-invariant")
    if verdict.verdict == "unknown":
        message = f"it is unknown whether {verdict.message}: {verdict.reason}"
        return Finding(verdict.at, message, "", "warning", kind="unknown")
    return None


class _Judge:
    def __init__(
        self,
        inspection: Inspection,
        machine: FSMDefinition,
        setup: Setup,
        solver: Solver,
        *,
        is_top: bool,
    ) -> None:
        self._inspection, self._machine, self._setup = inspection, machine, setup
        self._solver, self._is_top = solver, is_top

    def verdict(self, index: int) -> Verdict:
        invariant, goal = self._machine.invariants[index], self._inspection.broken[index]
        about = f" ({invariant.description})" if invariant.description else ""
        rule = f"`{infix(invariant.requires)}`{about}"
        blank = Verdict(
            ("invariants", index), f"{invariant.state!r} requires {rule}", state=invariant.state
        )
        verdicts = self._inspection.verdicts
        if goal in verdicts.never:
            return replace(blank, verdict="proved")
        shorter, is_shortest = verdicts.shortest(goal, _TO_SHORTEN)
        paths = [each for each in (shorter, verdicts.paths.get(goal)) if each]
        for path in paths:
            if example := self._shown(index, path, is_shortest and path is paths[0]):
                return replace(blank, verdict="broken", counter_example=example)
        return replace(blank, reason=self._reason(index, goal, paths))

    def _shown(self, index: int, path: Path, is_shortest: bool) -> CounterExample | None:
        story = None
        with suppress(OutOfTime), self._solver.granted(TO_TELL):
            story = self._inspection.story(path)
        if story is None:
            return None
        # The runtime names the first that is broken, so this one goes first, under a known name.
        invariants = list(self._machine.invariants)
        marked = invariants.pop(index).model_copy(update={"description": _MARK})
        machine = self._machine.model_copy(update={"invariants": [marked, *invariants]})
        done = Stage(machine, self._setup).play(story)
        if not (isinstance(done.error, InvariantError) and _MARK in str(done.error)):
            return None
        own = self._machine.invariants[index].description or f"invariants[{index}]"
        steps = done.test["steps"]
        steps[-1]["expect"] = {"status": "failed", "error": "broken"}
        test = (
            {"name": f"breaks {own}", **done.test}
            if self._is_top and not done.has_handled
            else None
        )
        ending = f"     the run fails: {str(done.error).replace(_MARK, own)}"
        return CounterExample(
            [*done.transcript, ending], test, len(steps) - 1, is_shortest, done.has_handled
        )

    def _reason(self, index: int, goal: Goal, paths: list[Path]) -> str:
        subject, verdicts = self._inspection.subject, self._inspection.verdicts
        rule = subject.memory.holds(self._machine.invariants[index].requires)
        edges = paths[0] if paths else verdicts.edges or []
        if not (paths or goal in verdicts.possible):
            return next(
                (x for x in doubts(subject, rule, edges) if "multiplies" in x), verdicts.obstacle
            )
        unshown = (
            "it may be broken in a way that could not be brought about, as by a late timer, "
            "a handler after a failure, or a value that is converted to its field's type"
        )
        return next(doubts(subject, rule, edges), unshown)
