"""A small bank, and files of tests for it."""

import json
from pathlib import Path
from textwrap import dedent

from fsm_llm.testing import dump_tests, run_tests
from tests.bots import machine, to, var


def bank():
    return machine(
        {
            "identify": {
                "required_context_keys": ["pin"],
                "say": "Your PIN?",
                "transitions": [to("verify", needs=["pin"])],
            },
            "verify": {
                "invoke": {
                    "tool": "check_pin",
                    "args": {"pin": var("pin")},
                    "into": "verified",
                    "on_error": "down",
                },
                "transitions": [
                    to("details", logic=var("verified"), priority=0),
                    to("identify", set={"pin": None}),
                ],
            },
            "details": {
                "required_context_keys": ["payee"],
                "response_instructions": "Ask for the payee.",
                "transitions": [to("pay", needs=["payee"])],
            },
            "pay": {
                "invoke": {"tool": "send", "args": {"payee": var("payee")}, "into": "receipt"},
                "transitions": [to("sent")],
            },
            "sent": {"say": "Sent to {payee}."},
            "down": {"say": "We are down."},
        },
        name="bank",
        fields={
            "pin": {"type": "string", "pattern": "^[0-9]{4}$", "sensitive": True},
            "verified": {"type": "boolean", "source": "host"},
            "payee": {"type": "string"},
            "receipt": {"type": "string", "source": "host"},
        },
    )


TOOLS = {"check_pin": lambda pin: pin == "4821", "send": lambda payee: "R-1"}
PIN = {
    "user": "it is 4821",
    "understood": {"pin": "4821"},
    "tools": [{"name": "check_pin", "args": {"pin": "4821"}, "returns": True}],
    "expect": {"state": "details"},
}
PAY = {
    "user": "Dana",
    "understood": {"payee": "Dana"},
    "tools": [{"name": "send", "returns": "R-1"}],
    "expect": {"state": "sent", "reply": "sent to dana"},
}


def save(*steps, text=None, flow=None, **keys):
    """bank.json, and bank.test.yaml with this text or with one test of these steps."""
    Path("bank.json").write_text(json.dumps(flow or bank(), indent=1))
    test = {"name": "pays", **({"steps": list(steps)} if steps else {}), **keys}
    path = Path("bank.test.yaml")
    path.write_text(dedent(text) if text else dump_tests("bank.json", [test]), encoding="utf-8")
    return path


def outcome(*steps, flow=None, tools=None, **keys):
    [test] = run_tests(save(*steps, flow=flow, **keys), tools=tools).tests
    return test


def faults(*steps, **keys):
    return [each.message for each in outcome(*steps, **keys).failures]


def model(request):
    """Understands the bank's caller, and plays one."""
    last = request.messages[-1]["content"]
    if "simulated_user" in request.leaf_id:
        return "Dana" if "Who gets it?" in last else "it is 4821"
    if not request.schema:
        return "Who gets it?"
    return json.dumps({"pin": "4821"} if "4821" in last else {"payee": last})
