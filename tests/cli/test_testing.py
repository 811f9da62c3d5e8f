"""`fsm-llm test`, and `runs export --as-test`."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fsm_llm.testing import dump_tests
from tests.bots import Chat
from tests.servers import ChatServer
from tests.testing.files import PAY, PIN, TOOLS, bank, save

WRONG = {**PIN, "expect": {"state": "sent"}}


def test_the_bundled_bot_has_tests(cli):
    outcome = cli("test", "flights", "--min-coverage", "100")
    assert outcome.code == 0
    assert "flights: 8 of 8 states (100%), 8 of 8 transitions (100%)" in outcome.out


@pytest.mark.parametrize(
    "arguments",
    [
        "test",
        "test bank.json",
        "test bank.test.yaml -k PAY",
        "test saved.yaml --flow bank.json",
        "test bank.json saved.yaml",
        "--mode test --fsm bank.json",
    ],
)
def test_ways_to_name_tests(cli, arguments):
    save(PIN, PAY)
    Path("saved.yaml").write_text(dump_tests("", [{"name": "saved", "steps": [PIN]}]))
    Path(".venv").mkdir()
    Path(".venv/other.test.yaml").touch()
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out.splitlines()[-1][:11]) == (0, "1 passed in")


def test_a_failure_shows_the_conversation_and_the_line(cli):
    lines = save(WRONG).read_text().splitlines()
    outcome = cli("test")
    assert outcome.code == 1
    assert "bot> Your PIN?\n" in outcome.out
    line = lines.index("        expect: {state: sent}") + 1
    assert f"bank.test.yaml:{line}: the state is 'details', expected 'sent'" in outcome.out
    assert json.loads(cli("test", "--json").out)["counts"]["failed"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-k nothing", "no test has 'nothing' in its name"),
        ("safe.json", "no test file beside safe.json"),
        ("bnak.json", "did you mean 'bank.json'?"),
        ("gone.test.yaml", "no such file"),
        ("empty", "there is no *.test.yaml"),
        ("bank.test.yaml safe.json", "the flow has no state 'details'"),
        ("--repeat 3", "add --model"),
        ("--replay --model x", "a replay calls no model"),
        ("--min-coverage 0.9", "in per cent"),
        ("--tools gone.py", "no such file"),
        ("--junit empty", "cannot be written"),
        ("--generate", "name one flow"),
        ("bank.json --generate", "bank.test.yaml exists"),
    ],
)
def test_wrong_use(cli, arguments, message):
    save(PIN)
    Path("empty").mkdir()
    outcome = cli("test", *arguments.split())
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_skipping_every_test_is_no_success(cli):
    save(goal="Pay", expect={"state": "sent"})
    assert cli("test").code == 2


def test_too_little_coverage_fails_and_says_where(cli):
    save(PIN, PAY)
    outcome = cli("test", "--min-coverage", "100", "--junit", "out/junit.xml")
    assert outcome.code == 1
    assert "states.verify.invoke.on_error: no test takes it to 'down'" in outcome.out
    assert ElementTree.parse("out/junit.xml").getroot().get("failures") == "1"


def test_junit_keeps_text_as_text(cli):
    hostile = '</failure>]]> & "é" \x1b[31m\0\uffff'
    save(PIN, {"user": hostile, "expect": {"state": "sent"}}, name=hostile)
    assert "\x1b" not in cli("test", "--junit", "junit.xml").out
    [case] = ElementTree.parse("junit.xml").iter("testcase")
    spelt = r'</failure>]]> & "é" \x1b[31m\x00\uffff'
    assert case.get("name") == spelt
    assert f"you> {spelt}" in case.find("failure").text


def test_a_goal_reports_turns_and_cost_and_its_recording_has_no_key(cli, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-never-shown")
    save(goal="Get in. Your PIN is 4821.", tools=PIN["tools"], expect={"state": "details"})
    with ChatServer("4821", {"pin": "4821"}, "Who gets it?") as server:
        where = ["--model", "openai/bot", "--user-model", "openai/user", "--api-base", server.url]
        out = cli("test", *where, "--price", "100,100", "--record").out
    assert [each["model"] for each in server.requests] == ["user", "bot", "bot"]
    assert "1 turn and 2 calls of the bot; the bot spent 36 tokens for $0.0036" in out
    assert "Live: 1 of 1 tries passed (100%); 3 model calls, 54 tokens" in out
    recording = Path("bank.recording.json").read_text()
    assert not any(each in recording for each in ("sk-never", "4821", "127.0.0.1"))
    assert "replayed" in cli("test").out


def test_a_run_becomes_a_test_that_finds_its_flow(cli):
    Path("bank.json").write_text(json.dumps(bank()))
    chat = Chat(bank(), tools=TOOLS, session="sqlite:///runs.db")
    chat.say("it is 4821", pin="4821")
    Path("cases").mkdir()
    export = ["runs", "export", chat.id, "--session", "sqlite:///runs.db", "--as-test"]
    assert cli(*export, "-o", "cases/run.test.yaml").err == "Wrote cases/run.test.yaml\n"
    assert cli(*export).out.startswith("version: 1\nflow: bank.json\n")
    assert cli("test", "cases").code == 0
    assert cli(*export, "-o", "cases/run.test.yaml").code == 1
