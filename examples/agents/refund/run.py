"""An agent whose refunds wait for a person. Each command is a process of its own.

python run.py ask "Order 1002 arrived broken. Please refund it."
python run.py approve RUN_ID
python run.py refuse RUN_ID
"""

import sys

from fsm_llm import FSMError, create_agent, tool


@tool(idempotent=True)
def order_total(order_id: int) -> int:
    """Give what an order cost, in euros."""
    return {1001: 18, 1002: 240}[order_id]


@tool(requires_approval=True)
def refund(order_id: int, euros: int) -> str:
    """Pay money back to the customer."""
    print(f"  bank: {euros} euros go back for order {order_id}")
    return "refunded"


def main(command: str, text: str) -> None:
    prompt = "You handle refunds. Look up what an order cost first, and then refund that."
    agent = create_agent(prompt, [order_total, refund], session="sqlite:///refunds.db")
    if command == "ask":
        result = agent.run(text)
    else:
        decide = agent.approve if command == "approve" else agent.refuse
        result = decide(text, next((each.id for each in agent.pending(text)), None))
    for each in result.pending:
        print(f"{result.run_id} waits for approval of {each.tool_name}({each.parameters})")
    print(result.answer)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("ask", "approve", "refuse"):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except FSMError as error:
        sys.exit(f"error: {error}")
