"""A dialog turn on SQLite: CPU time and bytes beside Burr and LangGraph, and whether they grow."""

from __future__ import annotations

import argparse
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from contestants import SLOTS, Turn, burr, langgraph, message, ours, program, race, report


def size(file: Path) -> int:
    """With all of the write-ahead log in it."""
    with closing(sqlite3.connect(file)) as db:
        pages, each = (db.execute(f"PRAGMA page_{n}").fetchone()[0] for n in ("count", "size"))
    return int(pages * each)


def beside_peers(folder: Path, turns: int, rounds: int) -> None:
    names = ("Burr", "Burr, fused", "LangGraph", "fsm-llm", "fsm-llm, sealed")
    times = []
    for number in range(rounds):
        files = [folder / f"{number}-{i}.db" for i in range(len(names))]
        contestants = (
            burr(files[0]),
            burr(files[1], fused=True),
            langgraph(files[2]),
            ours(program(files[3])),
            ours(program(files[4], sealed=True)),
        )
        before = [size(file) for file in files]
        times.append(race(dict(zip(names, contestants, strict=True)), turns))
    print(f"On SQLite, CPU µs a turn: median of {turns}, in {rounds} rounds (least-most)")
    report(times, "Burr", "LangGraph")
    print("Bytes that the file grows by, a turn")
    for name, file, was in zip(names, files, before, strict=True):
        print(f"{name:22}{(size(file) - was) / turns:6.0f}")


def growth(folder: Path, late: int, crowd: int, rounds: int) -> None:
    def aged(file: Path, turns: int, next_message: int) -> Turn:
        turn = ours(program(file))
        for number in range(next_message - turns, next_message):
            turn(message(number))
        return turn

    crowded = program(folder / "crowded.db")
    for _ in range(crowd):
        crowded.invoke(message(0))
    late -= late % len(SLOTS)
    old, times = aged(folder / "late.db", late, late), []
    for first in range(late, late + 100 * rounds, 100):
        contestants = {
            "turn 100": aged(folder / f"early-{first}.db", 100, first),
            f"turn {late:,}": old,
            f"among {crowd:,}": aged(folder / "crowded.db", 100, first),
        }
        times.append(race(contestants, 100, first))
    print(f"fsm-llm on SQLite, CPU µs a turn: median of the next 100, in {rounds} rounds")
    report(times, "turn 100")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--late", type=int, default=10_000, help="a late turn's number")
    parser.add_argument("--crowd", type=int, default=100_000, help="stored conversations")
    parser.add_argument("--folder", help="on the disk to measure; by default a temporary one")
    args = parser.parse_args()
    peers = ", ".join(f"{name} {version(name)}" for name in ("apache-burr", "langgraph"))
    print(f"SQLite {sqlite3.sqlite_version}, {peers}")
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        beside_peers(Path(folder), args.turns, args.rounds)
        growth(Path(folder), args.late, args.crowd, args.rounds)


if __name__ == "__main__":
    main()
