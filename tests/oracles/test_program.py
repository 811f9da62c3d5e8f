"""The oracles as users meet them, under a `Program`."""

import asyncio

import pytest

from fsm_llm import Program, leaf
from fsm_llm.types import RefusalError
from tests.oracles.calls import SMALL_MODEL
from tests.servers import TOKENS_IN, ChatServer, Fault, Reply

PLACE = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Rome"]}, "days": {"type": "integer"}},
    "required": ["city"],
}
INPUTS = {"text": "I am off to Rome"}


def program(model, **options):
    return Program.from_term(leaf("Where to? {text}", schema=PLACE), model=model, **options)


def test_usage_counts_every_request_that_the_server_saw(model):
    script = Fault(429, retry_after=0), {"city": "Rome"}
    with ChatServer(*script, rejects=["strict"]) as server:
        result = program(model, api_base=server.url).invoke(inputs=INPUTS)
    assert (result.value, result.oracle_calls) == ({"city": "Rome"}, 1)
    assert result.usage.requests == len(server.requests) == 3
    assert result.usage.tokens_in == TOKENS_IN


def test_a_null_that_the_strict_form_asked_for_is_no_value(model):
    with ChatServer({"city": "Rome", "days": None}, strict=True) as server:
        result = asyncio.run(program(model, api_base=server.url).ainvoke(inputs=INPUTS))
    assert result.value == {"city": "Rome"}


def test_fenced_json_after_a_draft_is_read_with_no_further_call(model):
    answer = '<think>{"city": "Paris"}</think>Here it is:\n```json\n{"city": "Rome"}\n```'
    with ChatServer(answer) as server:
        result = program(model, api_base=server.url).invoke(inputs=INPUTS)
    assert (result.value, len(server.requests)) == ({"city": "Rome"}, 1)


def test_a_refusal_reaches_the_caller(model):
    with ChatServer(Reply(fields={"refusal": "No."})) as server, pytest.raises(RefusalError):
        program(model, api_base=server.url).invoke(inputs=INPUTS)


def test_the_embedded_model_fills_a_schema_for_nothing():
    result = program(SMALL_MODEL, temperature=0).invoke(inputs=INPUTS)
    assert result.value["city"] in ("Paris", "Rome")
    assert (result.usage.requests, result.usage.dollars) == (1, 0.0)
