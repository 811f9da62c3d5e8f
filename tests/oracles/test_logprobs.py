"""Logprobs are passed on where a provider gives them, and done without where it does not."""

import json

import pytest

from fsm_llm.oracles import connect
from fsm_llm.types import ProviderError
from tests.oracles.calls import CITY, SMALL_MODEL, Caller
from tests.oracles.test_other_protocols import ANSWER, Handler, anthropic
from tests.servers import ChatServer, Fault, Loopback, Raw

WEIGHED = [
    {"token": "Ro", "logprob": -0.5, "top": {"Ro": -0.5, "Pa": -1.0}},
    {"token": "me", "logprob": 0.0, "top": {"me": 0.0}},
]


def entry(token):
    top = [{"token": text, "logprob": value, "bytes": None} for text, value in token["top"].items()]
    return {**top[0], "token": token["token"], "logprob": token["logprob"], "top_logprobs": top}


def with_logprobs(body, tokens=WEIGHED):
    head = {"id": "1", "created": 1, "model": "x"}

    def part(kind, key, some, finish):
        message = {"role": "assistant", "content": "".join(token["token"] for token in some)}
        logprobs = {"content": list(map(entry, some))} if some else None
        choice = {"index": 0, key: message, "logprobs": logprobs, "finish_reason": finish}
        return json.dumps(head | {"object": kind, "choices": [choice]})

    if not body.get("stream"):
        return Raw(part("chat.completion", "message", tokens, "stop"))
    chunks = [part("chat.completion.chunk", "delta", [token], None) for token in tokens]
    chunks += [part("chat.completion.chunk", "delta", [], "stop"), "[DONE]"]
    return Raw("".join(f"data: {chunk}\n\n" for chunk in chunks), "text/event-stream")


def test_logprobs_come_with_the_text(serve, ask):
    server, oracle = serve(with_logprobs)
    assert ask(oracle, logprobs=True) == {"text": "Rome", "logprobs": WEIGHED}
    assert (server.requests[0]["logprobs"], server.requests[0]["top_logprobs"]) == (True, 5)


def test_they_are_neither_asked_for_nor_returned_unless_wanted(serve):
    server, oracle = serve(with_logprobs)
    assert Caller()(oracle) == "Rome"
    assert "logprobs" not in server.requests[0]


def test_a_server_that_ignores_the_wish_gives_plain_text(serve, ask):
    assert ask(serve("Rome")[1], logprobs=True) == "Rome"


@pytest.mark.parametrize(
    "refusal",
    [
        Fault(400, "Unsupported parameter: 'logprobs' is not supported with this model."),
        Fault(403, "You are not allowed to request logprobs from this model"),
        Fault(400, "logprobs cannot be used with a json_schema response_format"),
        Fault(422, "Extra inputs are not permitted"),
    ],
)
def test_a_refusal_costs_one_request_once_and_keeps_the_schema(serve, refusal):
    server, oracle = serve(lambda body: refusal if body.get("logprobs") else ANSWER)
    for _ in range(2):
        assert Caller()(oracle, schema=CITY, logprobs=True) == ANSWER
    assert [bool(body.get("logprobs")) for body in server.requests] == [True, False, False]
    assert server.requests[-1]["response_format"]["json_schema"]["strict"]


def test_a_failure_for_another_reason_does_not_give_them_up(serve):
    _, oracle = serve(Fault(400), Fault(400), with_logprobs)
    with pytest.raises(ProviderError):
        Caller()(oracle, logprobs=True)
    assert Caller()(oracle, logprobs=True)["logprobs"] == WEIGHED


def test_a_protocol_without_them_is_sent_one_request():
    ask = Caller()
    with Loopback(Handler) as server:
        server.answer, server.bodies = anthropic(False), []
        oracle = connect("anthropic/claude-haiku-4-5", api_base=server.origin, api_key="key")
        assert ask(oracle, schema=CITY, logprobs=True) == ANSWER
    assert ask.requests == len(server.bodies) == 1


@pytest.mark.parametrize("never", [None, float("-inf")])
def test_no_chance_is_a_number_that_json_can_hold(never):
    tokens = [{"token": "Rome", "logprob": 0, "top": {"Rome": 0, "Oslo": never}}]
    with ChatServer(lambda body: with_logprobs(body, tokens)) as server:
        answer = Caller()(connect("openai/x", api_base=server.url), logprobs=True)
    assert answer["logprobs"][0]["top"] == {"Rome": 0, "Oslo": -9999}


def test_the_embedded_model_gives_them():
    oracle = connect(SMALL_MODEL, temperature=0, max_tokens=30)
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Rome"]}}}
    answer = Caller()(oracle, "What is the capital of France?", schema, logprobs=True)
    assert "".join(token["token"] for token in answer["logprobs"]).strip() == answer["text"]
    assert all(token["logprob"] <= 0 and token["top"] for token in answer["logprobs"])
