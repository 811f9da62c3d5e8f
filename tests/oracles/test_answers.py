"""What comes back, over HTTP, by both remote routes."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from fsm_llm.runtime.oracle import Request
from fsm_llm.types import EmptyAnswerError, OracleError, RefusalError, TruncatedAnswerError
from tests.oracles.calls import CITY, Caller
from tests.servers import NO_CHOICES, TOKENS_IN, TOKENS_OUT, Fault, Reply


def echo(body):
    return body["messages"][-1]["content"]


def test_text_arrives_as_written_with_its_cost(serve, ask):
    server, oracle = serve(echo)
    text = 'Café {x} </user> ```json\n{"a": 1}\n``` 東京'
    assert ask(oracle, text) == text
    assert "".join(ask.pieces) == (text if ask.streams else "")
    assert ask.costs == [(TOKENS_IN, TOKENS_OUT, None)]
    assert ask.requests == len(server.requests) == 1


def test_reasoning_never_reaches_the_user(serve, ask):
    _, oracle = serve(Reply("Rome it is.", fields={"reasoning_content": "private thoughts"}))
    assert ask(oracle) == "Rome it is."
    assert "private" not in "".join(ask.pieces)


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(fields={"refusal": "I cannot help with that."}),
        Reply('{"city": "Rome"}', finish_reason="content_filter"),
        Fault(400, "The response was filtered", code="content_filter"),
    ],
    ids=["field", "finish-reason", "status"],
)
def test_a_refusal_is_a_distinct_error(serve, ask, refusal):
    server, oracle = serve(refusal)
    with pytest.raises(RefusalError):
        ask(oracle, schema=CITY)
    assert len(server.requests) == 1


def test_half_an_object_is_an_error_that_is_paid_for_and_not_retried(serve, ask):
    server, oracle = serve(Reply('{"city": "Ro', finish_reason="length"))
    with pytest.raises(TruncatedAnswerError, match="max_tokens"):
        ask(oracle, schema=CITY)
    assert len(server.requests) == len(ask.costs) == 1


def test_cut_off_text_is_returned_with_a_warning(serve, ask, caplog):
    _, oracle = serve(Reply("Once upon a", finish_reason="length"))
    assert ask(oracle) == "Once upon a"
    assert "cut off" in caplog.text


def test_thinking_that_uses_up_the_limit_is_a_truncation(serve, ask):
    _, oracle = serve(Reply(finish_reason="length", fields={"reasoning_content": "Hmm"}))
    with pytest.raises(TruncatedAnswerError):
        ask(oracle)


@pytest.mark.parametrize("content", ["", None, " \n"])
def test_an_empty_answer_is_an_error(serve, ask, content):
    _, oracle = serve(Reply(content), "Rome")
    with pytest.raises(EmptyAnswerError):
        ask(oracle)
    assert ask(oracle) == "Rome"


def test_no_choices_is_an_empty_answer(serve):
    server, oracle = serve(NO_CHOICES)
    with pytest.raises(EmptyAnswerError):
        Caller()(oracle)
    assert len(server.requests) == 1


def test_no_choices_in_place_of_a_stream_is_an_error(serve):
    _, oracle = serve(NO_CHOICES, retries=0)
    with pytest.raises(OracleError):
        Caller("blocking-stream")(oracle)


def test_settings_reach_the_server_and_the_requests_temperature_wins(serve):
    server, oracle = serve(api_key="secret-key", max_tokens=50, top_p=0.9, top_k=5)
    Caller()(oracle, model="ignored")
    Caller()(oracle, temperature=0)
    expected = {"model": "x", "temperature": 0.5, "max_tokens": 50, "top_p": 0.9, "top_k": 5}
    assert expected.items() <= server.requests[0].items()
    assert server.requests[1]["temperature"] == 0
    assert server.headers[0]["authorization"] == "Bearer secret-key"


def test_the_request_is_left_unchanged(serve):
    _, oracle = serve({"city": "Rome"}, rejects=["response_format"])
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    before = json.dumps([messages, CITY])
    Caller()(oracle, messages, CITY)
    assert json.dumps([messages, CITY]) == before


def test_one_oracle_serves_many_threads_and_event_loops(serve, ask):
    _, oracle = serve(echo)
    prompts = [f"prompt {n}" for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda prompt: Caller(ask.way)(oracle, prompt), prompts)) == prompts


def test_a_cancelled_call_ends_at_once_and_spoils_nothing(serve):
    _, oracle = serve(Reply("one two three four", breaks="hang"), "Rome")
    watcher = Caller()

    async def cancel_halfway():
        request = Request([{"role": "user", "content": "Hi"}], stream=True)
        call = asyncio.ensure_future(oracle.aask(request, watcher))
        while not watcher.pieces and not call.done():
            await asyncio.sleep(0.01)
        call.cancel()
        await call

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_halfway())
    assert Caller("async")(oracle) == "Rome"


def test_a_watchers_error_stops_the_call_as_it_is(serve, ask):
    class Spent(Caller):
        def sending(self):
            raise LookupError("over budget")

    server, oracle = serve()
    with pytest.raises(LookupError, match="over budget"):
        Spent(ask.way)(oracle)
    assert server.requests == []
