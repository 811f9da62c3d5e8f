"""The smallest `LLMStateMachine`: the model picks the move, and your function words the reply."""

import asyncio
import sys

from fsm_llm import FSMError, LLMStateMachine

lamp = LLMStateMachine(initial_state="OFF")
LEAVE = {"END": "The user says goodbye"}


@lamp.define_state(
    "OFF",
    "You are a lamp, and you are off. Answer in one short sentence.",
    transitions={"ON": "The user wants light", **LEAVE},
)
async def off(fsm: LLMStateMachine, response: str, will_transition: bool) -> str:
    return "Click. The light is on." if fsm.get_next_state() == "ON" else response


@lamp.define_state(
    "ON",
    "You are a lamp, and you are on. Answer in one short sentence.",
    transitions={"OFF": "The user wants it dark", **LEAVE},
)
async def on(fsm: LLMStateMachine, response: str, will_transition: bool) -> str:
    return "Click. The light is off." if fsm.get_next_state() == "OFF" else response


async def main() -> None:
    print("bot> It is dark in here.", flush=True)
    for line in sys.stdin:
        run = await lamp.run_state_machine(user_input=line.strip())
        print("bot>", run.response, flush=True)
        if lamp.is_completed():
            break


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except FSMError as error:
        sys.exit(f"error: {error}")
