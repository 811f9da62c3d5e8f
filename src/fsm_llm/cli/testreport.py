"""What `fsm-llm test` prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import fmean

from fsm_llm.cli.screen import Screen
from fsm_llm.testing.outcomes import Outcome, Report, Trial, total
from fsm_llm.types import Usage

_MARKS = {
    "passed": ("pass", "green"),
    "failed": ("FAIL", "bold red"),
    "skipped": ("skip", "yellow"),
}
_MARGIN = " " * 8


class Printer:
    def __init__(self, screen: Screen, is_verbose: bool) -> None:
        self._screen, self._is_verbose, self._file = screen, is_verbose, ""

    def outcome(self, test: Outcome) -> None:
        say = self._screen.say
        if test.file != self._file:
            say(((file := test.file), "bold"))
            self._file = file
        facts = "; ".join(_facts(test))
        say("  ", _MARKS[test.status], f"  {test.name}", (f"  ({facts})" * bool(facts), "dim"))
        lines = [test.skipped] * bool(test.skipped) + test.explanation()
        if self._is_verbose:
            talks = [line for trial in test.trials for line in (*trial.transcript, "")][:-1]
            lines = [*filter(None, [test.skipped]), *talks, *map(test.located, test.failures)]
        for line in lines:
            say(_MARGIN, line.replace("\n", f"\n{_MARGIN}"))
        for note in () if test.skipped else test.notes:
            say((_MARGIN + test.located(note), "yellow"))

    def summary(self, report: Report, *, lists_missed: bool) -> None:
        say = self._screen.say
        say()
        for each in report.coverage:
            is_low = each in report.undercovered
            least = f"; the least allowed is {report.min_coverage:g}%" * is_low
            say((each.summary + least, "red" if is_low else ""))
            missed = (*each.states.missed, *each.transitions.missed)
            for place in missed if lists_missed or is_low else ():
                line = f":{place.line}" if place.line else ""
                say(f"  {each.flow}{line}: ", (place.path, "cyan"), f": {place.message}")
        if goals := [trial for test in report.tests if test.has_goal for trial in test.trials]:
            reached = sum(trial.passed for trial in goals)
            say(f"Goals: {reached} of {len(goals)} tries succeeded, in {_effort(goals)}")
        if live := [x for test in report.tests if test.mode == "live" for x in test.trials]:
            passes, calls = sum(x.passed for x in live), sum(x.calls + x.user_calls for x in live)
            usage = total(part for x in live for part in (x.usage, x.user_usage))
            rate = f"{passes} of {len(live)} tries passed ({100 * passes // len(live)}%)"
            say(f"Live: {rate}; {calls:,} model calls, {_spent(usage)}")
        seconds = sum(test.seconds for test in report.tests)
        say((f"{report.summary} in {seconds:,.1f} s", "green" if report.passed else "bold red"))


def _facts(test: Outcome) -> Iterator[str]:
    if test.mode == "replay":
        yield "replayed"
    if len(test.trials) > 1:
        yield f"{test.passes} of {len(test.trials)} tries"
    if test.has_goal and test.trials:
        yield _effort(test.trials)
        if test.mode == "live":
            yield f"the bot spent {_spent(total(x.usage for x in test.trials))}"
            yield f"the user spent {_spent(total(x.user_usage for x in test.trials))}"


def _effort(trials: Sequence[Trial]) -> str:
    turns, calls = fmean(x.turns for x in trials), fmean(x.calls for x in trials)
    text = (
        f"{turns:.3g} turn{'s' * (turns != 1)} and {calls:.3g} call{'s' * (calls != 1)} of the bot"
    )
    return text + " on average" * (len(trials) > 1)


def _spent(usage: Usage) -> str:
    cost = "an unknown price" if usage.dollars is None else f"${usage.dollars:.4f}"
    return f"{usage.tokens:,} tokens for {cost}"
