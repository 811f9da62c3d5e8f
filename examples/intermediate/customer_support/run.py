"""Tools, routing and a handler. Try orders 1001 (on its way), 1002 (refundable) and 1003 (old)."""

import sys
from pathlib import Path
from typing import Any

from fsm_llm import HandlerBuilder, Program, tool
from fsm_llm.cli import chat

ORDERS = {
    "1001": {"item": "iron teapot", "total": 48, "status": "arrives tomorrow", "refundable": True},
    "1002": {"item": "oolong sampler", "total": 19, "status": "delivered", "refundable": True},
    "1003": {"item": "tea cosy", "total": 12, "status": "delivered", "refundable": False},
}


@tool
def find_order(order_id: str) -> dict[str, Any] | None:
    """The shop's record of an order."""
    return ORDERS.get(order_id)


@tool
def refund_order(order_id: str) -> str:
    """Pay an order back, and return the refund's id."""
    ORDERS[order_id]["refundable"] = False
    return f"RF-{order_id}"


audit = (
    HandlerBuilder("audit")
    .on_state_entry("refunded")
    .do(lambda context: print(f"audit: refunded order {context['order_id']}", file=sys.stderr))
)

if __name__ == "__main__":
    flow = Path(__file__).with_name("support.yaml")
    sys.exit(chat(Program.from_fsm(flow, tools=[find_order, refund_order], handlers=[audit])))
