"""A writer whose every tool call is put to you."""

from fsm_llm.stdlib.patterns import human_approval


def order(item: str, quantity: int) -> str:
    """Order stock from the supplier."""
    return f"{quantity} of {item} are on their way."


desk = human_approval([order])
result = desk.start({"task": "Order 12 kettles."})
while result.status == "waiting":
    asked = next(data for name, data in result.emitted if name == "ADMIN_MESSAGE")
    answer = input(f"Allow {asked['call']['name']}({asked['call']['arguments']})? [y/N] ")
    event = "APPROVE" if answer.strip().lower() in ("y", "yes") else "REFUSE"
    result = desk.send(str(result.conversation_id), event, {"request": asked["request"]})
print(result.error or result.output)
