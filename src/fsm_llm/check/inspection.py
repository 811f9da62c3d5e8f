"""One machine, looked into: the goals that are asked about, and what their verdicts mean."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from fsm_llm.check.logic.solver import OutOfTime, Solver
from fsm_llm.check.model.graph import Goal
from fsm_llm.check.model.subject import Subject, texts_with
from fsm_llm.check.report import Finding
from fsm_llm.check.search.decide import Verdicts
from fsm_llm.check.search.induct import leading_to
from fsm_llm.check.search.walk import Path
from fsm_llm.check.story import Story, story_of
from fsm_llm.check.tools import tool_findings
from fsm_llm.handlers import FSMHandler
from fsm_llm.machine.definition import FSMDefinition, Transition
from fsm_llm.machine.graph import guard_of, moves_in
from fsm_llm.machine.nesting import ancestors
from fsm_llm.runtime.logic import keys_read
from fsm_llm.runtime.template import as_text
from fsm_llm.types import Json, Place, Problem, Record, suggest

END = Goal("end")


def name_of(at: Place) -> str:
    return Problem(at, "").path


class Inspection:
    """Its places are those of the flat form. With an `ending`, it only looks for a run that ends
    with those values."""

    def __init__(
        self,
        definition: FSMDefinition,
        solver: Solver,
        handlers: Sequence[FSMHandler] = (),
        given: Collection[str] = (),
        *,
        halts: bool = False,
        shows_all: bool = False,
        ending: Record | None = None,
    ) -> None:
        self.subject = subject = Subject(
            definition, handlers, given, halts=halts, ending=ending or {}
        )
        self._solver, self._moves = solver, list(moves_in(definition))
        self.broken = [
            Goal("broken", f"invariants[{n}]") for n in range(len(definition.invariants))
        ]
        goals = [*self.broken, *(Goal("entered", f"states.{name}") for name in subject.states)]
        for at, _ in self._moves:
            goals += (Goal(kind, name_of(at)) for kind in ("tried", "holds", "taken"))
        for name, state in subject.states.items():
            goals += (Goal("unset", f"states.{name}", x) for x in subject.templates.get(name, ()))
            if state.invoke and state.invoke.on_error:
                goals.append(Goal("taken", f"states.{name}.invoke.on_error"))
        if shows_all:
            goals = [each for each in goals if each.kind in ("entered", "taken")]
        if ending is not None:
            goals, shows_all = [END], True
        self._verdicts = Verdicts(subject, goals, solver, shows_all=shows_all)

    @cached_property
    def verdicts(self) -> Verdicts:
        return self._verdicts.decide()

    def story(self, path: Path) -> Story | None:
        return story_of(self.subject, path, self._solver, self._within)

    def _within(self, state: str, returned: Record | None) -> Story | None:
        """A run of the machine that the state invokes."""
        if returned is None:
            return Story(steps=[{"user": "cancel", "understood": {"interruption": "cancel"}}])
        child, work = self.subject.definition.children[state], self.subject.states[state].invoke
        truths = {key: value for key, value in returned.items() if isinstance(value, bool)}
        for ending in (returned, truths, {}):
            own = Inspection(child, self._solver, given=work.args if work else (), ending=ending)
            with suppress(OutOfTime), self._solver.within(self._solver.left() / 3):
                if path := own.verdicts.paths.get(END):
                    return own.story(path)
        return None

    def findings(self) -> Iterator[Finding]:
        never = self.verdicts.never
        dead = {x for x in self.subject.states if Goal("entered", f"states.{x}") in never}
        for name in self.subject.states:
            if name in dead and dead.isdisjoint(ancestors(name)):
                cure = "mend the rules on the ways to it, or remove it"
                yield Finding(
                    ("states", name), "no run can enter this state", cure, kind="dead-state"
                )
        for at, move in self._moves:
            if Goal("taken", name_of(at)) in never and not (at[0] == "states" and at[1] in dead):
                yield from self._never_taken(at, move)
        yield from self._traps()
        yield from self._templates()
        yield from (each for each in tool_findings(self.subject) if each.at[1] not in dead)
        yield from self._undecided()

    def _never_taken(self, at: Place, move: Transition) -> Iterator[Finding]:
        never, place = self.verdicts.never, name_of(at)
        if Goal("tried", place) in never:
            if "after" in at[::2]:
                cure = "shorten the delay, or remove it"
                message = "the state is always left before this timer fires"
                yield Finding(at, message, cure, "warning", kind="shadowed")
            else:
                message, cure = "the state never gets as far as trying this", "remove it"
                yield Finding(at, message, cure, "warning", kind="shadowed")
        elif Goal("holds", place) in never:
            message = "these conditions can never hold here"
            yield Finding(
                (*at, "conditions"), message, self._cure(guard_of(move)), kind="dead-guard"
            )
        else:
            rivals = [
                name_of(other[len(at) - 2 :])
                for other, _ in self._moves
                if other[:-1] == at[:-1] and Goal("taken", name_of(other)) not in never
            ]
            winner = " or ".join(rivals) if 0 < len(rivals) < 4 else "another transition"
            message = f"it is never taken: whenever it could be, {winner} is"
            cure = "give it a lower priority number, or remove it"
            yield Finding(at, message, cure, "warning", kind="shadowed")

    def _cure(self, guard: Json) -> str:
        subject, keys = self.subject, keys_read(guard)
        for key in keys:
            options = subject.options_of(key)
            known = {as_text(each).casefold() for each in options}
            texts = texts_with(key, guard)
            if options and (strays := [x for x in texts if x.casefold() not in known]):
                return (
                    f"{key!r} is never {strays[0]!r}; {suggest(strays[0], map(as_text, options))}"
                )
        cure = "compare them with the fields' limits, and with the rules on the way here"
        hosts = subject.schemas.keys() - {*subject.fields.by_name, *subject.given}
        key = next((each for each in keys if each in hosts), "")
        return f"{cure}; if the initial context sets {key!r}, use --given {key}" if key else cure

    def _traps(self) -> Iterator[Finding]:
        """Giving up and going back for a correction do not count as ways to an end."""
        states, edges = self.subject.states, self.verdicts.edges or []
        goals = {name: Goal("entered", f"states.{name}") for name in states}
        # A run that fails at an end's door has a broken invariant to show for it.
        ends = {goals[name] for name, x in states.items() if x.is_final and "." not in name}
        last = [each for each in edges if not ends.isdisjoint(each.goals)]
        onward = [each for each in edges if not each.is_repair]
        ending = leading_to(onward, (each.source for each in last if not each.is_repair))
        free = {goal for x in edges if x.target in ending for goal in x.goals}
        free |= {goal for each in last for goal in each.goals}
        stuck = {goal for x in edges if x.target is not None for goal in x.goals} - free
        names = {name for name in states if ends and goals[name] in stuck}
        message, cure = "no run can come to an end from here", "add a transition that can hold"
        for name in (x for x in names if names.isdisjoint(ancestors(x))):
            yield Finding(("states", name), message, cure, "warning", kind="no-end")

    def _templates(self) -> Iterator[Finding]:
        shown = {*self.verdicts.paths, *self.verdicts.possible}
        cure = "give the field a default, or require it on every way here"
        for name, keys in self.subject.templates.items():
            for key in (x for x in keys if Goal("unset", f"states.{name}", x) in shown):
                message = f"{key!r} may not be set when this is said, and would leave a gap"
                yield Finding(("states", name, "say"), message, cure, "warning", kind="unset-field")

    def _undecided(self) -> Iterator[Finding]:
        verdicts = self.verdicts
        goals = [x for x in verdicts.open if x.kind != "broken" and x not in verdicts.possible]
        if places := list(dict.fromkeys(each.place for each in goals)):
            more = f" and {len(places) - 3} more" * (len(places) > 3)
            message = f"it is unknown what runs can do at {', '.join(places[:3])}{more}"
            yield Finding((), f"{message}: {verdicts.obstacle}", "", "warning", kind="unknown")
