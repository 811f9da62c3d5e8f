"""Time and memory for a text of 100 MB, on an instant fake model. It needs Linux or macOS."""

from __future__ import annotations

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fsm_llm import Program, niah_term
from fsm_llm.runtime import Request
from fsm_llm.testing import FunctionOracle

NEEDLE = "The vault opens with 73914."


def model(request: Request) -> str:
    return NEEDLE if NEEDLE in request.messages[-1]["content"] else "NOT_FOUND"


def peak() -> float:
    """This process's most resident megabytes so far."""
    most = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return most / (1e6 if sys.platform == "darwin" else 1e3)


def measure(file: Path, tau: int, is_stored: bool) -> None:
    session = file.with_name(f"{tau}.db") if is_stored else None
    term = niah_term("What opens the vault?", tau=tau)
    program = Program.from_term(term, oracle=FunctionOracle(model), session=session)
    inputs = {"document": file.read_text()}
    began = time.perf_counter()
    calls = program.explain(inputs=inputs).calls
    explained = time.perf_counter()
    result = program.invoke(inputs=inputs)
    assert (result.value, calls) == (NEEDLE, (result.oracle_calls,) * 2)
    print(
        f"  tau {tau:>6,}, {'on SQLite' if is_stored else 'in memory'}: {calls.most:>7,} calls, "
        f"explained in {explained - began:.2f} s, run in {time.perf_counter() - explained:.1f} s, "
        f"{peak():.0f} MB in all"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        measure(Path(args.one[0]), int(args.one[1]), args.one[2] == "stored")
        return
    prose = (Path(__file__).resolve().parents[1] / "LICENSE").read_text()
    with tempfile.TemporaryDirectory() as folder:
        with (file := Path(folder) / "text.txt").open("w") as out:
            for number in range(count := args.megabytes * 10**6 // len(prose)):
                out.write(prose + NEEDLE * (number == count // 2))
        print(f"{file.stat().st_size / 1e6:.0f} MB, in a process for each line")
        for tau, how in (("8192", ""), ("8192", "stored"), ("512", "")):
            subprocess.run([sys.executable, __file__, "--one", file, tau, how], check=True)


if __name__ == "__main__":
    main()
