"""CPU time of one dialog turn in memory, beside Burr and plain Python, in one run."""

from __future__ import annotations

import argparse
import platform
from importlib.metadata import version

from contestants import burr, ours, plain_python, program, race, report


def one_round(turns: int) -> dict[str, float]:
    contestants = {
        "plain Python": plain_python(),
        "Burr": burr(),
        "Burr, fused": burr(fused=True),
        "fsm-llm": ours(program()),
    }
    return race(contestants, turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    print(f"Python {platform.python_version()}, apache-burr {version('apache-burr')}")
    print(f"In memory, CPU µs a turn: median of {args.turns}, in {args.rounds} rounds (least-most)")
    report([one_round(args.turns) for _ in range(args.rounds)], "Burr")


if __name__ == "__main__":
    main()
