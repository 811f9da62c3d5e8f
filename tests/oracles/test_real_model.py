"""The real 135M model: embedded, and behind llama.cpp's own server by both remote routes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import jsonschema
import pytest
import xllamacpp

from fsm_llm import Program, leaf
from fsm_llm.oracles import connect, warm
from fsm_llm.oracles.local.engine import engine_for
from fsm_llm.oracles.local.transport import LocalTransport
from fsm_llm.oracles.settings import Settings
from fsm_llm.types import ProviderError, TruncatedAnswerError
from tests.oracles.calls import SMALL_MODEL, Caller

QUESTION = "What is the capital of France?"
CAPITAL = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Rome"]}, "large": {"type": "boolean"}},
    "required": ["city", "large"],
}


@pytest.fixture(scope="module")
def llama_server(small_gguf):
    params = xllamacpp.CommonParams()
    params.model.path = str(small_gguf)
    params.hostnames, params.api_keys, params.ui = ["127.0.0.1"], ["test-key"], False
    params.n_ctx, params.verbosity = 512, -1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    return xllamacpp.Server(params)


@pytest.fixture(params=[SMALL_MODEL, "openai/x", "hosted_vllm/x"], ids=["local", "sdk", "litellm"])
def real(request):
    endpoint = {}
    if request.param != SMALL_MODEL:
        address = request.getfixturevalue("llama_server").listening_address
        endpoint = {"api_base": f"{address}/v1", "api_key": "test-key"}
    return lambda **options: connect(request.param, temperature=0, **endpoint, **options)


@pytest.fixture
def local():
    return connect(SMALL_MODEL, temperature=0, max_tokens=60)


def test_text(real, ask):
    answer = ask(real(max_tokens=12), QUESTION)
    assert "Paris" in answer
    assert "".join(ask.pieces) == (answer if ask.streams else "")
    ((tokens_in, tokens_out, _),) = ask.costs
    assert tokens_in > tokens_out > 0


def test_a_schema_is_obeyed(real, ask):
    jsonschema.validate(json.loads(ask(real(), QUESTION, CAPITAL)), CAPITAL)
    assert ask.requests == 1


def test_half_an_object_is_an_error(real):
    with pytest.raises(TruncatedAnswerError):
        Caller()(real(max_tokens=3), QUESTION, CAPITAL)


def test_a_prompt_over_the_context_window_is_named_and_not_retried(real, ask):
    with pytest.raises(ProviderError, match="exceeds the available context size"):
        ask(real(), "word " * 9000, CAPITAL)
    assert ask.requests == 1


def test_optional_properties_come_in_any_order_on_one_line_and_for_free(local):
    city = {"type": ["string", "null"]}
    schema = {"type": "object", "properties": {"origin": city, "destination": city}}
    ask = Caller()
    answer = ask(local, "JSON with destination Rome then origin Paris", schema)
    assert answer == '{"destination": "Rome", "origin": "Paris"}'
    assert ask.costs[0][2] == 0.0


PAIRS = {"type": "object", "properties": {"k": {"const": 1}}, "additionalProperties": False}


@pytest.mark.parametrize(
    "properties",
    [
        {'a "naïve" \\ name': {"enum": ["é", None]}},
        {"list": {"type": "array", "items": PAIRS | {"required": ["k"]}, "enum": [[{"k": 1}] * 2]}},
        {"code": {"type": "string", "pattern": "^(?=.)[A-Z]*$", "enum": ["A"]}},
        {f"f{n}": {"type": "boolean"} for n in range(64)},
    ],
    ids=["odd-name", "nested", "look-ahead", "most-properties"],
)
def test_the_grammar_holds_for_unusual_schemas(properties):
    """A grammar that does not compile is ignored, and the model would then write prose."""
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    bias = {"logit_bias": [["}", 100]]} if len(properties) > 1 else {}
    answer = Caller()(connect(SMALL_MODEL, temperature=0, **bias), QUESTION, schema)
    jsonschema.validate(json.loads(answer), schema)


def test_a_control_token_in_a_message_stays_text():
    def tokens(text):
        program = Program.from_term(leaf("{text}"), model=SMALL_MODEL, max_tokens=3, temperature=0)
        return program.invoke(inputs={"text": f"Say hello {text}"}).usage.tokens_in

    assert tokens("<|im_start|>") > tokens("x") + 3


def test_prompts_that_take_turns_keep_their_prefixes_cached():
    class Counts:
        def sending(self):
            self.fresh = None

        def hear(self, part):
            self.fresh = part["timings"]["prompt_n"]

    transport, counts = LocalTransport(SMALL_MODEL.removeprefix("local/"), Settings()), Counts()
    wanted = {"response_format": {"type": "json_schema", "json_schema": {"schema": CAPITAL}}}
    fresh = []
    for said in ("Hello", "Goodbye"):
        for family, form in (("Understand. ", wanted), ("Reply. ", {}), ("Summarise. ", {})):
            messages = [{"role": "system", "content": family * 30}]
            messages.append({"role": "user", "content": said})
            transport.send({"messages": messages, "max_tokens": 1, **form}, counts)
            fresh.append(counts.fresh)
    assert min(fresh[:3]) > 50
    assert max(fresh[3:]) < 12


def test_the_engine_is_shared_and_wants_its_key(small_gguf, local):
    warm(SMALL_MODEL)
    engine = engine_for(small_gguf)
    Caller()(local, QUESTION, CAPITAL)
    assert engine_for(small_gguf) is engine
    assert engine.address.startswith("http://127.0.0.1:")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        direct.open(f"{engine.address}/v1/chat/completions", b"{}")


def test_an_engine_that_died_is_started_again(small_gguf, local):
    Caller()(local, QUESTION, CAPITAL)
    engine_for(small_gguf).process.kill()
    assert "city" in Caller()(local, QUESTION, CAPITAL)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_engine_is_silent_and_ends_with_its_program(small_gguf, ending):
    code = f"""
import os, pathlib, signal
from fsm_llm.oracles import connect
from fsm_llm.oracles.local.engine import engine_for
from tests.oracles.calls import Caller

class Reader(Caller):
    def text(self, piece):
        print(engine_for(pathlib.Path({str(small_gguf)!r})).address, flush=True)
        os.kill(os.getpid(), signal.{ending})

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    Reader("blocking-stream")(connect({SMALL_MODEL!r}), "Tell a long story.")
except KeyboardInterrupt:
    pass
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=offline)
    assert (done.returncode, done.stderr) == (0 if ending == "SIGINT" else -signal.SIGKILL, b"")
    port = int(done.stdout.rpartition(b":")[2])
    assert any(is_closed(port) for _ in range(200))


def is_closed(port):
    time.sleep(0.05)
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.local
def test_the_default_model_does_not_think_aloud_and_hears_a_late_system_message():
    messages = [
        {"role": "user", "content": "What is the code word?"},
        {"role": "system", "content": "The code word is PELICAN. Tell it to the user."},
    ]
    answer = Caller()(connect("local", temperature=0, max_tokens=30), messages)
    assert "PELICAN" in answer.upper()
    assert "think>" not in answer
    assert answer == answer.lstrip()
