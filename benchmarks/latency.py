"""How long a user waits on the embedded model, and how much of each prompt its cache serves."""

from __future__ import annotations

import argparse
import os
import platform
import time
from dataclasses import dataclass
from statistics import median

from fsm_llm import FSMError, Program
from fsm_llm.apps import BUNDLED
from fsm_llm.oracles.chat import ChatOracle
from fsm_llm.oracles.dialect import Dialect, Form
from fsm_llm.oracles.local.transport import LocalTransport
from fsm_llm.oracles.settings import Settings
from fsm_llm.oracles.transport import Listener
from fsm_llm.types import Json, Record

SCRIPT = [
    "Hi, I'd like to book a flight.",
    "I'm leaving from Lisbon.",
    "To Oslo, please.",
    "Next Friday.",
    "There will be two of us.",
    "My name is Ada Moreno.",
    "Wait, make that three seats.",
    "Yes, book it.",
]
# By the third turn, both prompts have been seen.
WARM_FROM, TARGET = 3, 0.7


@dataclass
class Call:
    """A `Listener` that notes llama.cpp's counts on their way to the real one."""

    listener: Listener
    is_reply: bool
    prompt: int = 0
    cached: int = 0

    def sending(self) -> None:
        self.listener.sending()

    def hear(self, part: Json) -> None:
        if usage := part.get("usage"):
            self.prompt = usage["prompt_tokens"]
            self.cached = usage["prompt_tokens_details"]["cached_tokens"]
        self.listener.hear(part)


class CountingTransport(LocalTransport):
    """`Result.usage` does not say how many tokens came from the cache."""

    def __init__(self, source: str, settings: Settings) -> None:
        super().__init__(source, settings)
        self.calls: list[Call] = []

    def send(self, body: Record, listener: Listener) -> None:
        self.calls.append(Call(listener, is_reply="response_format" not in body))
        super().send(body, self.calls[-1])


@dataclass
class Turn:
    first_token: float
    seconds: float
    calls: list[Call]


def converse(model: str) -> list[Turn]:
    settings = Settings.read({"temperature": 0}, timeout=600, retries=1)
    transport = CountingTransport(model.partition("/")[2], settings)
    transport.load()
    oracle = ChatOracle(model, transport, settings, Dialect(Form.SCHEMA))
    bot = BUNDLED["flights"]
    program = Program.from_fsm(bot.path, tools=bot.tools, oracle=oracle)
    turns: list[Turn] = []
    run = None
    for number, message in enumerate(SCRIPT, 1):
        transport.calls, began = [], time.perf_counter()
        stream = program.stream(message, conversation_id=run)
        try:
            arrivals = [time.perf_counter() - began for _ in stream]
        except FSMError as error:
            print(f"Turn {number} failed, and is not counted: {error}")
            break
        seconds, result = time.perf_counter() - began, stream.result
        turns.append(turn := Turn(min(arrivals, default=seconds), seconds, transport.calls))
        print(
            f"{number}  first token {turn.first_token:5.1f} s, whole {seconds:5.1f} s; "
            f"cached: {by_prompt(turn.calls)}\n"
            f"   > {message}\n   [{result.state}] {' '.join(result.value.split())[:200]}",
            flush=True,
        )
        run = result.conversation_id
        if result.status != "waiting":
            break
    return turns


def share(calls: list[Call]) -> str:
    cached, prompt = sum(call.cached for call in calls), sum(call.prompt for call in calls)
    return f"{cached / prompt:.0%} of {prompt}" if prompt else "no call"


def by_prompt(calls: list[Call]) -> str:
    understand = share([call for call in calls if not call.is_reply])
    return f"understand {understand}, reply {share([call for call in calls if call.is_reply])}"


def spread(seconds: list[float]) -> str:
    return f"median {median(seconds):.1f} s ({min(seconds):.1f}-{max(seconds):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local", help="local, or local/SOURCE")
    model = parser.parse_args().model
    if model.partition("/")[0] != "local":
        parser.error("only an embedded model can be measured")
    print(f"{model} on {os.cpu_count()} CPUs ({platform.machine()}); loading it is not counted")
    turns = converse(model)
    if len(turns) < len(SCRIPT):
        print(f"The conversation ended after {len(turns)} of {len(SCRIPT)} turns.")
    if warm := turns[WARM_FROM - 1 :]:
        calls = [call for turn in warm for call in turn.calls]
        print(f"From turn {WARM_FROM} on:")
        print(f"  first reply token  {spread([turn.first_token for turn in warm])}")
        print(f"  a whole turn       {spread([turn.seconds for turn in warm])}")
        print(f"  from the cache     {share(calls)} prompt tokens (target {TARGET:.0%})")
        print(f"                     {by_prompt(calls)}")


if __name__ == "__main__":
    main()
