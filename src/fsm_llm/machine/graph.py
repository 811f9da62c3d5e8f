"""Facts about a definition's shape: what leads where, and what each rule reads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from fsm_llm.machine.definition import FSMDefinition, State, Transition
from fsm_llm.runtime.logic import keys_read
from fsm_llm.types import Json, Place

# Keys that the runtime keeps in the context, for rules and handlers to read.
RUNTIME_KEYS = frozenset(
    {
        "_conversation_id",
        "_conversation_start",
        "_current_state",
        "_fsm_id",
        "_previous_state",
        "_timestamp",
        "_transition_timestamp",
    }
)


def explore(starts: Iterable[str], onward: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """The states that can be reached, nearest first, `starts` included."""
    queue = deque(dict.fromkeys(starts))
    seen = set(queue)
    while queue:
        yield (name := queue.popleft())
        for target in onward(name):
            if target not in seen:
                seen.add(target)
                queue.append(target)


def edges(definition: FSMDefinition) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """For each state, those that come next, and those that come before."""
    states = definition.states
    forward = {name: [t for t in state.targets if t in states] for name, state in states.items()}
    backward: dict[str, list[str]] = {name: [] for name in states}
    for name, targets in forward.items():
        for target in targets:
            backward[target].append(name)
    return forward, backward


def logic_of(transition: Transition) -> list[Json]:
    return [each.logic for each in transition.conditions if each.logic is not None]


def required_by(transition: Transition) -> list[str]:
    return [path for each in transition.conditions for path in each.requires_context_keys]


def guard_of(transition: Transition) -> Json:
    """All of a transition's rules as one."""
    present = [{"!": {"missing": paths}}] if (paths := required_by(transition)) else []
    rules = [*present, *logic_of(transition)]
    return rules[0] if len(rules) == 1 else {"and": rules}


def rests_on_wording(state: State, transition: Transition) -> bool:
    """Whether the transition is a candidate only if the model picks it."""
    if not transition.conditions:
        return len(state.transitions) > 1 and not state.invoke
    return any(c.logic is None and not c.requires_context_keys for c in transition.conditions)


def rules(definition: FSMDefinition) -> Iterator[tuple[Place, Json, bool]]:
    """Every JsonLogic rule: its place, the rule, and whether it is a guard."""
    for i, invariant in enumerate(definition.invariants):
        yield ("invariants", i, "requires"), invariant.requires, True
    for name, state in definition.states.items():
        for key, logic in (state.invoke.args if state.invoke else {}).items():
            yield ("states", name, "invoke", "args", key), logic, False
        for i, transition in enumerate(state.transitions):
            at = ("states", name, "transitions", i)
            for j, condition in enumerate(transition.conditions):
                if condition.logic is not None:
                    yield (*at, "conditions", j, "logic"), condition.logic, True
            for key, logic in transition.set.items():
                yield (*at, "set", key), logic, False


def keys_in_rules(definition: FSMDefinition) -> set[str]:
    """Every key that a rule, or a `requires_context_keys`, reads."""
    guards = [guard_of(t) for state in definition.states.values() for t in state.transitions]
    return set(keys_read([guards, [logic for _, logic, _ in rules(definition)]]))


def keys_written(definition: FSMDefinition) -> set[str]:
    """The keys that the machine itself writes, by `set` and `into`."""
    states = definition.states.values()
    into = {state.invoke.into for state in states if state.invoke and state.invoke.into}
    into |= {key for state in states if state.invoke for key in state.invoke.returns}
    return into | {key for state in states for t in state.transitions for key in t.set}


def repair_states(definition: FSMDefinition) -> dict[str, str]:
    """The states that a repair can lead to from anywhere, by their key."""
    named = {key: getattr(definition.repairs, key) for key in ("cancel_state", "handover_state")}
    return {key: name for key, name in named.items() if name is not None}
