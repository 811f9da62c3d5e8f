"""The examples of agents and patterns, as a user runs them, on a server that goes along."""

import json
import subprocess
import sys

import pytest

from tests.bots import ROOT
from tests.servers import ChatServer, Reply

ARGUMENTS = {
    "height": {"mountain": "Oskel"},
    "stock": {"item": "teapots"},
    "order": {"item": "kettle", "quantity": 12},
    "refund": {"order_id": 1002, "euros": 240},
}
PLAIN = {"string": "1", "integer": 1, "number": 1, "boolean": True, "null": None}


def fitting(schema):
    """The simplest value of a schema."""
    if "const" in schema or "enum" in schema:
        return schema.get("const") or max(schema["enum"])  # the best of scores
    if "anyOf" in schema:
        return fitting(schema["anyOf"][0])
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    if kind == "object":
        return {name: fitting(each) for name, each in schema.get("properties", {}).items()}
    return [fitting(schema["items"])] if kind == "array" else PLAIN[kind]


def going_along(body):
    """Uses one tool, and answers with its result."""
    last = body["messages"][-1]
    if last["role"] == "tool":
        return f"I have: {last['content']}"
    if offered := [each["function"] for each in body.get("tools", ())]:
        tool = next((each for each in offered if each["name"] in ARGUMENTS), offered[0])
        arguments = ARGUMENTS.get(tool["name"]) or fitting(tool["parameters"])
        call = {"name": tool["name"], "arguments": json.dumps(arguments)}
        return Reply(fields={"tool_calls": [{"id": "c1", "type": "function", "function": call}]})
    wanted = body.get("response_format")
    return fitting(wanted["json_schema"]["schema"]) if wanted else "Text 1."


@pytest.fixture
def run(monkeypatch, tmp_path):
    def running(name, *arguments, typed="", answer=going_along):
        with ChatServer(answer, strict=True) as server:
            monkeypatch.setenv("LLM_MODEL", "openai/x")
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            command = [sys.executable, ROOT / "examples" / name / "run.py", *arguments]
            done = subprocess.run(
                command, input=typed, capture_output=True, text=True, cwd=tmp_path
            )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return running


def test_the_tour_gets_an_answer_from_each_pattern(run):
    printed = run("agents/tour")
    assert printed.count("\n  answer: ") == 14, printed


def test_each_strategy_prints_its_trace(run):
    assert run("agents/reasoning").count("\n  => ") == 9


@pytest.mark.parametrize(("decision", "payments"), [("approve", 1), ("refuse", 0)])
def test_a_refund_is_decided_in_another_process(run, decision, payments):
    asked = run("agents/refund", "ask", "Refund order 1002")
    assert "waits for approval of refund" in asked
    assert "bank:" not in asked
    assert run("agents/refund", decision, asked.split()[0]).count("bank: 240 euros") == payments


@pytest.mark.parametrize(
    ("name", "typed", "printed"),
    [
        ("tool_writer", "", "I have: 14"),
        ("reflection", "", "CRITIQUE"),
        ("collaboration", "", "Rain until noon"),
        ("human_approval", "y\n", "12 of kettle are on their way"),
    ],
)
def test_a_pattern_comes_to_an_answer(run, name, typed, printed):
    output = run(f"patterns/{name}", typed=typed)
    assert printed in output
    assert "{'answer': " in output


def test_a_created_agent_uses_its_tool(run):
    item = {"name": "item", "value": "teapots"}
    steps = [
        {"name": "look", "kind": "tool", "tool": "stock", "arguments": [item], "jumps": []},
        {"name": "tell", "kind": "end", "say": "We have {look}."},
    ]
    assert "We have 14." in run("patterns/agent_creation", answer={"name": "sign", "steps": steps})
