"""Our ReAct beside LangGraph's prebuilt agent: the same tasks, tools, model and server."""

from __future__ import annotations

import argparse
import re
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from agent_tasks import DONE, TASKS, TOOLS
from langchain_openai import ChatOpenAI
from langgraph.errors import GraphRecursionError
from langgraph.prebuilt import ToolNode, create_react_agent
from openai import APIError
from pydantic import SecretStr

from fsm_llm import FSMError, ReactAgent
from fsm_llm.oracles.local.engine import TEXT_SLOT, engine_for
from fsm_llm.oracles.local.files import model_file

ROUNDS, MAX_TOKENS = 6, 300


class Ran(NamedTuple):
    answer: str
    calls: int
    tokens: int


Contestant = Callable[[str], Ran]


def ours(model: str, tools: list[Any], *, native: bool = False) -> Contestant:
    limits = {"max_iterations": ROUNDS, "max_tokens": MAX_TOKENS, "timeout_seconds": None}
    agent = ReactAgent(tools, model=model, temperature=0, native_tools=native, **limits)  # type: ignore[arg-type]

    def run(task: str) -> Ran:
        try:
            result = agent.run(task)
        except FSMError as error:  # what it spent is in its journal
            calls = agent.runs.show(error.details["run_id"])["open"]["calls"]
            spent = [each["usage"] for each in calls if "usage" in each]
            return Ran("", len(spent), sum(x["tokens_in"] + x["tokens_out"] for x in spent))
        return Ran(result.answer, result.oracle_calls, result.usage.tokens)

    return run


def langgraph(model: str, tools: list[Any]) -> Contestant:
    engine = engine_for(model_file(model.partition("/")[2]))
    chat = ChatOpenAI(
        base_url=f"{engine.address}/v1",
        api_key=SecretStr(engine.key),
        temperature=0,
        extra_body={
            "max_tokens": MAX_TOKENS,
            "id_slot": TEXT_SLOT,
            "chat_template_kwargs": {"enable_thinking": False},
        },
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it points to its twin in LangChain
        agent = create_react_agent(chat, ToolNode(tools, handle_tool_errors=True))

    def run(task: str) -> Ran:
        state: Any = {"messages": []}
        steps = agent.stream(
            {"messages": [("user", task)]},
            {"recursion_limit": 2 * ROUNDS + 2},
            stream_mode="values",
        )
        with suppress(GraphRecursionError, APIError):
            for state in steps:  # noqa: B007 - the last is wanted, even if the next one fails
                pass
        said = [each for each in state["messages"] if each.type == "ai"]
        tokens = sum((each.usage_metadata or {}).get("total_tokens", 0) for each in said)
        return Ran(str(said[-1].content) if said else "", len(said), tokens)

    return run


CONTESTANTS: dict[str, Callable[[str, list[Any]], Contestant]] = {
    "fsm-llm": ours,
    "fsm-llm-native": partial(ours, native=True),
    "langgraph": langgraph,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local", help="local, or local/SOURCE")
    parser.add_argument("--part", choices=list(TASKS), default="test")
    parser.add_argument(
        "--only", nargs="+", choices=list(CONTESTANTS), default=["fsm-llm", "langgraph"]
    )
    args = parser.parse_args()
    tasks = TASKS[args.part]
    for name in args.only:
        run, began = CONTESTANTS[name](args.model, TOOLS[args.part]), time.perf_counter()
        right = calls = tokens = 0
        for task in tasks:
            DONE.clear()
            ran = run(task.text)
            # To act where only an answer was asked for is a failure, whatever is said.
            shown = "; ".join(DONE) or ran.answer
            is_right = bool(re.search(task.wanted, shown, re.IGNORECASE)) and len(DONE) <= 1
            right, calls, tokens = right + is_right, calls + ran.calls, tokens + ran.tokens
            mark = "ok  " if is_right else "FAIL"
            print(f"  {mark} {ran.calls} calls  {task.text}  {shown[:100]!r}", flush=True)
        seconds = time.perf_counter() - began
        print(f"{name}: {right} of {len(tasks)}, {calls} calls, {tokens:,} tokens, {seconds:.0f} s")


if __name__ == "__main__":
    main()
