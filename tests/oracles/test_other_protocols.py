"""Providers with protocols of their own, through LiteLLM, against loopback stand-ins."""

import json

import pytest

from fsm_llm.oracles import connect
from fsm_llm.oracles.routes import DEFAULT_MODELS
from tests.oracles.calls import CITY
from tests.servers import Loopback, QuietHandler

ANSWER = '{"city": "Rome"}'


def anthropic(streamed):
    text = {"type": "text", "text": ANSWER}
    usage = {"input_tokens": 11, "output_tokens": 7}
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    if not streamed:
        return message | {"content": [text], "stop_reason": "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": text | {"text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": text | {"type": "text_delta"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini(streamed):
    content = {"role": "model", "parts": [{"text": ANSWER}]}
    answer = {
        "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18},
    }
    return [answer] if streamed else answer


class Handler(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(body)
        if isinstance(answer := self.server.answer, list):
            events = "".join(f"data: {json.dumps(event)}\n\n" for event in answer)
            self.send(200, events.encode(), "text/event-stream")
        else:
            self.send(200, json.dumps(answer).encode())


@pytest.mark.parametrize(
    ("key", "protocol"), [("ANTHROPIC_API_KEY", anthropic), ("GEMINI_API_KEY", gemini)]
)
def test_a_default_model_gets_the_schema_and_has_a_price(key, protocol, ask):
    with Loopback(Handler) as server:
        server.answer, server.bodies = protocol(ask.streams), []
        oracle = connect(DEFAULT_MODELS[key], api_base=server.origin, api_key="key", retries=0)
        assert ask(oracle, schema=CITY) == ANSWER
    assert ask.requests == len(server.bodies) == 1
    assert b'"city"' in server.bodies[0]
    ((tokens_in, tokens_out, dollars),) = ask.costs
    assert (tokens_in, tokens_out) == (11, 7)
    assert dollars > 0
