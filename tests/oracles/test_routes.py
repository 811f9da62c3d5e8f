"""Choosing a model, and which way a name leads."""

import json
import subprocess
import sys

import pytest

from fsm_llm.oracles import choose_model, connect
from fsm_llm.oracles.prices import dollars
from fsm_llm.oracles.routes import DEFAULT_MODELS
from fsm_llm.types import ConfigurationError
from tests.oracles.calls import Caller
from tests.servers import TOKENS_IN, TOKENS_OUT, ChatServer, Raw


def test_the_order_of_choice(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    assert choose_model(None)[0] == "local"
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, "key")
        assert choose_model(None) == (DEFAULT_MODELS[variable], f"{variable} is set")
    monkeypatch.setenv("LLM_MODEL", "ollama/x")
    assert choose_model(None) == ("ollama/x", "LLM_MODEL names it")
    assert choose_model("local") == ("local", "")


def test_an_endpoint_without_a_model_is_still_used(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    assert choose_model(None, "http://127.0.0.1/v1")[0].startswith("openai/")


@pytest.mark.parametrize("default", DEFAULT_MODELS.values())
def test_default_models_are_known_to_litellm_and_cheap(default):
    assert 0 < dollars(*default.split("/", 1), 0, 1_000_000) <= 5


@pytest.mark.parametrize(
    ("name", "variable", "sent"),
    [
        ("gpt-4o-mini", "OPENAI_BASE_URL", "gpt-4o-mini"),
        ("my-model", "OPENAI_API_BASE", "my-model"),
        ("openai/org/model", "OPENAI_BASE_URL", "org/model"),
        ("ollama_chat/qwen3:4b", "OLLAMA_API_BASE", "qwen3:4b"),
    ],
)
def test_the_environment_names_the_endpoint(monkeypatch, name, variable, sent):
    with ChatServer() as server:
        monkeypatch.setenv(variable, server.url)
        Caller()(connect(name))
    assert server.requests[0]["model"] == sent


def test_openais_key_does_not_go_to_other_providers(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    with ChatServer() as server:
        for name in ("ollama/x", "hosted_vllm/x", "groq/x"):
            Caller()(connect(name, api_base=server.url))
    assert len(server.headers) == 3
    assert "for-openai-only" not in str(server.headers)


def test_a_known_model_has_a_price():
    ask = Caller()
    with ChatServer() as server:
        ask(connect("openai/gpt-5.4-mini", api_base=server.url))
    assert ask.costs == [(TOKENS_IN, TOKENS_OUT, dollars("openai", "gpt-5.4-mini", 11, 7))]
    assert ask.costs[0][2] > 0


@pytest.mark.parametrize("way", ["blocking-stream", "async-stream"])
def test_a_whole_answer_in_parts_may_stand_for_a_stream(way):
    parts = [{"type": "thinking", "text": "Hmm"}, {"type": "text", "text": "Rome"}]
    ask = Caller(way)
    with ChatServer(Raw(json.dumps({"choices": [{"message": {"content": parts}}]}))) as server:
        assert ask(connect("x", api_base=server.url)) == "Rome"
    assert (ask.pieces, ask.costs) == (["Rome"], [(0, 0, None)])


def test_what_litellm_itself_turns_down_is_not_counted_as_a_request():
    ask = Caller()
    with ChatServer() as server:  # LiteLLM knows that this model takes no temperature
        assert ask(connect("azure/o3-mini", api_base=server.url, api_key="key")) == "Hello."
    assert ask.requests == len(server.requests) == 1
    assert "temperature" not in server.requests[0]


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("gpt-4o-mini", "OPENAI_API_KEY"),
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_API_KEY"),
        ("gemini/gemini-flash-lite-latest", "GEMINI_API_KEY"),
        ("no-such-model", "unknown model 'no-such-model'"),
        ("nobody/model", "PROVIDER/NAME"),
    ],
)
def test_a_missing_key_or_unknown_model_fails_before_any_request(name, cure, capfd):
    class Unsent(Caller):
        def sending(self):
            pytest.fail("a request was about to go out")

    oracle = connect(name)
    with pytest.raises(ConfigurationError, match=cure):
        Unsent()(oracle)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "options",
    [{"retries": -1}, {"timeout": 0}, {"max_tokens": "9"}, {"stream": True}, {"api_base": "x:1"}],
    ids=str,
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        connect("openai/x", **options)


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_connecting_loads_no_provider_library():
    loaded = run("""
import sys
from fsm_llm.oracles import connect
for name in ("local", "openai/x", "anthropic/x"):
    connect(name)
print({"openai", "litellm", "xllamacpp", "huggingface_hub", "numpy"} & set(sys.modules))
""")
    assert loaded.stdout == "set()\n"


def test_litellm_is_silent_and_looks_nothing_up():
    with ChatServer() as server:
        done = run(f"""
import sys
from fsm_llm.oracles import connect
from tests.oracles.calls import WAYS, Caller

def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0])
        raise OSError

sys.addaudithook(only_loopback)
for way in WAYS:
    Caller(way)(connect("hosted_vllm/x", api_base={server.url!r}))
""")
    assert (done.stdout, done.stderr, len(server.requests)) == ("", "", 4)
