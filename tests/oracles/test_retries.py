"""Failures of the provider, over HTTP, by both remote routes."""

import socket
import traceback

import pytest

from fsm_llm.oracles import chat, connect
from fsm_llm.types import ProviderError
from tests.oracles.calls import CITY, Caller
from tests.servers import Fault, Raw, Reply


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses that were chosen. None is really taken."""
    chosen, choose = [], chat._pause

    def note(failure, retries):
        chosen.append(choose(failure, retries))
        return None if chosen[-1] is None else 0.0

    monkeypatch.setattr(chat, "_pause", note)
    return chosen


@pytest.mark.parametrize(
    "fault",
    [
        Fault(429),
        Fault(500),
        Fault(503),
        Reply("one two three four", breaks="drop"),
        Reply("one two three four", breaks="end"),
        Reply("one two three four", breaks="error"),
        Raw("<html>Welcome</html>", "text/html"),
        Raw('{"choices": [{"mess'),
    ],
    ids=["429", "500", "503", "dropped", "unfinished", "error-event", "html", "broken-json"],
)
def test_a_passing_fault_is_retried_and_every_request_is_counted(serve, ask, fault):
    server, oracle = serve(fault, "Rome it is.")
    assert ask(oracle) == "Rome it is."
    assert ask.requests == len(server.requests) == 2
    assert "".join(ask.pieces) == ("Rome it is." if ask.streams else "")


def test_retries_are_bounded_and_the_error_names_provider_model_and_cause(serve, ask, model):
    server, oracle = serve(Fault(503, "down for repairs"), retries=2)
    provider = model.partition("/")[0]
    with pytest.raises(ProviderError, match=f"{provider}, model {model}.*503.*down for repairs"):
        ask(oracle)
    assert ask.requests == len(server.requests) == 3


def test_pauses_grow_and_are_jittered(serve, pauses):
    _, oracle = serve(*[Fault(500)] * 3, "Rome")
    Caller()(oracle)
    assert [0.25 * 2**n <= pause < 0.5 * 2**n for n, pause in enumerate(pauses)] == [True] * 3


def test_retry_after_is_obeyed(serve, ask, pauses):
    _, oracle = serve(Fault(429, retry_after=7), "Rome")
    assert ask(oracle) == "Rome"
    assert 7 <= pauses[0] <= 8.4


@pytest.mark.parametrize("wait", [3600, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_fails_at_once(serve, wait):
    server, oracle = serve(Fault(429, retry_after=wait))
    with pytest.raises(ProviderError, match="asks for a wait") as raised:
        Caller()(oracle)
    assert raised.value.details["retry_after"] >= 3600
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, "bad request"),
        Fault(400, "This model's maximum context length is 8192 tokens, schema included"),
        Fault(401, "wrong key"),
        Fault(404, "no such model"),
        Fault(429, "You exceeded your current quota", code="insufficient_quota"),
    ],
    ids=lambda fault: fault.message[:20],
)
def test_a_lasting_fault_is_not_retried(serve, ask, fault):
    server, oracle = serve(fault)
    with pytest.raises(ProviderError, match=fault.message):
        ask(oracle, schema=CITY)
    assert len(server.requests) == 1


def test_a_server_that_hangs_times_out(serve, ask):
    _, oracle = serve(Reply("one two", breaks="hang"), timeout=0.1, retries=1)
    with pytest.raises(ProviderError, match=r"timed out after 0\.1 s"):
        ask(oracle)
    assert ask.requests == 2


def test_a_closed_port_is_a_provider_error(model, ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        oracle = connect(model, api_base=f"http://127.0.0.1:{unused.getsockname()[1]}", retries=1)
        with pytest.raises(ProviderError, match=r"(?i)connect") as raised:
            ask(oracle)
    assert raised.value.details["status"] is None
    assert ask.requests == 2


@pytest.mark.parametrize("prompt", ["4821", "My PIN is 4821,\nand I would like to pay Ann."])
def test_errors_hold_neither_key_nor_prompt(serve, ask, prompt, caplog):
    key = "a-very-private-key"
    caplog.set_level("INFO", "fsm_llm")
    _, oracle = serve(Fault(500, f"key {key} failed on {prompt!r}"), api_key=key, retries=1)
    with pytest.raises(ProviderError, match="failed on") as raised:
        ask(oracle, prompt)
    told = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert key not in told
    assert "4821" not in told
