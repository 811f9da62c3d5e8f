"""Which of a state's transitions is taken, as `machine.moves.chooser` has it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from fsm_llm.check.logic.formulas import Formula, and_, equal, firsts, not_, or_
from fsm_llm.check.model.subject import PICK, Subject
from fsm_llm.machine.compile import choice_of
from fsm_llm.machine.graph import guard_of
from fsm_llm.types import Record


class Choice(NamedTuple):
    """Its lists are in the order of the file."""

    places: list[str]
    guards: list[Formula]
    cases: list[Formula]  # when each is taken; and last, when none is
    reads: list[str]


@lru_cache(maxsize=16)
def choice_in(subject: Subject, name: str, may_pick: bool) -> Choice:
    state = subject.states[name]
    config, moves = choice_of(name, state), [*subject.forms[name].moves] if may_pick else []
    options = config["options"]
    guards = [subject.memory.holds(guard_of(each)) for each in state.transitions]
    picks = {target: equal(PICK, number) for number, target in enumerate(moves, 1)}
    order = sorted(
        range(len(options)), key=lambda i: (options[i]["otherwise"], options[i]["priority"])
    )
    ranked = [options[index] for index in order]
    is_picked = [picks.get(each["target"], False) for each in ranked]
    allowed = [
        and_(guards[index], or_(not options[index]["wording"], picked))
        for index, picked in zip(order, is_picked, strict=True)
    ]
    wins = firsts(allowed)
    if moves:
        wins = _with_pick(ranked, allowed, [*map(and_, allowed, is_picked)], wins)
    by_index = dict(zip(order, wins, strict=True))
    cases = [*(by_index[index] for index in range(len(options))), not_(or_(*allowed))]
    places = [f"states.{name}.transitions[{index}]" for index in range(len(options))]
    return Choice(places, guards, cases, config["reads"])


def _with_pick(
    ranked: Sequence[Record], allowed: list[Formula], picked: list[Formula], unaided: list[Formula]
) -> list[Formula]:
    """The model's pick wins, unless a rule with a lower priority number holds."""
    favoured = firsts(picked)

    def is_later_picked(option: Record) -> Formula:
        pairs = zip(ranked, favoured, strict=True)
        return or_(*(test for other, test in pairs if option["priority"] < other["priority"]))

    overruling = [
        x["logic"] and and_(holds, is_later_picked(x))
        for x, holds in zip(ranked, allowed, strict=True)
    ]
    is_unpicked, stands = not_(or_(*picked)), not_(or_(*overruling))
    ways = zip(unaided, firsts(overruling), favoured, strict=True)
    return [or_(and_(first, is_unpicked), over, and_(own, stands)) for first, over, own in ways]
