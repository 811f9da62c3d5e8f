"""Asks an oracle in each of the four ways, and notes what its watcher heard."""

import asyncio
from dataclasses import dataclass, field

from fsm_llm.runtime.oracle import Request

SMALL_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
CITY = {"type": "object", "properties": {"city": {"type": ["string", "null"]}}}
WAYS = ["blocking", "async", "blocking-stream", "async-stream"]


@dataclass
class Caller:
    way: str = "blocking"
    requests: int = 0
    pieces: list[str] = field(default_factory=list)
    costs: list[tuple] = field(default_factory=list)

    @property
    def streams(self):
        return self.way.endswith("stream")

    def __call__(self, oracle, prompt="Where to?", schema=None, **choices):
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        request = Request(messages, schema, stream=self.streams, **choices)
        if self.way.startswith("async"):
            return asyncio.run(oracle.aask(request, self))
        return oracle.ask(request, self)

    def sending(self):
        self.requests += 1
        self.pieces.clear()

    def text(self, piece):
        self.pieces.append(piece)

    def spent(self, tokens_in, tokens_out, dollars):
        self.costs.append((tokens_in, tokens_out, dollars))
