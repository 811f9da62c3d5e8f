"""What a flat machine's shape says of its marks: which fields can change while one lasts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from fsm_llm.check.model.subject import Subject
from fsm_llm.machine.graph import explore, guard_of, repair_states
from fsm_llm.runtime.logic import EVERYTHING, keys_read


class Reach(NamedTuple):
    """What may happen to fields while a state's mark lasts."""

    asked: set[str]
    written: set[str]  # by `set` or a handler, to anything
    restarted: set[str]


How = tuple[bool, bool, bool]  # whether a field is in each of those


@lru_cache(maxsize=1)
def changes_by_state(subject: Subject) -> dict[str, dict[str, How]]:
    """For each asking state, the fields that going back to it must be able to change.

    A change is put off if nothing looks at the field before the next asking states, and those
    can make it too. So a long flow has few at each state, and not all of its fields.
    """
    reaches, found = _reaches(subject), dict[str, dict[str, How]]()
    vouching = {*subject.vouchers}.union(*subject.vouchers.values())
    for state, reach in reaches.items():
        used, following = _until_asked(subject, state)
        keys = used | vouching
        for other in following:
            keys.update(*(own - theirs for own, theirs in zip(reach, reaches[other], strict=True)))
        found[state] = {
            key: (key in reach.asked, key in reach.written, key in reach.restarted)
            for key in subject.fields.by_name
            if key in keys or EVERYTHING in keys or subject.handlers
        }
    return found


def _until_asked(subject: Subject, state: str) -> tuple[set[str], set[str]]:
    """The keys that are used from this state up to the next asking ones; and those."""
    states, asks = subject.states, subject.fields.asks
    repairs = [*repair_states(subject.definition).values()]
    onward = [*states[state].targets, *repairs]
    reached = {*explore(onward, lambda name: () if asks.get(name) else states[name].targets)}
    following = {name for name in reached if asks.get(name)}
    invariants = (x for x in subject.definition.invariants if x.state in (state, *reached))
    used = {*asks[state], *keys_read([each.requires for each in invariants])}
    for name in {state} | (reached - following):
        used.update(subject.templates.get(name, ()))
        for move in states[name].transitions:
            used.update(move.set, keys_read([guard_of(move), *move.set.values()]))
        if work := states[name].invoke:
            used.update(work.returns, keys_read([*work.args.values()]), filter(None, [work.into]))
    return used, following


def _reaches(subject: Subject) -> dict[str, Reach]:
    states, fields = subject.states, subject.fields
    repairs = list(repair_states(subject.definition).values())
    onward = {name: [*state.targets, *repairs] for name, state in states.items()}
    calm = {name: [] if state.invoke else onward[name] for name, state in states.items()}
    # Where a list of marks may begin: at the start, and after anything has acted.
    roots = [subject.definition.initial_state]
    roots += [t for n, s in states.items() if s.invoke or subject.handlers for t in onward[n]]
    roots += states if subject.handlers else ()
    before = _marked_before(roots, calm, {name for name, asks in fields.asks.items() if asks})
    may_restart = subject.definition.repairs.restart
    # Entering one of these takes a state's mark away.
    erasers = {x: {x, *before.get(x, ())} for x in subject.behind}
    for name, own in subject.behind.items():
        for each in own & erasers.keys():
            erasers[each].add(name)
    regions = {name: _region(name, calm, own) for name, own in erasers.items()}
    firsts = set(explore(roots, lambda name: () if fields.asks.get(name) else calm[name]))

    def heirs(first: str) -> Iterator[str]:
        """The states whose marks may be the first, once this one's is gone."""
        region = regions.get(first, ())
        for eraser in {t for name in region for t in calm[name]} & subject.behind.keys():
            if first in subject.behind[eraser]:
                yield from (x for x in (eraser, *region) if x not in subject.behind[eraser])

    firsts = set(explore(firsts, heirs))

    def reach_of(state: str) -> Reach:
        region, erasing = regions[state], erasers[state]
        moves = (move for n in region if calm[n] for move in states[n].transitions)
        written = {k for move in moves if move.target_state not in erasing for k in move.set}
        cleared = explore([state] * (may_restart and state in firsts), fields.forward.__getitem__)
        return Reach({*asked_in(region)}, written | subject.handled, {*asked_in(set(cleared))})

    def asked_in(names: set[str]) -> Iterator[str]:
        return (key for name in names for key in fields.asks.get(name, ()))

    return {name: reach_of(name) for name, asks in fields.asks.items() if asks}


def _region(state: str, onward: dict[str, list[str]], stops: set[str]) -> set[str]:
    return set(explore([state], lambda name: (each for each in onward[name] if each not in stops)))


def _marked_before(
    roots: list[str], onward: dict[str, list[str]], asking: set[str]
) -> dict[str, set[str]]:
    """For each state, the asking ones that every way to it from a root goes through."""
    before: dict[str, set[str]] = {name: set() for name in roots}
    pending = list(before)
    for name in pending:  # it grows as sets shrink
        passed = before[name] | ({name} & asking)
        for target in onward[name]:
            if target not in before or not before[target] <= passed:
                before[target] = before.get(target, passed) & passed
                pending.append(target)
    return before
