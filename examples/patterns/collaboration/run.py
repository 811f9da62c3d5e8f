"""A planner that gives work to its workers, one at a time."""

from fsm_llm.stdlib.patterns import collaboration


def weather(task: str) -> str:
    """Knows tomorrow's weather."""
    return "Rain until noon, then sun."


def ferries(task: str) -> str:
    """Knows when the ferries leave."""
    return "At 9:00 and at 14:00."


team = collaboration({"weather": weather, "ferries": ferries}, max_rounds=3)
result = team.start({"task": "Which of tomorrow's ferries should I take to cross in the sun?"})
print(*result.emitted, result.error or result.output, sep="\n")
