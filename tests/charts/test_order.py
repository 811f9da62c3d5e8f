"""The examples, with their processes killed at the worst moments."""

import json
import os
import runpy
import signal
import subprocess
import sys
import time
from collections import Counter
from math import inf
from pathlib import Path

import pytest

from fsm_llm import Program, Runs, WorkflowEngine
from fsm_llm.testing import SimulatedClock
from tests.bots import ROOT
from tests.servers import ChatServer

ORDER = ROOT / "examples/workflows/order/order.yaml"
LOAN = ROOT / "examples/workflows/loan/run.py"
# Each tool notes its key in a ledger. The one that DIE names is killed after that.
TOOLS = """
import os, signal, time
from fsm_llm import tool

def service(name):
    def act(idempotency_key, **args):
        with open("ledger", "a") as ledger:
            ledger.write(f"{name} {idempotency_key}\\n")
        if os.environ.get("DIE") == name:
            time.sleep(0.3)  # so that a tool beside it has ended
            os.kill(os.getpid(), signal.SIGKILL)
        if os.environ.get("SLOW") == name:
            time.sleep(1)
        return name.upper()
    return tool(name, idempotent=True)(act)

TOOLS = [service(name) for name in "reserve release charge refund pack bill".split()]
"""
pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals")


@pytest.fixture(autouse=True)
def _project(monkeypatch):
    Path("shop.py").write_text(TOOLS)
    monkeypatch.setenv("FSM_LLM_SESSION", "shop.db")


def command(*words):
    return [sys.executable, "-m", "fsm_llm", *map(str, words)]


def fsm_llm(*words, **env):
    return subprocess.run(
        command(*words), env=os.environ | env, capture_output=True, text=True, input=""
    )


WORKER = ("worker", ORDER, "--tools", "shop.py")


def shop(**settings):
    return Program.from_fsm(
        ORDER,
        tools=runpy.run_path("shop.py")["TOOLS"],
        session="shop.db",
        model="local",
        **settings,
    )


def ordered(**settings):
    program = shop(**settings)
    program.start({"item": "teapot", "price": 48}, conversation_id="o")
    return program


def ledger():
    """How often each service was called. Each must have had one key."""
    lines = Path("ledger").read_text().splitlines()
    assert len({line.split()[0] for line in lines}) == len(set(lines))
    return Counter(line.split()[0] for line in lines)


def until(test):
    for _ in range(1200):
        if test():
            return
        time.sleep(0.05)
    raise AssertionError("it did not happen")


@pytest.mark.parametrize("victim", ["charge", "pack"], ids=["in a tool", "in a parallel step"])
def test_killed_at_work(victim):
    runs = ordered().runs
    runs.send("o", "PAY", {"card": "tok_visa"})
    runs.send("o", "DELIVERED")
    assert fsm_llm(*WORKER, "--once", DIE=victim).returncode == -signal.SIGKILL
    assert runs.get("o").status == "interrupted"
    assert "done in delivered" in fsm_llm(*WORKER, "--once").stdout
    assert ledger() == {"reserve": 1, "charge": 1, "pack": 1, "bill": 1, victim: 2}
    assert runs.replay("o", strict=True).matches
    assert b"tok_visa" not in Path("shop.db").read_bytes()


def test_killed_while_a_timer_that_fell_due_long_ago_is_fired():
    runs = ordered(clock=SimulatedClock(time.time() - 3600)).runs
    assert fsm_llm(*WORKER, "--once", DIE="release").returncode == -signal.SIGKILL
    steps = [json.loads(line) for line in fsm_llm(*WORKER, "--once", "--json").stdout.splitlines()]
    assert [(each["state"], each["status"]) for each in steps] == [("expired", "done")]
    assert [turn.get("emitted") for turn in runs.show("o")["turns"]].count(
        [["reminder", {"item": "teapot"}]]
    ) == 1
    assert ledger() == {"reserve": 1, "release": 2}


def test_killed_while_it_waits_and_then_drained_by_ctrl_c():
    context = '{"item": "teapot", "price": 48}'
    begun = fsm_llm("run", ORDER, "--tools", "shop.py", "--id", "o", "--context", context)
    assert (begun.returncode, "waits for `fsm-llm runs send`" in begun.stderr) == (0, True)
    with subprocess.Popen(command(*WORKER), stderr=subprocess.PIPE, text=True) as first:
        assert "Working" in first.stderr.readline()
        first.kill()
    assert fsm_llm("runs", "send", "o", "PAY", "--data", '{"card": "tok"}').returncode == 0
    with subprocess.Popen(command(*WORKER), env=os.environ | {"SLOW": "charge"}) as second:
        until(lambda: "charge" in ledger())
        second.send_signal(signal.SIGINT)
    assert (second.returncode, Runs("shop.db").get("o").state) == (0, "paid.shipped")
    clock = SimulatedClock()
    program = shop(clock=clock)
    clock.advance("15d")
    assert program.runs.get("o").state == "refunded"
    assert ledger() == dict.fromkeys(["reserve", "charge", "pack", "bill", "refund"], 1)


def test_the_examples_run_and_their_steps_are_bounded(monkeypatch):
    monkeypatch.delenv("FSM_LLM_SESSION")

    def printed(*words):
        return subprocess.run(
            [sys.executable, *words], capture_output=True, text=True, check=True
        ).stdout

    story = printed(ORDER.with_name("run.py"))
    assert all(
        f"{end}\n" in story for end in ("teapot: delivered", "kettle: expired", "cosy: refunded")
    )
    with ChatServer("A van.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        loan, _, waiting = printed(LOAN, "apply", "25000", "a van").partition(" ")
    assert waiting == "is waiting at review: A van.\n"
    assert printed(LOAN, "approve", loan).endswith("is completed at pay: 25000 euros paid\n")
    assert shop().explain().calls == (0, 0)
    report = WorkflowEngine().register_workflow(runpy.run_path(LOAN)["LOAN"]).explain()
    assert (report.calls, report.states["review._wait"].calls) == ((0, 1), (0, 0))
    for flow in (ROOT / "examples").glob("*/*/*.yaml"):
        if not flow.name.endswith(".test.yaml"):
            assert Program.from_fsm(flow).explain().calls.most < inf
