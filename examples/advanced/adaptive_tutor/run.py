"""A loop with a memory: `set` keeps the score and the level, and a tool poses sums to match."""

import random
import sys
from pathlib import Path

from fsm_llm import Program, tool
from fsm_llm.cli import chat


@tool
def make_problem(level: int) -> dict[str, str | int]:
    """A sum of this difficulty, with its solution."""
    top = (9, 49, 12, 29)[level - 1]
    a, b = random.randint(2, top), random.randint(2, top)
    if level <= 2:
        return {"sum": f"{a} + {b}", "solution": a + b}
    return {"sum": f"{a} x {b}", "solution": a * b}


if __name__ == "__main__":
    sys.exit(chat(Program.from_fsm(Path(__file__).with_name("tutor.yaml"), tools=[make_problem])))
