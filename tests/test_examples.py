"""Each example runs to its end as a user would run it, on a scripted server."""

import subprocess
import sys

import pytest
import yaml

from fsm_llm import Program
from fsm_llm.apps import BUNDLED
from fsm_llm.formats import inspect_definition
from fsm_llm.testing import run_tests
from tests.bots import ROOT
from tests.servers import ChatServer

TRIP = {"origin": "Rome", "destination": "Oslo", "day": "Friday", "seats": 2, "name": "Al"}
# What the user types, what the model makes of it, and what must then be printed.
CASES = [
    ("basic/echo_bot", {"hi": {}, "bye": {"next_state": "goodbye"}}, "Goodbye!"),
    (
        "basic/flight_booking",
        {
            "Al, 2 from Rome to Oslo on Friday": TRIP,
            "no": {"confirmed": False},
            "3": {"seats": 3},
            "yes": {"confirmed": True},
        },
        "Booked: Al: 3 from Rome to Oslo, 20",
    ),
    (
        "intermediate/customer_support",
        {
            "refund 9999": {"need": "refund", "order_id": "9999"},
            "1002": {"order_id": "1002"},
            "yes": {"agreed": True},
        },
        "audit: refunded order 1002",
    ),
    (
        "intermediate/customer_support",
        {"refund 1003": {"need": "refund", "order_id": "1003"}},
        "past our",
    ),
    (
        "intermediate/medical_triage",
        {
            "a cough, 2/10, 5 days": {"symptom": "cough", "pain": 2, "days": 5},
            "no": {"danger": False},
        },
        "see your doctor",
    ),
    (
        "intermediate/medical_triage",
        {"dizzy": {"symptom": "dizzy"}, "yes": {"danger": True}},
        "emergency number",
    ),
    (
        "advanced/adaptive_tutor",
        {"0": {"answer": 0}, "ok": {}, "stop": {"next_state": "summary"}},
        "You got 0 right",
    ),
]


@pytest.mark.parametrize(("name", "script", "printed"), CASES, ids=[case[0] for case in CASES])
def test_example(name, script, printed, monkeypatch):
    def answer(body):
        return script[body["messages"][-1]["content"]] if "response_format" in body else "A reply."

    with ChatServer(answer, strict=True) as server:
        monkeypatch.setenv("LLM_MODEL", "openai/x")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        command = [sys.executable, ROOT / "examples" / name / "run.py"]
        done = subprocess.run(command, input="\n".join(script), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert printed in done.stdout + done.stderr


def test_every_example_is_run_and_its_file_is_spotless():
    folders = {
        path.parent.relative_to(ROOT / "examples").as_posix()
        for path in ROOT.glob("examples/*/*/run.py")
    }
    # The other groups have tests of their own.
    chats = {
        name for name in folders if not name.startswith(("workflows/", "agents/", "patterns/"))
    }
    assert chats == {case[0] for case in CASES}
    for path in (*ROOT.glob("examples/*/*/*.yaml"), BUNDLED["flights"].path):
        assert path.name.endswith(".test.yaml") or not inspect_definition(path).problems


def test_each_machine_has_conversation_tests_that_take_every_transition(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    examples = ROOT / "examples"
    tested = {path.parent for path in examples.rglob("*.test.yaml")}
    groups = ("basic", "intermediate", "advanced", "workflows")
    assert tested >= {path.parent for x in groups for path in examples.glob(f"{x}/*/run.py")}
    report = run_tests(examples, BUNDLED["flights"].path.parent)
    assert report
    assert not report.count("skipped")
    # A machine that Python builds has ways of its own for failures.
    written = [x for x in report.coverage if ".py:" not in x.flow or x.flow.endswith("ECHO")]
    assert [each.summary for each in written if each.percent < 100] == []


def test_each_machine_passes_check():
    files = [
        *(ROOT / "examples").rglob("*.test.yaml"),
        *BUNDLED["flights"].path.parent.glob("*.test.yaml"),
    ]
    named = ((file.parent, yaml.safe_load(file.read_text())["flow"]) for file in files)
    flows = [name if name in BUNDLED else str(folder / name) for folder, name in named]
    done = subprocess.run(
        [sys.executable, "-m", "fsm_llm", "check", "--strict", *flows],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(": passed") == len(files)


def test_the_tutor_adapts_its_level():
    levels = []

    def make_problem(level):
        levels.append(level)
        return {"sum": "1 + 1", "solution": 2}

    with ChatServer(lambda body: {"answer": body["messages"][-1]["content"]}) as server:
        flow = ROOT / "examples/advanced/adaptive_tutor/tutor.yaml"
        bot = Program.from_fsm(flow, tools=[make_problem], model="openai/x", api_base=server.url)
        turn = bot.start()
        for message in "223222":  # the fourth only leaves the explanation
            turn = bot.invoke(message, conversation_id=turn.conversation_id)
    assert (levels, turn.context["score"], turn.status) == ([1, 2, 3, 2, 3, 4], 4, "done")
