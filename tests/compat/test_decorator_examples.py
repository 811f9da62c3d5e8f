"""The decorator examples run to their end as a user would run them, on a scripted server."""

import subprocess
import sys

import pytest

from tests.bots import ROOT
from tests.servers import ChatServer

FOLDER = ROOT / "examples" / "decorator"
COUGH = {"symptom": "a cough", "days": None, "danger": False}
# For each message: the model's reply and its move. Then what must be printed, or be in a prompt.
CASES = [
    (
        "light_switch",
        {"light": ("x", "ON"), "dark": ("x", "OFF"), "bye": ("Bye.", "END")},
        ["is on.\nbot> Click. The light is off.\nbot> Bye."],
    ),
    (
        "support_agent",
        {
            "9": ({"order_number": "9", "message": "x"}, "HELP"),
            "1001": ({"order_number": "1001", "message": "x"}, "IDENTIFY"),
            "refund": ("x", "PERSON"),
            "too late": ("A refund.", "PERSON"),
        },
        ["no order 9", "kettle is due on Friday", "passed this on: A refund."],
    ),
    (
        "medical_triage",
        {
            "a cough": (COUGH, "LISTEN"),
            "five": ({**COUGH, "days": 5}, "LISTEN"),
            "What should I do?": ("Do go.", "ADVISE"),
        },
        ["how many days?\nbot> Do go.", "see their doctor"],
    ),
    ("medical_triage", {"no air": ({**COUGH, "danger": True}, "LISTEN")}, ["emergency number"]),
]


@pytest.mark.parametrize(("name", "script", "expected"), CASES, ids=[case[0] for case in CASES])
def test_example(name, script, expected, monkeypatch):
    def answer(body):
        reply, move = script[body["messages"][-1]["content"]]
        response = {"content": reply} if isinstance(reply, str) else reply
        return {"response": response, "next_state_key": move}

    with ChatServer(answer, strict=True) as server:
        monkeypatch.setenv("LLM_MODEL", "openai/x")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        typed = "\n".join([*script, "never read"])
        command = [sys.executable, FOLDER / f"{name}.py"]
        done = subprocess.run(command, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(server.requests) == len(script)
    for text in expected:
        assert text in done.stdout + str(server.requests)


def test_every_example_is_run():
    assert {path.stem for path in FOLDER.glob("*.py")} == {case[0] for case in CASES}
