"""What a machine's shape says of its marks: which fields can change while one lasts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from fsm_llm.check.model.subject import Subject
from fsm_llm.machine.graph import (
    RUNTIME_KEYS,
    actions_in,
    events_of,
    explore,
    guard_of,
    keys_in_rules,
    moves_in,
    repair_states,
)
from fsm_llm.machine.nesting import ancestors
from fsm_llm.runtime.logic import EVERYTHING, keys_read
from fsm_llm.types import Place


class Reach(NamedTuple):
    """What may happen to fields while a state's mark lasts."""

    asked: set[str]
    written: set[str]  # by `set` or a handler, to anything
    restarted: set[str]


How = tuple[bool, bool, bool]  # whether a field is in each of those


def can_rewind(subject: Subject) -> bool:
    """Whether going back is the same wherever it comes from."""
    if not subject.definition.is_chart:
        return True
    exits = any(not each.emit for state in subject.states.values() for each in state.exit)
    read = keys_in_rules(subject.definition).union(*subject.templates.values())
    is_watched = read & {EVERYTHING, *RUNTIME_KEYS} - {"_event"}
    return not (subject.is_parallel or subject.handlers or subject.merges or exits or is_watched)


@lru_cache(maxsize=1)
def changes_by_state(subject: Subject) -> dict[str, dict[str, How]]:
    """For each asking state, the fields that going back to it must be able to change.

    A change is put off if nothing looks at the field before the next asking states, and those
    can make it too. So a long flow has few at each state, and not all of its fields.
    """
    reaches, found = _reaches(subject), dict[str, dict[str, How]]()
    vouching = {*subject.vouchers}.union(*subject.vouchers.values())
    anywhere = _used_by_chart(subject)
    for state, reach in reaches.items():
        used, following = _until_asked(subject, state)
        keys = used | vouching | anywhere
        for other in following:
            keys.update(*(own - theirs for own, theirs in zip(reach, reaches[other], strict=True)))
        found[state] = {
            key: (key in reach.asked, key in reach.written, key in reach.restarted)
            for key in subject.fields.by_name
            if key in keys or EVERYTHING in keys or subject.handlers
        }
    return found


def _is_reaction(at: Place) -> bool:
    return at[0] != "states" or at[2] != "transitions"


def _set_by_chart(subject: Subject) -> set[str]:
    """The keys that actions, events and timers write."""
    moves = (move for at, move in moves_in(subject.definition) if _is_reaction(at))
    tables = [*(x.set for x in moves), *(x.set or {} for _, x in actions_in(subject.definition))]
    return {key for table in tables for key in table}


def _used_by_chart(subject: Subject) -> set[str]:
    """The keys that anything uses but the plain transitions and the work of innermost states."""
    definition, states = subject.definition, subject.states
    outer = {name for name, state in states.items() if state.type == "compound"}
    logic = [each.requires for each in definition.invariants if each.state in outer]
    used = {key for state in (definition.top, *states.values()) for key in state.after}
    for at, move in moves_in(definition):
        if at[1] in outer or _is_reaction(at):
            logic += [guard_of(move), *move.set.values()]
            used.update(move.set)
    for _, action in actions_in(definition):
        logic += [*(action.set or {}).values(), *action.args.values(), *action.data.values()]
        used.update(action.set or (), filter(None, [action.into]))
    return {key.split(".")[0] for key in used}.union(keys_read(logic))


def _until_asked(subject: Subject, state: str) -> tuple[set[str], set[str]]:
    """The keys that are used from this state up to the next asking ones; and those."""
    states, asks = subject.states, subject.fields.asks
    forward = subject.fields.forward
    onward = [*forward[state], *repair_states(subject.definition).values()]
    reached = {*explore(onward, lambda name: () if asks.get(name) else forward[name])}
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
    onward = {name: [*fields.forward[name], *repairs] for name in states}
    # A statechart may leave a state before its work has begun.
    is_chart, by_chart = subject.definition.is_chart, _set_by_chart(subject)
    calm = {name: [] if x.invoke and not is_chart else onward[name] for name, x in states.items()}
    # Where a list of marks may begin: at the start, and after anything has acted.
    roots = [subject.definition.initial_state]
    roots += [each for name, state in states.items() if state.invoke for each in onward[name]]
    has_calls = any(each.call for _, each in actions_in(subject.definition))
    if subject.handlers or has_calls or (subject.sets and events_of(subject.definition)):
        roots += states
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
        sources = {each for name in region if calm[name] for each in (name, *ancestors(name)[:-1])}
        moves = (move for name in sources for move in states[name].transitions)
        written = {k for move in moves if move.target_state not in erasing for k in move.set}
        written |= by_chart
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
