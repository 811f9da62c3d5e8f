"""Three orders on a simulated clock: one is delivered, one expires, and one is refunded.

This file also serves as the tools of a real worker:

    fsm-llm run order.yaml --tools run.py --id o1 --context '{"item": "teapot", "price": 48}'
    fsm-llm runs send o1 PAY --data '{"card": "tok_visa"}'
    fsm-llm worker order.yaml --tools run.py
"""

from pathlib import Path

from fsm_llm import Program, Result, tool
from fsm_llm.testing import SimulatedClock


# Each is idempotent, as a real service is when it is given the key. So a crash repeats nothing.
@tool(idempotent=True)
def reserve(item: str, idempotency_key: str) -> None:
    print(f"  stock: one {item} is set aside")


@tool(idempotent=True)
def release(item: str, idempotency_key: str) -> None:
    print(f"  stock: the {item} is for sale again")


@tool(idempotent=True)
def charge(card: str, amount: float, idempotency_key: str) -> str:
    print(f"  bank: {amount} euros are charged")
    return f"PAY-{idempotency_key[:6]}"


@tool(idempotent=True)
def refund(payment: str, idempotency_key: str) -> None:
    print(f"  bank: {payment} is paid back")


@tool(idempotent=True)
def pack(item: str, idempotency_key: str) -> str:
    return f"BOX-{idempotency_key[:6]}"


@tool(idempotent=True)
def bill(amount: float, idempotency_key: str) -> str:
    return f"INV-{idempotency_key[:6]}"


TOOLS = [reserve, release, charge, refund, pack, bill]


def report(step: Result) -> None:
    emitted = "".join(f", emits {each.name}" for each in step.emitted)
    print(f"{step.conversation_id}: {step.state}{emitted}")


if __name__ == "__main__":
    clock, flow = SimulatedClock(), Path(__file__).with_name("order.yaml")
    shop = Program.from_fsm(flow, tools=TOOLS, clock=clock, observers=[report])
    for item in ("teapot", "kettle", "cosy"):
        shop.start({"item": item, "price": 48}, conversation_id=item)
    for item in ("teapot", "cosy"):
        shop.send(item, "PAY", {"card": "tok_visa"})
    clock.advance("2d")
    shop.send("teapot", "DELIVERED")
    clock.advance("12d")
