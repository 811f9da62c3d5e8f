"""A typed reply, a check in code that overrules the model, and a prompt filled from the context."""

import asyncio
import sys

from pydantic import BaseModel, Field

from fsm_llm import FSMError, LLMStateMachine

ORDERS = {
    "1001": {"item": "kettle", "status": "due on Friday"},
    "1002": {"item": "toaster", "status": "delivered on Monday"},
}
desk = LLMStateMachine(initial_state="IDENTIFY")


class Lookup(BaseModel):
    order_number: str | None = Field(description="The number that the user gave, if any")
    message: str


@desk.define_state(
    "IDENTIFY",
    "You work at a shop's help desk. Ask for the user's order number.",
    temperature=0,
    transitions={"HELP": "The user has given an order number"},
    response_model=Lookup,
)
async def identify(fsm: LLMStateMachine, response: Lookup, will_transition: bool) -> str:
    order = ORDERS.get(response.order_number or "")
    fsm.set_next_state("HELP" if order else "IDENTIFY")  # the records decide, not the model
    if order:
        fsm.set_context_data("order", order)
        return f"I have found your {order['item']}. How can I help?"
    if response.order_number:
        return f"There is no order {response.order_number}. Could you check the number?"
    return response.message


@desk.define_state(
    "HELP",
    "You work at a shop's help desk. The user's {{ order.item }} is {{ order.status }}. "
    "Answer briefly from that, and promise nothing.",
    transitions={"PERSON": "The user wants a refund, or a person", "END": "The user is done"},
)
async def answer(fsm: LLMStateMachine, response: str, will_transition: bool) -> str:
    return "What should I tell my colleague?" if fsm.get_next_state() == "PERSON" else response


@desk.define_state("PERSON", "Sum up the user's request for a colleague, in one sentence.")
async def hand_over(fsm: LLMStateMachine, response: str, will_transition: bool) -> str:
    fsm.set_context_data("ticket", response)
    fsm.set_next_state("END")
    return f"I have passed this on: {response}"


async def main() -> None:
    print("bot> Hello. What is your order number?", flush=True)
    for line in sys.stdin:
        run = await desk.run_state_machine(user_input=line.strip())
        print("bot>", run.response, flush=True)
        if desk.is_completed():
            break


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except FSMError as error:
        sys.exit(f"error: {error}")
