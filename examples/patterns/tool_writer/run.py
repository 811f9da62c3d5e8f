"""A writer that uses a tool."""

from fsm_llm.stdlib.patterns import tool_writer


def stock(item: str) -> int:
    """Say how many of an item are in stock."""
    return {"teapot": 14, "kettle": 0}[item.lower().rstrip("s")]


result = tool_writer([stock]).start({"task": "How many teapots are in stock?"})
print(*result.emitted, result.error or result.output, sep="\n")
