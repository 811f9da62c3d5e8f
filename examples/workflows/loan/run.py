"""A loan that waits for a person. Each command is a process of its own; loans.db has the rest.

python run.py apply 25000 "I want to buy a delivery van for my bakery"
python run.py approve LOAN_ID
python run.py decline LOAN_ID
"""

import asyncio
import sys

from fsm_llm.stdlib import workflows as w

WEEK = 7 * 86_400

LOAN = w.linear_workflow(
    "loan",
    "Loan approval",
    [
        w.condition_step("is_small", "Is it small?", lambda c: c["amount"] <= 1000, "pay", "brief"),
        w.llm_step(
            "brief",
            "Brief the officer",
            prompt_template="In one sentence, sum up this request for {amount} euros: {purpose}",
            output_mapping={"brief": ""},
            next_state="review",
        ),
        w.wait_event_step(
            "review", "Wait for the officer", "decided", "sort", WEEK, "lapse", {"ok": "approved"}
        ),
        w.condition_step("sort", "Was it approved?", lambda c: c["ok"] is True, "pay", "decline"),
        w.auto_step("pay", "Pay out", action=lambda c: {"outcome": f"{c['amount']} euros paid"}),
        w.auto_step("decline", "Decline", action=lambda c: {"outcome": "declined"}),
        w.auto_step("lapse", "Let it lapse", action=lambda c: {"outcome": "nobody decided"}),
    ],
)


async def main(command: str, first: str, purpose: str = "") -> None:
    engine = w.WorkflowEngine(session="sqlite:///loans.db")
    engine.register_workflow(LOAN)
    if command == "apply":
        loan = await engine.start_workflow("loan", {"amount": int(first), "purpose": purpose})
    else:
        decision = {"approved": command == "approve"}
        await engine.process_event(w.WorkflowEvent("decided", decision, loan := first))
    await engine.shutdown()
    if found := engine.get_workflow_instance(loan):
        told = found.error or found.context.get("outcome") or found.context["brief"]
        print(f"{loan} is {found.status.value} at {found.current_step_id}: {told}")


if __name__ == "__main__":
    if sys.argv[1:2] not in (["apply"], ["approve"], ["decline"]) or len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        asyncio.run(main(*sys.argv[1:]))
    except w.WorkflowError as error:
        sys.exit(f"error: {error}")
