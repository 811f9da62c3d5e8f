"""A tool between a model's proposal and its result."""

import asyncio
import os
import subprocess
import sys
import threading
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from fsm_llm import ReactAgent, Runs, ToolRegistry, tool
from fsm_llm.stdlib.agents import ToolCall, ToolDefinition, ToolNotFoundError
from fsm_llm.testing import tool_calls
from fsm_llm.types import ConfigurationError
from tests.agents.helpers import Stage, add


def told(tools, *calls, **settings):
    """What the model is told of these calls."""
    model = Stage(think=[tool_calls(*calls), "Done."])
    assert ReactAgent(tools, oracle=model, **settings).run("Go").answer == "Done."
    return [each["content"] for each in model.requests[1].messages if each["role"] == "tool"]


class Seat(str, Enum):
    AISLE = "aisle"


class Guest(BaseModel):
    name: str


def book(day: date, guest: Guest, seat: Seat, bags: Annotated[int, Field(ge=0)] = 0, schema=None):
    """Book a flight.

    Args:
        day: When to fly.
        bags: Checked ones.
    """
    return {"weekday": day.weekday(), "who": guest, "seat": seat.name, "on": day}


def test_a_schema_comes_from_hints_and_the_docstring():
    spec = tool(book).spec
    parts = spec["parameters"]["properties"]
    assert (spec["description"], spec["parameters"]["required"]) == (
        "Book a flight.",
        ["day", "guest", "seat"],
    )
    assert parts["day"] == {"type": "string", "format": "date", "description": "When to fly."}
    assert (parts["bags"]["minimum"], parts["seat"]["enum"]) == (0, ["aisle"])
    assert parts["guest"]["properties"] == {"name": {"type": "string"}}


def test_arguments_arrive_as_their_types_and_any_result_goes_back_as_text():
    given = {"day": "2030-01-07", "guest": {"name": "Ada"}, "seat": "aisle", "bags": None}
    assert told([book], ("book", given)) == [
        '{"weekday": 0, "who": {"name": "Ada"}, "seat": "AISLE", "on": "2030-01-07"}'
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("add", {"a": "2", "b": 3}), "5"),
        (("add", '{"a": 2, "b": 3}'), "5"),
        (("add", {"a": "two", "b": 3}), "It was not called: a: 'two' is not of type 'integer'"),
        (("add", {"a": 1}), "'b' is a required property"),
        (("add", {"a": 1, "b": 1, "c": 1}), "there is no parameter 'c'"),
        (("add", '{"a": 2,'), "must be one JSON object"),
        (("ad", {}), "there is no tool 'ad'; did you mean 'add'?"),
        (("fail", {}), "Error: tool 'fail' raised KeyError: 'gone'"),
    ],
)
def test_what_goes_wrong_goes_back_to_the_model(call, words):
    [result] = told({"add": add, "fail": lambda: {}["gone"]}, call)
    assert words in result


def test_the_model_cannot_choose_the_idempotency_key():
    def pay(idempotency_key, **more):
        return idempotency_key

    assert told([pay], ("pay", {"idempotency_key": "mine"})) != ["mine"]


def test_blocking_and_async_tools_run_together():
    meeting = threading.Barrier(2, timeout=20)

    async def far():
        return await asyncio.to_thread(meeting.wait) in (0, 1)

    tools = {"near": lambda: meeting.wait() in (0, 1), "far": far}
    assert told(tools, ("near", {}), ("far", {})) == ["true", "true"]


def test_every_call_gets_one_result_even_past_the_limit():
    results = told([add], *[("add", {"a": n, "b": 0}) for n in range(3)], max_parallel_calls=2)
    assert results[:2] == ["0", "1"]
    assert "at most 2 calls" in results[2]


def test_a_long_result_is_cut():
    long = tool("long", max_result_chars=5)(lambda: "x" * 2000)
    assert told([long], ("long", {})) == ["xxxxx\n[1,995 more characters were cut]"]


@pytest.mark.parametrize("idempotent", [False, True])
def test_a_tool_that_timed_out_is_called_again_only_if_that_is_safe(idempotent):
    starts = []

    @tool(timeout=0.05, idempotent=idempotent)
    async def slow():
        starts.append(1)
        await asyncio.sleep(30)

    model = Stage(think=[tool_calls(("slow", {}))] * 2 + ["Sorry."])
    agent = ReactAgent([slow], oracle=model, session="runs.db")
    result = agent.run("Go")
    assert (len(starts), agent.runs.get(result.run_id).unknown) == (
        (2, 0) if idempotent else (1, 1)
    )
    assert ("in time" if idempotent else "may or may not") in model.prompts("think")[1]


def test_the_registry():
    tools = ToolRegistry().register_function(add, "plus", requires_approval=True)
    tools.register(ToolDefinition("hi", "Greets.", execute_fn=lambda: "hi"))
    assert (tools.tool_names, tools.get("plus").requires_approval) == (["plus", "hi"], True)
    assert tools.execute(ToolCall("plus", {"a": 1, "b": 2})).result == 3
    assert "required" in tools.execute(ToolCall("plus")).error
    with pytest.raises(ToolNotFoundError, match="did you mean 'plus'"):
        tools.get("plu")
    with pytest.raises(ConfigurationError, match="two tools"):
        tools.register_function(print, "hi")


def test_hints_that_make_no_schema_are_refused_by_name():
    def lock(thread: threading.Thread): ...

    with pytest.raises(ConfigurationError, match=r"tool 'lock'.*parameter_schema="):
        ReactAgent([lock])


KILLED = """
import os, signal, sys, time
from fsm_llm import ReactAgent, tool
from fsm_llm.testing import FunctionOracle, tool_calls

def note(line):
    with open("ledger", "a") as ledger:
        ledger.write(line + "\\n")

def quick():
    note("quick")

@tool(idempotent=sys.argv[1] == "safe")
def fatal():
    note("fatal")
    if sys.argv[2] == "die":
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)

def model(request):
    note("model")
    turns = sum(each["role"] == "assistant" for each in request.messages)
    if turns == 1 and "may or may not" in request.messages[-1]["content"]:
        return tool_calls(("fatal", {}))
    return "Done." if turns else tool_calls(("quick", {}), ("fatal", {}))

agent = ReactAgent([quick, fatal], oracle=FunctionOracle(model), session="runs.db")
print(agent.run("Go", run_id="r").answer)
"""


@pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals")
@pytest.mark.parametrize(("kind", "fatal", "model"), [("safe", 2, 2), ("unsafe", 1, 3)])
def test_an_agent_killed_among_its_tools_repeats_nothing_that_had_ended(kind, fatal, model):
    def run(fate):
        words = [sys.executable, "-c", KILLED, kind, fate]
        return subprocess.run(words, capture_output=True, text=True)

    assert run("die").returncode == -9
    assert run("live").stdout == "Done.\n"
    ledger = Path("ledger").read_text().split()
    assert [ledger.count(x) for x in ("quick", "fatal", "model")] == [1, fatal, model]
    assert Runs("runs.db").get("r").unknown == (kind == "unsafe")
