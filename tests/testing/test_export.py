"""Stored runs as tests."""

import runpy
from pathlib import Path

import pytest

from fsm_llm import Program, leaf, tool
from fsm_llm.stdlib.patterns import tool_writer
from fsm_llm.testing import (
    ScriptedOracle,
    SimulatedClock,
    dump_tests,
    export_test,
    run_tests,
    tool_calls,
)
from fsm_llm.types import ApprovalPendingError, InputError, OracleError
from tests.bots import ROOT, Chat, machine, to, var
from tests.testing.files import TOOLS, bank


def exported(bot, run_id, **settings):
    """The test and its text, once it has passed from a file with no tool."""
    test, remarks = export_test(bot.runs, run_id, **settings)
    Path("run.test.yaml").write_text(text := dump_tests("", [test]), encoding="utf-8")
    assert remarks == []
    assert run_tests("run.test.yaml", flow=bot.definition)
    return test, text


@pytest.mark.parametrize("start", [True, False])
def test_secrets_get_stand_ins_that_the_flow_treats_alike(start):
    chat = Chat(bank(), tools=TOOLS, start=start, clock=SimulatedClock(0))
    chat.say("maybe 73915", pin="73915")
    chat.say("is it 9357?", pin="9357")
    chat.say("no, 48 21", pin="4821")
    chat.say("Dana, and 4821 again", payee="Dana")
    test, text = exported(chat.bot, chat.id)
    text = text.replace(chat.id, "")
    assert not any(secret in text for secret in ("73915", "9357", "4821", "48 21"))
    states = [step["expect"]["state"] for step in test["steps"]]
    assert states[-4:] == ["identify", "identify", "details", "sent"]
    assert test["steps"][-1]["tools"] == [
        {"name": "send", "args": {"payee": "Dana"}, "returns": "R-1"}
    ]
    assert "4821" in exported(chat.bot, chat.id, reveal=True)[1]


def test_a_secret_that_was_spelt_out_or_misfiled_stays_out():
    flow = bank()
    flow["fields"]["payee"]["pattern"] = "^[A-Z]"
    chat = Chat(flow, tools=TOOLS)
    chat.say("7391", payee="7391")
    chat.say("I said 7391", payee="7391")
    chat.say("four eight two one", pin="4821")
    text = exported(chat.bot, chat.id)[1].replace(chat.id, "")
    assert not any(secret in text for secret in ("eight", "4821", "7391"))
    answers = [call["answer"] for call in chat.bot.runs.show(chat.id)["turns"][2]["calls"]]
    assert answers == [{"payee": "[hidden]"}]


def test_a_flow_that_needs_the_real_secret_gets_a_remark():
    move = to("open", logic={"==": [var("password"), "sesame"]})
    ask = {"say": "Word?", "required_context_keys": ["password"], "transitions": [move]}
    chat = Chat(machine({"ask": ask, "open": {"say": "In."}}, fields={"password": {}}))
    chat.say("sesame", password="sesame")
    test, remarks = export_test(chat.bot.runs, chat.id)
    assert "fails as it stands" in remarks[0]
    assert "sesame" not in str((test, remarks))


def test_failures_and_approvals_are_kept():
    def send(payee):
        raise ValueError("no funds")

    gated = tool(name="check_pin", requires_approval=True)(TOOLS["check_pin"])
    chat = Chat(bank(), tools=[gated, send])
    chat.reply = OracleError("overloaded")
    with pytest.raises(ApprovalPendingError):
        chat.say("4821", pin="4821")
    chat.bot.runs.approve(chat.id)
    chat.bot.resume(chat.id)
    chat.bot.update(chat.id, {"receipt": "none yet"})
    chat.say("Dana", payee="Dana")
    last = exported(chat.bot, chat.id)[0]["steps"][-1]
    assert (last["tools"][0]["fails"], last["expect"]["error"]) == ("no funds", "no funds")


def test_a_statecharts_events_and_timers_become_steps():
    folder, clock = ROOT / "examples/workflows/order", SimulatedClock(1e9 + 0.4567)
    tools = runpy.run_path(str(folder / "run.py"))["TOOLS"]
    shop = Program.from_fsm(
        folder / "order.yaml", tools=tools, clock=clock, oracle=ScriptedOracle()
    )
    shop.start({"item": "teapot", "price": 48}, conversation_id="o1")
    clock.advance(1500.25)
    shop.send("o1", "PAY", {"card": "tok_visa"})
    clock.advance("15d")
    test, text = exported(shop, "o1")
    assert "tok_visa" not in text
    assert test["steps"][-1]["expect"]["state"] == "refunded"


def test_the_answers_of_invoked_terms_are_kept():
    def stock(item: str) -> int:
        return 14

    bot = tool_writer([stock], oracle=ScriptedOracle(tool_calls(("stock", {"item": "tea"})), "14"))
    test, _ = exported(bot, bot.start({"task": "How much tea?"}).conversation_id)
    assert test["steps"][0]["answers"][1] == "14"


def test_a_terms_run_is_refused():
    poet = Program.from_term(leaf("A verse"), oracle=ScriptedOracle("Roses"))
    poet.invoke(inputs={}, conversation_id="t")
    with pytest.raises(InputError, match="only a machine's run"):
        export_test(poet.runs, "t")
