"""Running files of conversation tests."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timezone
from functools import cached_property
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from fsm_llm.host import Models
from fsm_llm.runtime import Oracle
from fsm_llm.testing import recording
from fsm_llm.testing.answers import Answers, Dictated, Live, Replayed
from fsm_llm.testing.cases import Case
from fsm_llm.testing.coverage import coverage_of
from fsm_llm.testing.finding import find_files, flow_beside
from fsm_llm.testing.flows import Flow, FlowSource, ToolSource, find_flow
from fsm_llm.testing.names import Names
from fsm_llm.testing.outcomes import Mode, Outcome, Report, Trial
from fsm_llm.testing.playing import Player
from fsm_llm.testing.reading import read_cases
from fsm_llm.testing.recording import AGAIN, Take
from fsm_llm.types import (
    ConfigurationError,
    DefinitionError,
    Problem,
    Record,
    ToolError,
    require_count,
    suggest,
)

_LOST = "a secret in an answer is not in the test as written, so the recording may not replay"


@dataclass(frozen=True)
class Options:
    """How to run tests. With no model and no `replay`, their answers are dictated."""

    model: str | None = None
    oracle: Oracle | None = None
    live: bool = False  # on the default model
    user_model: str | None = None
    repeat: int = 1
    min_pass_rate: float = 100
    record: bool = False
    replay: bool = False
    provider: Record = field(default_factory=dict)  # such as api_base and price

    def __post_init__(self) -> None:
        require_count("repeat", self.repeat, 1)
        if not 1 <= self.min_pass_rate <= 100:
            raise ConfigurationError("the least pass rate is in per cent, from 1 to 100")
        if self.replay and self.is_live:
            raise ConfigurationError(
                "a replay calls no model; give --replay, or --model and the like"
            )
        if not self.is_live and (self.repeat > 1 or self.user_model or self.provider):
            raise ConfigurationError(
                "these settings are for a live run; add --model NAME or --live"
            )

    @property
    def is_live(self) -> bool:
        return bool(self.model or self.oracle or self.live or self.record)

    @cached_property
    def models(self) -> Models:
        return Models(self.oracle, self.model, None, {}, **self.provider)


class Suite:
    """The tests of one file, checked against their flow. Raises `DefinitionError`."""

    def __init__(
        self, path: Path, flow: FlowSource | None = None, tools: ToolSource | None = None
    ) -> None:
        self.file = read_cases(path)
        self.cases = self.file.cases.tests
        self.flow = self._own_flow() if flow is None else find_flow(flow)
        if tools is not None:
            self.flow = self.flow.with_tools(tools)
        elif own := self.file.cases.tools:
            try:
                self.flow = self.flow.with_tools(path.parent / own)
            except ToolError as error:
                raise self.file.refusal([Problem(("tools",), str(error))]) from error
        names = Names(self.flow)
        found = (names.problems(case, ("tests", index)) for index, case in enumerate(self.cases))
        if problems := [problem for each in found for problem in each]:
            raise self.file.refusal(problems)
        self._recording = recording.recording_of(path)

    def _own_flow(self) -> Flow:
        path = self.file.path
        if not (name := self.file.cases.flow or flow_beside(path)):
            cure = "add `flow: FILE`, or name one on the command line"
            raise self.file.refusal([Problem((), "this names no flow", cure)])
        try:
            return find_flow(name, path.parent)
        except DefinitionError as error:
            if error.problems[0].line or error.problems[0].at:
                raise  # it is there, and has mistakes of its own
            raise self.file.refusal([Problem(("flow",), str(error))]) from error
        except (ConfigurationError, ToolError) as error:
            raise self.file.refusal([Problem(("flow",), str(error))]) from error

    @cached_property
    def _takes(self) -> dict[str, Take]:
        return recording.read_recording(self._recording)

    def run(self, index: int, options: Options) -> Outcome:
        case, line = self.cases[index], self.file.line_of(("tests", index))
        mode, skipped = self._mode(case, options), ""
        if mode == "live":
            trials = self._live(case, options)
        elif mode == "replay":
            trials = self._replayed(case)
        elif case.goal:
            trials, skipped = [], "a goal needs a model; use --model NAME, or --record it once"
        else:
            answers = Dictated(self.flow.definition)
            trials = [Player(self.flow, case, answers, self._now(case)).play()]
            if trials[0].passed and not trials[0].has_compared:
                skipped = "all that it expects is what a model writes; use --model or a recording"
        for trial in trials:
            trial.failures = self._located(trial.failures, index)
            trial.notes = self._located(trial.notes, index)
        least, file = options.min_pass_rate, str(self.file.path)
        return Outcome(file, case.name, line, mode, bool(case.goal), trials, least, skipped)

    def _located(self, problems: list[Problem], index: int) -> list[Problem]:
        placed = (replace(each, at=("tests", index, *each.at)) for each in problems)
        return [replace(each, line=self.file.line_of(each.at)) for each in placed]

    def _mode(self, case: Case, options: Options) -> Mode:
        if options.is_live:
            return "live"
        is_wanted = self.file.cases.replay if case.replay is None else case.replay
        is_needed = case.goal and case.name in self._takes
        return "replay" if options.replay or is_wanted or is_needed else "dictated"

    def _now(self, case: Case, otherwise: float | None = None) -> float:
        if not (moment := case.now or self.file.cases.now):
            return int(time.time()) if otherwise is None else otherwise
        zone = self.flow.definition.timezone
        local = moment.tzinfo or (ZoneInfo(zone) if zone else timezone.utc)
        return moment.replace(tzinfo=local).timestamp()

    def _live(self, case: Case, options: Options) -> list[Trial]:
        models, now, trials, tapes = options.models, self._now(case), [], []
        takes = self._takes if options.record else {}  # a bad file is found before money is spent
        known = {"model": models.name, "price": options.provider.get("price")}
        models.warm()
        for _ in range(options.repeat):
            answers = Live(models.oracle_for)
            player = Player(self.flow, case, answers, now, **known)
            trials.append(trial := player.play(options.user_model))
            if answers.outage:
                answers.outage.args = (player.secrets.hide(str(answers.outage)),)
                raise answers.outage
            if options.record:
                tape, is_whole = recording.concealed(answers.tape, case, player.secrets)
                tapes.append(tape)
                trial.notes += [Problem((), _LOST)] * (not is_whole)
        if options.record:
            takes[case.name] = Take(model=models.name, now=now, trials=tapes)
            kept = {each.name: takes[each.name] for each in self.cases if each.name in takes}
            recording.write_recording(self._recording, kept)
        return trials

    def _replayed(self, case: Case) -> list[Trial]:
        if not (take := self._takes.get(case.name)):
            message = f"{self._recording} has no test of this name; {AGAIN}"
            if not self._takes:
                message = f"there is no {self._recording}; make it with --record"
            return [Trial([Problem((), message)])]
        tapes: list[Answers] = [Replayed(recording.restored(each, case)) for each in take.trials]
        now = self._now(case, take.now)
        return [Player(self.flow, case, each, now, model=take.model).play() for each in tapes]


def run_tests(
    *targets: str | os.PathLike[str],
    flow: FlowSource | None = None,
    tools: ToolSource | None = None,
    select: str = "",
    min_coverage: float = 0,
    on_outcome: Callable[[Outcome], object] | None = None,
    **settings: Any,
) -> Report:
    """Run the tests in these files and folders, or beside these flows, as `fsm-llm test` does.

    `flow` and `tools` stand in for the files' own, and `select` is a part of a test's name. The
    settings are the fields of `Options`; any other, such as `api_base`, goes to the provider.
    """
    own = {key: settings.pop(key) for key in Options.__dataclass_fields__ if key in settings}
    options = Options(**own, provider={k: x for k, x in settings.items() if x is not None})
    if not (min_coverage == 0 or 1 <= min_coverage <= 100):
        raise ConfigurationError("the least coverage is in per cent, from 1 to 100")
    # All are read before any runs, so that a slip in the last does not come after an hour.
    files = find_files([os.fspath(each) for each in targets])
    suites = [Suite(path, named if flow is None else flow, tools) for path, named in files]
    chosen = [
        (suite, index)
        for suite in suites
        for index, case in enumerate(suite.cases)
        if select.casefold() in case.name.casefold()
    ]
    if not chosen:
        names = (case.name for suite in suites for case in suite.cases)
        raise ConfigurationError(f"no test has {select!r} in its name; {suggest(select, names)}")
    outcomes = []
    paths: dict[str, tuple[Flow, set[str]]] = {}
    for suite, index in chosen:
        outcomes.append(outcome := suite.run(index, options))
        key = os.path.realpath(suite.flow.path or suite.flow.label)
        _, path = paths.setdefault(key, (suite.flow, set()))
        if outcome.status == "passed":
            path.update(*(trial.path for trial in outcome.trials if trial.passed))
        if on_outcome:
            on_outcome(outcome)
    return Report(outcomes, [coverage_of(*each) for each in paths.values()], min_coverage)
