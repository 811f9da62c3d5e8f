"""CPU time of one dialog turn in memory, beside Burr and plain Python, in one run.

The dialog has four states that each ask for one field, in a ring. A turn is two calls to an
instant fake model, one to understand and one to reply, with the last ten messages kept. All
contestants must reach the same states with the same values, or the run fails.
"""

from __future__ import annotations

import argparse
import json
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from fsm_llm import Program
from fsm_llm.testing import FunctionOracle

BLOCK = 50
SLOTS = ["origin", "destination", "day", "name"]
NEXT = dict(zip(SLOTS, SLOTS[1:] + SLOTS[:1], strict=True))

# Takes a message; gives the slot now asked for, the values, and the reply.
Turn = Callable[[str], tuple[str, dict[str, Any], str]]


def understand(messages: list[dict[str, str]]) -> dict[str, str]:
    _, slot, _, value = messages[-1]["content"].split()
    return {slot: value}


def write(messages: list[dict[str, str]]) -> str:
    return "Thank you. And the next detail, please?"


def ours() -> Turn:
    states = {
        slot: {
            "required_context_keys": [slot],
            "response_instructions": f"Ask for the {slot}.",
            "transitions": [
                {
                    "target_state": NEXT[slot],
                    "conditions": [{"requires_context_keys": [slot]}],
                    "set": {NEXT[slot]: None},
                }
            ],
        }
        for slot in SLOTS
    }
    states[SLOTS[0]]["transitions"].append(  # type: ignore[attr-defined]
        {"target_state": "end", "conditions": [{"logic": False}], "priority": 200}
    )
    flow = {
        "name": "ring",
        "initial_state": SLOTS[0],
        "fields": {slot: {"type": "string"} for slot in SLOTS},
        "states": {**states, "end": {}},
    }
    model = FunctionOracle(lambda call: (understand if call.schema else write)(call.messages))
    bot = Program.from_fsm(flow, oracle=model)
    conversation = bot.start().conversation_id

    def turn(message: str) -> tuple[str, dict[str, Any], str]:
        result = bot.invoke(message=message, conversation_id=conversation)
        return str(result.state), result.context, result.value

    return turn


def extract(state: Mapping[str, Any], message: str) -> dict[str, Any]:
    """With `respond`, the least that a turn must do: no validation, grounding or masking."""
    slot, said = state["slot"], {"role": "user", "content": message}
    found = understand([{"role": "system", "content": f"Extract the {slot}."}, said])
    values = {**state["values"], **found}
    if slot in values:
        slot = NEXT[slot]
        values.pop(slot, None)
    return {"slot": slot, "values": values, "history": [*state["history"], said]}


def respond(state: Mapping[str, Any]) -> dict[str, Any]:
    task = {"role": "system", "content": f"Known: {state['values']}. Ask for the {state['slot']}."}
    reply = write([task, *state["history"]])
    history = [*state["history"], {"role": "assistant", "content": reply}]
    return {"history": history[-10:], "reply": reply}


def plain_python() -> Turn:
    state: dict[str, Any] = {"slot": SLOTS[0], "values": {}, "history": []}

    def turn(message: str) -> tuple[str, dict[str, Any], str]:
        state.update(extract(state, message))
        state.update(respond(state))
        return state["slot"], state["values"], state["reply"]

    return turn


def burr(*, fused: bool = False) -> Turn:
    """An action for each model call, or `fused`, one for both. No tracker, persister or hooks."""
    from burr.core import ApplicationBuilder, State, action, when

    keys = ["slot", "values", "history"]

    @action(reads=keys, writes=keys)
    def listen(state: State[Any], message: str) -> State[Any]:
        return state.update(**extract(state, message))

    @action(reads=keys, writes=["history", "reply"])
    def ask(state: State[Any]) -> State[Any]:
        return state.update(**respond(state))

    @action(reads=keys, writes=[*keys, "reply"])
    def both(state: State[Any], message: str) -> State[Any]:
        heard = extract(state, message)
        return state.update(**{**heard, **respond(heard)})

    builder: Any = ApplicationBuilder()
    builder.with_state(slot=SLOTS[0], values={}, history=[])
    builder.with_actions(**dict.fromkeys(SLOTS, both if fused else ask))
    if fused:
        moves = [(slot, to, when(slot=to)) for slot in SLOTS for to in (NEXT[slot], slot)]
        builder.with_transitions(*moves).with_entrypoint(SLOTS[0])
    else:
        builder.with_actions(**{f"hear_{slot}": listen for slot in SLOTS})
        moves = [(f"hear_{slot}", to, when(slot=to)) for slot in SLOTS for to in (NEXT[slot], slot)]
        builder.with_transitions(*moves, *[(slot, f"hear_{slot}") for slot in SLOTS])
        builder.with_entrypoint(f"hear_{SLOTS[0]}")
    app = builder.build()

    def turn(message: str) -> tuple[str, dict[str, Any], str]:
        _, _, state = app.run(halt_after=SLOTS, inputs={"message": message})
        return state["slot"], state["values"], state["reply"]

    return turn


def measure(turns: int, rounds: int) -> dict[str, list[float]]:
    """For each contestant, each round's median in microseconds."""
    messages = [f"My {SLOTS[n % 4]} is value{n}" for n in range(turns)]
    builders: dict[str, Callable[[], Turn]] = {
        "plain Python": plain_python,
        "Burr": burr,
        "Burr, fused": lambda: burr(fused=True),
        "fsm-llm": ours,
    }
    medians: dict[str, list[float]] = {name: [] for name in builders}
    for _ in range(rounds):
        contestants = {name: build() for name, build in builders.items()}
        times: dict[str, list[int]] = {name: [] for name in builders}
        # They take turns in short blocks, so that a noisy moment hits them all alike.
        for first in range(0, turns, BLOCK):
            outcomes: list[list[object]] = []
            for name, turn in contestants.items():
                outcomes.append([])
                for message in messages[first : first + BLOCK]:
                    began = time.process_time_ns()
                    outcome = turn(message)
                    times[name].append(time.process_time_ns() - began)
                    outcomes[-1].append(outcome)
            if any(seen != outcomes[0] for seen in outcomes):
                raise SystemExit("the contestants did not hold the same conversation")
        for name in builders:
            medians[name].append(statistics.median(times[name]) / 1000)
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    medians = measure(args.turns, args.rounds)
    if args.json:
        print(json.dumps(medians))
        return
    print(f"Python {platform.python_version()}, apache-burr {version('apache-burr')}")
    print(f"CPU µs a turn: median of {args.turns} turns, in {args.rounds} rounds (least-most)")
    for name, each in medians.items():
        middle = statistics.median(each)
        ratio = middle / statistics.median(medians["Burr"])
        print(f"{name:13}{middle:7.1f}  ({min(each):.1f}-{max(each):.1f})  {ratio:.2f} of Burr")


if __name__ == "__main__":
    main()
