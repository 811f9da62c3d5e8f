"""Random nested and parallel machines, beside python-statemachine's reading of the same SCXML."""

import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from statemachine import io
from statemachine.orderedset import OrderedSet

from tests.charts.helpers import chart, emitted

EVENTS = "ABCD"
pytestmark = pytest.mark.filterwarnings("ignore")


class Node:
    def __init__(self, rng, everyone, parent=None, depth=0):
        self.id, self.parent = f"s{len(everyone)}", parent
        self.path = f"{parent.path}.{self.id}" if parent else self.id
        everyone.append(self)
        is_region = parent and parent.is_parallel
        has_inner = depth < 3 and rng.random() < (0.8 if is_region else 0.5)
        self.is_parallel = has_inner and rng.random() < 0.4
        self.inner = [
            Node(rng, everyone, self, depth + 1) for _ in range(has_inner * rng.randint(2, 3))
        ]
        may_end = parent and not is_region and not self.inner
        self.is_final = bool(may_end and everyone[-2] is not parent and rng.random() < 0.3)
        self.moves = []

    def add_moves(self, rng, everyone, may_raise):
        """Each an event, a target, whether it is internal, and an event that it raises."""
        for event in [] if self.is_final else rng.sample(EVENTS, rng.randint(0, 3)):
            target = rng.choice(everyone) if rng.random() < 0.85 else None
            # Only later letters, so that there is an end to it.
            raises = (
                rng.choice(EVENTS[EVENTS.index(event) + 1 :] or [None])
                if may_raise and rng.random() < 0.3
                else None
            )
            is_inside = target and target.path.startswith(f"{self.path}.") and not self.is_parallel
            self.moves.append((event, target, bool(is_inside and rng.random() < 0.5), raises))
        # The end of a state that has been left meanwhile is dropped here, and not in SCXML.
        if self.inner and not may_raise and rng.random() < 0.7:
            self.moves.append(
                (None, rng.choice([x for x in everyone if not x.is_final]), False, None)
            )

    def ours(self, taken):
        state = {"entry": {"emit": f"+{self.id}"}, "exit": {"emit": f"-{self.id}"}, "on": {}}
        state["type"] = (
            "parallel"
            if self.is_parallel
            else "final"
            if self.is_final
            else "compound"
            if self.inner
            else "atomic"
        )
        for event, target, is_internal, raises in self.moves:
            do = [{"emit": f"{self.id}:{event}"}, *[{"send": raises}] * (raises in taken)]
            move = {
                "target_state": target.path if target else "",
                "internal": is_internal,
                "do": do,
            }
            state |= {"on": {**state["on"], event: move}} if event else {"transitions": [move]}
        return state | {"states": {each.id: each.ours(taken) for each in self.inner}}

    def scxml(self):
        tag = "parallel" if self.is_parallel else "final" if self.is_final else "state"
        parts = [f"<onentry>{log(f'+{self.id}')}</onentry><onexit>{log(f'-{self.id}')}</onexit>"]
        for event, target, is_internal, raises in self.moves:
            to = f'target="{target.id}"' if target else ""
            keys = (
                f'event="{event or f"done.state.{self.id}"}" {to}'
                + ' type="internal"' * is_internal
            )
            raised = f'<raise event="{raises}"/>' * bool(raises)
            parts.append(f"<transition {keys}>{log(f'{self.id}:{event}')}{raised}</transition>")
        first = f'initial="{self.inner[0].id}"' if tag == "state" and self.inner else ""
        parts += [each.scxml() for each in self.inner]
        return f'<{tag} id="{self.id}" {first}>{"".join(parts)}</{tag}>'


def log(text):
    return f'<assign location="trace" expr="trace + [&apos;{text}&apos;]"/>'


def in_document_order(kind):
    """SCXML ranks states depth first. The peer goes by level, and by when they were entered."""
    for state in kind.states_map.values():
        state.document_order = 1 + int(state.id[1:])
    own = kind.configuration

    def ordered(peer):
        return OrderedSet(sorted(own.fget(peer), key=lambda state: state.document_order))

    kind.configuration = property(ordered, own.fset)
    return kind


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_the_same_states_are_active_after_the_same_actions(seed):
    rng, everyone = random.Random(seed), []
    tops = [Node(rng, everyone) for _ in range(rng.randint(1, 3))]
    for each in everyone:
        each.add_moves(rng, everyone, may_raise=seed % 2)
    taken = sorted({event for each in everyone for event, *_ in each.moves if event})
    states = {each.id: each.ours(taken) for each in tops}
    assume(taken)
    data = '<datamodel><data id="trace" expr="[]"/></datamodel>'
    body = "".join(each.scxml() for each in tops)
    document = f'<scxml xmlns="http://www.w3.org/2005/07/scxml" initial="s0">{data}{body}</scxml>'

    # Events that are never sent, so that no state is refused as unreachable.
    bot = chart(states, {"on": {each.id: each.path for each in everyone}})
    steps, events = [bot.start()], rng.choices(taken, k=10)
    for event in events:
        assume(steps[-1].status == "waiting")
        steps.append(bot.send(steps[0].conversation_id, event))
    assume(steps[-1].status == "waiting")  # else it has a cycle, which the peer would never leave

    peer, trace = in_document_order(io.load(document, format="scxml"))(), []
    for event, step in zip([None, *events], steps, strict=True):
        if event:
            peer.send(event)
        trace += emitted(step)
        assert trace == peer.model.trace
        assert {name for path in step.active for name in path.split(".")} == {
            x.id for x in peer.configuration
        }
