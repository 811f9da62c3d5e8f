"""What came of running tests. Nothing here holds a secret."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Literal

from fsm_llm.testing.coverage import Coverage
from fsm_llm.types import Problem, Record, Usage

Mode = Literal["dictated", "replay", "live"]
Verdict = Literal["passed", "failed", "skipped"]


def total(usages: Iterable[Usage]) -> Usage:
    each = list(usages)
    dollars = [usage.dollars for usage in each if usage.dollars is not None]
    return Usage(
        sum(usage.requests for usage in each),
        sum(usage.tokens_in for usage in each),
        sum(usage.tokens_out for usage in each),
        sum(dollars, 0.0) if len(dollars) == len(each) else None,
    )


@dataclass
class Trial:
    """One try of a test. It stops at the first step that fails."""

    failures: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)
    has_compared: bool = False
    turns: int = 0  # the user's messages
    calls: int = 0  # the flow's model calls, and what they took
    usage: Usage = field(default_factory=Usage)
    user_calls: int = 0  # the simulated user's
    user_usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    path: set[str] = field(default_factory=set)

    @property
    def passed(self) -> bool:
        return not self.failures

    def as_dict(self) -> Record:
        problems = {key: [*map(_placed, getattr(self, key))] for key in ("failures", "notes")}
        own = {k: x for k, x in asdict(self).items() if k not in ("has_compared", "path")}
        return {"passed": self.passed, **own, **problems}


def _placed(problem: Problem) -> Record:
    return {"path": problem.path, "line": problem.line, "message": problem.message}


@dataclass(frozen=True)
class Outcome:
    """Of one test."""

    file: str
    name: str
    line: int | None
    mode: Mode
    has_goal: bool = False
    trials: list[Trial] = field(default_factory=list)
    min_pass_rate: float = 100  # per cent, as all rates are
    skipped: str = ""  # the reason

    @property
    def passes(self) -> int:
        return sum(trial.passed for trial in self.trials)

    @property
    def pass_rate(self) -> float | None:
        return 100 * self.passes / len(self.trials) if self.trials else None

    @property
    def status(self) -> Verdict:
        if self.skipped:
            return "skipped"
        return "passed" if (self.pass_rate or 0) >= self.min_pass_rate else "failed"

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    @property
    def notes(self) -> list[Problem]:
        return list(dict.fromkeys(note for trial in self.trials for note in trial.notes))

    @property
    def failures(self) -> list[Problem]:
        return list(dict.fromkeys(each for trial in self.trials for each in trial.failures))

    def explanation(self) -> list[str]:
        """The first try that failed, as it went; and then why each failed."""
        failed = next((trial for trial in self.trials if not trial.passed), None)
        return [*(failed.transcript if failed else ()), *map(self.located, self.failures)]

    def located(self, problem: Problem) -> str:
        return f"{self.file}:{problem.line}: {problem.message}"

    def as_dict(self) -> Record:
        keys = ("file", "name", "line", "mode", "has_goal", "status", "skipped", "pass_rate")
        own = {key: getattr(self, key) for key in keys}
        return {**own, "trials": [trial.as_dict() for trial in self.trials]}


@dataclass(frozen=True)
class Report:
    tests: list[Outcome]
    coverage: list[Coverage]  # for each flow
    min_coverage: float = 0

    def count(self, status: Verdict) -> int:
        return sum(test.status == status for test in self.tests)

    @property
    def undercovered(self) -> list[Coverage]:
        return [each for each in self.coverage if each.percent < self.min_coverage]

    @property
    def passed(self) -> bool:
        """Not if all were skipped."""
        return bool(self.count("passed")) and not (self.count("failed") or self.undercovered)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        """What `assert report` shows."""
        failed = (test for test in self.tests if test.status == "failed")
        lines = [f"{test.name}: {test.located(x)}" for test in failed for x in test.failures]
        lines += [each.summary for each in self.undercovered]
        return "\n".join([self.summary, *lines])

    @property
    def summary(self) -> str:
        counts = ((self.count(each), each) for each in ("passed", "failed", "skipped"))
        return ", ".join(f"{number} {status}" for number, status in counts if number)

    def as_dict(self) -> Record:
        return {
            "passed": self.passed,
            "counts": {each: self.count(each) for each in ("passed", "failed", "skipped")},
            "tests": [test.as_dict() for test in self.tests],
            "coverage": [each.as_dict() for each in self.coverage],
        }
