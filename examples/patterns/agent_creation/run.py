"""The model writes a machine for the task, which runs with one tool and within six calls."""

from fsm_llm import Budget, Worker
from fsm_llm.formats import load_definition
from fsm_llm.machine.diagram import to_text
from fsm_llm.stdlib.patterns import agent_creation


def stock(item: str) -> int:
    """Say how many of an item are in stock."""
    return {"teapot": 14, "kettle": 0}[item.lower().rstrip("s")]


maker = agent_creation([stock], budget=Budget(calls=6))
task = "Look up the stock of teapots, and write one line for the shop window that names it."
started = maker.start({"task": task})
for _, data in started.emitted:
    print(to_text(load_definition(data["definition"]), "compact"))
Worker(maker).drain()
result = maker.resume(str(started.conversation_id))
print(result.error or result.output)
