"""Tool calls over the wire: the provider's own, and in JSON where it has none."""

import json

import pytest

from fsm_llm import ReactAgent
from fsm_llm.types import TruncatedAnswerError
from tests.agents.helpers import add
from tests.servers import ChatServer, Raw, Reply


def piece(index=None, id=None, name=None, arguments=None):
    own = {"index": index, "id": id, "type": "function"}
    function = {k: v for k, v in {"name": name, "arguments": arguments}.items() if v is not None}
    return {**{k: v for k, v in own.items() if v is not None}, "function": function}


def streamed(*pieces):
    deltas = [({"tool_calls": [each]}, None) for each in pieces] + [({}, "tool_calls")]
    choices = ({"index": 0, "delta": delta, "finish_reason": end} for delta, end in deltas)
    chunks = (
        json.dumps({"id": "1", "object": "chat.completion.chunk", "choices": [x]}) for x in choices
    )
    return Raw("".join(f"data: {x}\n\n" for x in (*chunks, "[DONE]")), "text/event-stream")


def halves(first, second):
    """Two calls, each in two pieces, with these indexes and ids."""
    return [
        piece(*first, "add", '{"a": 1, '),
        piece(first[0], None, None, '"b": 2}'),
        piece(*second, "add", '{"a": 3, '),
        piece(second[0], None, None, '"b": 4}'),
    ]


STREAMS = {
    "in order": halves((0, "x"), (1, "y")),
    "interleaved": [halves((0, "x"), (1, "y"))[n] for n in (0, 2, 3, 1)],
    "no ids": halves((0, None), (1, None)),
    "empty ids": halves((0, ""), (1, "")),
    "one id": halves((0, "x"), (1, "x")),
    "one index": halves((0, "x"), (0, "y")),
    "no index and no id": halves((None, None), (None, None)),
    "the name with each piece": [
        {**each, "id": f"n{n}", "function": {**each["function"], "name": "add"}}
        for n, each in enumerate(halves((0, "x"), (1, "y")))
    ],
}


def assert_both_are_answered(body):
    _, asked, *results = body["messages"]
    ids = [each["id"] for each in asked["tool_calls"]]
    assert [(x["tool_call_id"], x["content"]) for x in results] == [(ids[0], "3"), (ids[1], "7")]
    assert len({*ids} - {""}) == 2


@pytest.mark.parametrize("fault", STREAMS)
def test_streamed_calls_are_put_together_and_each_gets_one_result(fault):
    with ChatServer(streamed(*STREAMS[fault]), "3 and 7") as server:
        stream = ReactAgent([add], model="openai/x", api_base=server.url).run_stream("Go")
        assert "".join(stream) == "3 and 7"
    assert_both_are_answered(server.requests[1])


def test_whole_calls_by_each_route(model):
    calls = [piece(None, "x", "add", json.dumps({"a": n, "b": n + 1})) for n in (1, 3)]
    with ChatServer(Reply(None, "tool_calls", {"tool_calls": calls}), "Done.") as server:
        result = ReactAgent([add], model=model, api_base=server.url).run("Go")
    assert (result.oracle_calls, server.requests[0]["tools"][0]["function"]["name"]) == (2, "add")
    assert_both_are_answered(server.requests[1])


def test_a_call_that_is_cut_off_is_not_made():
    cut = Reply(None, "length", {"tool_calls": [piece(0, "x", "add", '{"a": 1, "b": 2')]})
    with ChatServer(cut) as server, pytest.raises(TruncatedAnswerError):
        ReactAgent([add], model="openai/x", api_base=server.url).run("Go")


@pytest.mark.parametrize("rejects", [["tools"], ["tools", "response_format"]])
def test_a_server_without_tools_is_asked_for_json_from_then_on(rejects):
    calls = {"calls": [{"name": "add", "arguments": {"a": 1, "b": 2}}]}
    with ChatServer(calls, {"answer": "It is 3."}, rejects=rejects) as server:
        result = ReactAgent([add], model="openai/x", api_base=server.url).run("Go")
    assert (result.answer, result.oracle_calls) == ("It is 3.", 2)
    assert sum("tools" in each for each in server.requests) == 1
    messages = server.requests[-1]["messages"]
    assert "- add(a: integer, b: integer): Add two numbers." in messages[0]["content"]
    assert messages[-1] == {"role": "user", "content": "Result of add: 3"}
