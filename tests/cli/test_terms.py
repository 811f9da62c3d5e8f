"""`run` and `explain`, of terms."""

import json
import re
from pathlib import Path

import pytest

from fsm_llm import abs_, fmap, leaf
from tests.servers import ChatServer

TEXT = "Nothing here, café. " * 40 + "The code is 4179. " + "Nor here. " * 40
NIAH = ("fsm_llm:niah_term", "--arg", "question=42", "--arg", "tau=200")
MINI = ("--model", "openai/gpt-4o-mini")


@pytest.fixture
def server(monkeypatch):
    def answer(body):
        return "4179" if "4179" in body["messages"][-1]["content"] else "NOT_FOUND"

    with ChatServer(answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_and_standard_input_give_the_same_run_that_was_explained(cli, server, encoding):
    Path("book.txt").write_bytes(data := TEXT.encode(encoding))
    calls = json.loads(cli("explain", *NIAH, "--json", piped=data).out)["calls"]
    piped = json.loads(cli("run", *NIAH, "--json", piped=data).out)
    assert calls == dict.fromkeys(["least", "most"], piped["oracle_calls"])
    assert all("4179" in TEXT[each["start"] : each["end"]] for each in piped["sources"])
    outcome = cli("run", *NIAH, "--input", "document=@book.txt")
    assert (outcome.code, outcome.out) == (0, "4179\n")
    assert f"From characters {piped['sources'][0]['start']}-" in outcome.err


def test_a_terms_file_and_a_factory_of_ones_own(cli, server):
    Path("each.json").write_text(fmap(abs_("x", leaf("Say {x}")), "xs").model_dump_json())
    Path("given.json").write_text('{"xs": [1, 4179]}')
    assert cli("run", "each.json", "--inputs", "given.json").out == '["NOT_FOUND", "4179"]\n'
    Path("mine.py").write_text("import fsm_llm\ndef ask(n): return fsm_llm.leaf('{x}' * n)\n")
    for target in ("mine.py:ask", "mine:ask"):
        assert cli("run", target, "-a", "n=2", "-i", "x=@@79 41").code == 0
        assert server.requests[-1]["messages"][-1]["content"] == "@79 41@79 41"


def test_a_job_that_its_budget_stops_goes_on_under_a_larger_one(cli, server):
    refused = cli("run", *NIAH, "--budget", "calls=3", piped=TEXT.encode())
    assert (refused.code, server.requests) == (1, [])
    assert "needs at least 12 calls" in refused.err
    small = ("--budget", "tokens=680", "--max-tokens", "20")
    stopped = cli("run", *NIAH, *small, piped=TEXT.encode())
    assert (stopped.code, 0 < len(server.requests) < 12) == (1, True)
    run_id = re.search(r"--resume (\S+) and a larger --budget", stopped.err)[1]
    assert cli("run", "--resume", run_id, "--budget", "tokens=9000").out == "4179\n"
    assert cli("runs", "resume", run_id).out == "4179\n"
    assert len(server.requests) == 12


def test_explain_needs_no_tool_and_no_key(cli):
    outcome = cli("explain", "safe.json", *MINI)
    assert outcome.code == 0
    assert re.search(r"Any turn +0\.\.2 ", outcome.out)
    assert re.search(r"  pin +1\.\.2 ", outcome.out)
    report = cli("explain", *NIAH, "--length", "100000000", "--model", "openai/nobodys").out
    assert "k* = 2, tau* = 200, depth 20, predicted calls 1,000,000" in report
    assert "The price of openai/nobodys is unknown." in report
    assert "0..unbounded" in cli("explain", *NIAH, *MINI).out


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["fsm_llm:niah_trem"], 2, "did you mean 'niah_term'"),
        (["nowhere:x"], 2, "nowhere cannot be imported"),
        (["fsm_llm:niah_term"], 2, "--arg NAME=VALUE"),
        ([*NIAH, "--arg", "taus=1"], 2, "did you mean 'tau'"),
        ([*NIAH, "--arg", "k=two"], 2, "k must be a whole number"),
        ([*NIAH], 2, "--input document=@FILE"),
        ([*NIAH, "-i", "documnet=x"], 2, "did you mean 'document'"),
        ([*NIAH, "-i", "document=@safe.jsno"], 1, "safe.jsno: error: no such file"),
        ([*NIAH, "-i", "document=x", "--budget", "cals=2"], 2, "did you mean 'calls'"),
        ([*NIAH, "-i", "document=x", "--budget", "tokens=1,000"], 2, "a plain number"),
        (["safe.json", "-i", "x=1"], 2, "for a term"),
        (["broken.json"], 1, "broken.json:1:"),
    ],
)
def test_wrong_use(cli, args, code, words):
    Path("broken.json").write_text('{"kind": "Leaf", "templat": "x"}')
    outcome = cli("run", *args, *MINI)
    assert (outcome.code, outcome.out) == (code, "")
    assert words in " ".join(outcome.err.split())
