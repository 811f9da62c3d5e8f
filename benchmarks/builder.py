"""How many plain descriptions the builder turns into a flow that validates, and runs to an end.

Each flow is run with stand-ins: a model that gives every value that is asked for, tools that
return true, and a clock. That shows that it runs, not that it does what was meant; so it is drawn.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from cached import CACHE, Model

from fsm_llm import FSMError, MetaBuilderAgent, Program
from fsm_llm.formats import load_definition
from fsm_llm.machine.diagram import to_text
from fsm_llm.machine.graph import events_of
from fsm_llm.runtime import Request
from fsm_llm.stdlib.builder import MetaBuilderResult
from fsm_llm.testing import FunctionOracle, SimulatedClock
from fsm_llm.types import Json, Record

# The prompts were worked out on `dev`.
WISHES = {
    "dev": [
        "A bot that takes a pizza order: the size, the topping and the address.",
        "When an invoice is sent, wait 14 days for the payment, and else send a reminder.",
        "A bot for a gym: ask for name and age, and turn away anyone under 18.",
        "A bot that books a dentist's appointment: it asks for the patient's name and a date.",
        "A survey bot that asks for a score from 1 to 10, and if it is under 7, what was wrong.",
        "Expense claims: notify the manager, wait up to 3 days for approval, then pay the claim.",
        "A support bot that takes an email and a description of the problem, and opens a ticket.",
        "An assistant that answers travel questions with a weather tool and a currency converter.",
    ],
    "test": [
        "A bot for a vet's surgery that asks for the owner's name, the kind of pet and a day.",
        "A bot that asks how many guests are coming, and sends parties of over 8 to the phone.",
        "New hires: create an account, wait a week for the signed contract, then order a laptop.",
        "A bot that asks for a parcel's number, looks it up, and says where the parcel is.",
        "An assistant for a cook, which can search recipes and convert units.",
    ],
}
_VALUES = {"date": "2031-05-04", "time": "10:30", "email": "a@example.com"}
_NUMBERS = (2, 200)  # to take both sides of a comparison


def runs_to_an_end(result: MetaBuilderResult, number: int) -> bool:
    definition, clock = load_definition(result.artifact), SimulatedClock()
    fields: Record = result.artifact["fields"]
    message = f"yes, {number} things, {' '.join(_VALUES.values())}"

    def value(name: str) -> Json:
        by_type = {"number": number, "boolean": True}.get(fields[name].get("type"), "things")
        return _VALUES.get(fields[name].get("format"), by_type)

    def model(request: Request) -> Json:
        asked = (request.schema or {}).get("properties", {})
        return {name: value(name) for name in asked if name in fields} if asked else "Fine."

    tools = dict.fromkeys(result.tools, lambda **arguments: True)
    program = Program.from_fsm(definition, tools=tools, oracle=FunctionOracle(model), clock=clock)
    step = program.start(dict.fromkeys(result.inputs, number))
    run = str(step.conversation_id)
    for _ in range(20):
        if step.status != "waiting" or step.value == "Fine.":  # an agent answers, and goes on
            return step.status != "failed"
        if step.value:
            step = program.invoke(message, conversation_id=run)
            continue
        for event in events_of(definition):
            program.runs.send(run, event)
        clock.advance("30d")
        step = program.resume(run)
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--part", choices=list(WISHES), default="test")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where answers are kept")
    args = parser.parse_args()
    model, good = Model(args.model, args.cache, max_tokens=1000), 0
    for wish in WISHES[args.part]:
        before = len(model.seconds)
        result = MetaBuilderAgent(oracle=FunctionOracle(model.answer)).run(wish)
        print(f"> {wish}\n{result.artifact_type}, in {len(model.seconds) - before} calls")
        if not result.is_valid:
            print(*result.validation_errors, sep="\n")
            continue
        print(to_text(load_definition(result.artifact), "compact"))
        try:
            good += (ends := all(runs_to_an_end(result, each) for each in _NUMBERS))
            print("It runs.\n" if ends else "It does not come to an end.\n", flush=True)
        except FSMError as error:
            print(f"It fails: {error}\n", flush=True)
    print(f"Valid and runnable: {good} of {len(WISHES[args.part])}, in {sum(model.seconds):.0f} s")


if __name__ == "__main__":
    main()
