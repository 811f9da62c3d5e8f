"""Kill workers while they bank on one SQLite store; then see what was lost or repeated.

Two workers play customers, at times the same one, and send each message until it is acknowledged.
What they were told, and what reached the model and the bank, goes to a ledger outside the store.
"""

from __future__ import annotations

import argparse
import itertools
import json
import logging
import multiprocessing
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from fsm_llm import Program, tool
from fsm_llm.testing import FunctionOracle, Request
from fsm_llm.types import FSMError, OutcomeUnknownError, Record

PIN = "4821"
# What every customer says, and what the model makes of it.
SCRIPT: dict[str, Record] = {
    "Hello": {},
    "It is 1111": {"pin": "1111"},
    f"Sorry, {PIN}": {"pin": PIN},
    "To Dana": {"payee": "Dana"},
    "40 euros": {"amount": 40},
    "Yes": {"confirmed": True},
}
# Customers take turns at these: an idempotent payment, a plain one with `on_error`, and without.
KINDS = ("keyed", "plain", "held")
LANES = 2  # a worker serves every second customer
PATIENCE = 120  # seconds; only a worker that hangs takes this long
SABOTAGE = {"key": "the payment ignores its key", "store": "a run is deleted before the audit"}


def definition(kind: str) -> Record:
    def ask(keys: list[str], target: str, **reply: str) -> Record:
        move = {"target_state": target, "conditions": [{"requires_context_keys": keys}]}
        return {"required_context_keys": keys, "transitions": [move], **reply}

    def call(name: str, keys: list[str], into: str) -> Record:
        return {"tool": name, "args": {key: {"var": key} for key in keys}, "into": into}

    def move(target: str, key: str) -> Record:
        return {"target_state": target, "conditions": [{"logic": {"var": key}}]}

    states = {
        "identify": ask(["pin"], "verify", say="What is your PIN?"),
        "verify": {
            "invoke": call("check_pin", ["pin"], "verified"),
            "transitions": [
                move("details", "verified"),
                {"target_state": "identify", "set": {"pin": None}},
            ],
        },
        "details": ask(["payee", "amount"], "confirm", response_instructions="Ask for the rest."),
        "confirm": {
            "required_context_keys": ["confirmed"],
            "say": "Send {amount} euros to {payee}?",
            "transitions": [move("pay", "confirmed")],
        },
        "pay": {
            "invoke": call("pay", ["payee", "amount"], "receipt"),
            "transitions": [{"target_state": "sent"}],
        },
        "sent": {"response_instructions": "Give the receipt number."},
    }
    if kind != "held":
        states["pay"]["invoke"]["on_error"] = "failed"
        states["failed"] = {"say": "Please check your account before you try again."}
    fields = {
        "pin": {"type": "string", "pattern": "^[0-9]{4}$", "sensitive": True},
        "verified": {"type": "boolean", "source": "host", "default": False},
        "payee": {"type": "string"},
        "amount": {"type": "number", "minimum": 1},
        "confirmed": {"type": "boolean", "confirms": ["payee", "amount"]},
        "receipt": {"type": "string", "source": "host"},
    }
    head = {"name": kind, "version": "5", "initial_state": "identify"}
    return {**head, "fields": fields, "states": states}


class Ledger:
    """A file of JSON lines. Each is one append, which a kill leaves whole or leaves out."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.entries: list[Record] = []
        self.answered: dict[int, int] = {}  # how many messages of each customer
        self.run_ids: dict[int, str] = {}

    def note(self, what: str, **details: Any) -> None:
        # A kill can split a write between pages, so a line has a size that never spans two.
        line = json.dumps({"what": what, "pid": os.getpid(), **details})
        os.write(self._file, line.ljust(len(line) | 255).encode() + b"\n")

    def catch_up(self) -> None:
        with self._path.open("rb") as file:
            file.seek(self._position)
            whole = file.read().rpartition(b"\n")[0]
        self._position += len(whole)
        for entry in map(json.loads, filter(None, whole.split(b"\n"))):
            self.entries.append(entry)
            customer = entry.get("customer", -1)
            done = entry["message"] + 1 if entry["what"] in ("ack", "held") else 0
            if customer >= 0:
                self.answered[customer] = max(done, self.answered.get(customer, 0))
            if entry["what"] == "ack":
                self.run_ids[customer] = entry["run"]

    def of(self, *kinds: str) -> list[Record]:
        return [entry for entry in self.entries if entry["what"] in kinds]


class Branch:
    """The three programs, their model and tools, and the client that talks to them."""

    def __init__(self, store: Path, ledger: Ledger, ignores_key: bool) -> None:
        self.ledger, self._at = ledger, {"customer": -1, "message": -1}

        @tool(idempotent=True)
        def check_pin(pin: str) -> bool:
            self._effect("tool", name="check_pin")
            return pin == PIN

        def pay(payee: str, amount: float, key: str | None = None) -> str:
            self._effect("tool", name="pay", key=key)
            return f"R-{self._at['customer']}"

        @tool(idempotent=True)
        def pay_once(payee: str, amount: float, idempotency_key: str) -> str:
            return pay(payee, amount, None if ignores_key else idempotency_key)

        self.bots = [
            Program.from_fsm(
                definition(kind),
                oracle=FunctionOracle(self._model),
                tools={"check_pin": check_pin, "pay": pay_once if kind == "keyed" else pay},
                session=f"sqlite:///{store}",
            )
            for kind in KINDS
        ]

    def _effect(self, what: str, **details: Any) -> None:
        self.ledger.note(what, **self._at, **details)
        # Short, so that many kills land in the host and the store; but long enough to be hit.
        time.sleep(random.uniform(0, 0.02 if details["name"] == "pay" else 0.004))
        self.ledger.note("returned", **self._at)

    def _model(self, request: Request) -> Record | str:
        self._effect("model", name="understand" if request.schema else "reply")
        if request.schema:
            return list(SCRIPT.values())[self._at["message"]]
        return f"Reply {os.urandom(4).hex()}."  # no two alike, so that a second call would show

    def serve(self, customers: Iterable[int]) -> None:
        for customer in customers:
            bot, run_id = self.bots[customer % len(KINDS)], self.ledger.run_ids.get(customer)
            for number, text in list(enumerate(SCRIPT))[self.ledger.answered.get(customer, 0) :]:
                at = self._at = {"customer": customer, "message": number}
                self.ledger.note("send", **at)
                try:
                    turn = bot.invoke(
                        text, conversation_id=run_id, message_id=f"{customer}/{number}"
                    )
                except OutcomeUnknownError:
                    self.ledger.note("held", **at)
                except FSMError as error:
                    self.ledger.note("error", **at, text=repr(error))
                    break
                else:
                    run_id = turn.conversation_id
                    told = {"turn": turn.turn, "state": turn.state, "reply": turn.value}
                    self.ledger.note("ack", **at, run=run_id, **told)


def hire(branch: Branch, customers: Iterable[int]) -> BaseProcess:
    """Fork a worker, and wait until it is at work. It leaves off if this process is killed."""
    forks, parent = multiprocessing.get_context("fork"), os.getpid()
    heard, told = forks.Pipe(duplex=False)

    def work() -> None:
        told.send(None)
        branch.serve(itertools.takewhile(lambda _: os.getppid() == parent, customers))

    branch.ledger.catch_up()
    worker = forks.Process(target=work, daemon=True)
    worker.start()
    told.close()
    heard.recv()
    return worker


def torment(branch: Branch, kills: int, interval: float, dice: random.Random) -> None:
    workers: dict[BaseProcess, int] = {}
    for _ in range(kills):
        # Now and then the last worker dies too, so that the next must recover the file alone.
        while len(workers) < (1 if dice.random() < 0.15 else 2):
            taken = next(iter(workers.values()), dice.randrange(LANES))
            lane = taken if dice.random() < 0.3 else (taken + 1) % LANES
            workers[hire(branch, itertools.count(lane, LANES))] = lane
        time.sleep(dice.uniform(0, 2 * interval))
        victim = dice.choice(list(workers))
        shared = len(set(workers.values())) < len(workers)
        del workers[victim]
        dismiss(branch.ledger, victim, "kill", shared=shared)
    for worker in workers:
        dismiss(branch.ledger, worker, "closing")
    branch.ledger.catch_up()
    last = hire(branch, list(branch.ledger.answered))
    last.join(PATIENCE)
    if last.exitcode != 0:
        last.kill()
        branch.ledger.note("error", text="the last worker hung, or crashed")
    branch.ledger.catch_up()


def dismiss(ledger: Ledger, worker: BaseProcess, what: str, **details: Any) -> None:
    worker.kill()
    worker.join()
    ledger.note(what, pid=worker.pid, **details)
    if worker.exitcode != -signal.SIGKILL:
        ledger.note("error", text=f"a worker ended by itself, with status {worker.exitcode}")


def landings(ledger: Ledger) -> Counter[str]:
    """For each kill, the last thing that its victim wrote."""
    last: dict[int, str] = {}
    counts: Counter[str] = Counter()
    for entry in ledger.entries:
        if entry["what"] == "kill":
            counts[last.pop(entry["pid"], "")] += 1
        else:
            last[entry["pid"]] = "pay" if entry.get("name") == "pay" else entry["what"]
    return counts


def repeats(ledger: Ledger) -> list[str]:
    """Calls made again after a worker had gone on from them, and so must have recorded them."""
    under_way: dict[int, tuple[int, int, str]] = {}
    finished, again = set(), []
    for entry in ledger.of("model", "tool", "ack", "kill", "closing"):
        if (call := under_way.pop(entry["pid"], None)) and "customer" in entry:
            finished.add(call)
        if "name" in entry:
            call = under_way[entry["pid"]] = entry["customer"], entry["message"], entry["name"]
            again += ["customer {}, message {}: {}".format(*call)] * (call in finished)
    return again


def payments(ledger: Ledger) -> Counter[int]:
    """By customer. The bank honours each key once, and every request that has none."""
    requests = (entry for entry in ledger.of("tool") if entry["name"] == "pay")
    honoured = {entry["key"] or i: entry["customer"] for i, entry in enumerate(requests)}
    return Counter(honoured.values())


def audit(branch: Branch, store: Path) -> tuple[dict[str, int], dict[str, list[Any]]]:
    """The figures, and the cases of each thing that must not happen."""
    ledger, runs = branch.ledger, branch.bots[0].runs
    stored = {run.id: runs.show(run.id, reveal=True)["turns"] for run in runs.list()}
    kept = {
        (run_id, turn["turn"], turn["message_id"], turn["state"], turn["reply"])
        for run_id, turns in stored.items()
        for turn in turns
    }
    acks = ledger.of("ack")
    told = {
        (a["run"], a["turn"], f"{a['customer']}/{a['message']}", a["state"], a["reply"])
        for a in acks
    }
    paid, sent = payments(ledger), {a["customer"] for a in acks if a["state"] == "sent"}
    doubts = {a["customer"] for a in acks if a["state"] == "failed"}
    doubts |= {entry["customer"] for entry in ledger.of("held")}
    unknown = {ledger.run_ids[customer] for customer in doubts}
    listed = {run.id for run in runs.list(status="unknown")}
    with closing(sqlite3.connect(store)) as db:
        damage = [row[0] for row in db.execute("PRAGMA integrity_check") if row[0] != "ok"]
    landed = landings(ledger)
    figures = {
        "kills": landed.total(),
        "  inside a step": sum(landed[each] for each in ("model", "tool", "pay", "returned")),
        "    in a model call": landed["model"],
        "    in a tool": landed["tool"] + landed["pay"],
        "      in the payment": landed["pay"],
        "  with two workers on one conversation": sum(e["shared"] for e in ledger.of("kill")),
        "conversations": len(stored),
        "turns acknowledged": len(told),
        "messages sent again": len(ledger.of("send")) - len(told),
        "model calls": len(ledger.of("model")),
        "payments": paid.total(),
        "unknown outcomes": len(unknown),
    }
    return figures, {
        "turns lost": sorted(told - kept),
        "turns that nobody was told of": sorted(kept - told),
        "double payments": [customer for customer, count in paid.items() if count > 1],
        "receipts without a payment": sorted(sent - set(paid)),
        "finished calls made again": repeats(ledger),
        "conversations left unfinished": sorted(set(ledger.answered) - sent - doubts),
        "unknown outcomes listed wrongly": sorted(unknown ^ listed),
        "unknown outcomes despite a key": [c for c in doubts if KINDS[c % len(KINDS)] == "keyed"],
        "runs that do not replay": [each for each in stored if not runs.replay(each).matches],
        "errors": [entry["text"] for entry in ledger.of("error")],
        "faults in PRAGMA integrity_check": damage,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="for the choice of victims and delays")
    parser.add_argument("--interval", type=float, default=0.2, help="mean seconds between kills")
    parser.add_argument("--folder", help="on the disk to try; by default a temporary one")
    ways = "; ".join(f"{name}: {effect}" for name, effect in SABOTAGE.items())
    parser.add_argument("--sabotage", choices=SABOTAGE, help=f"to see the audit fail. {ways}")
    args = parser.parse_args()
    if not hasattr(os, "fork"):
        parser.error("this system has no fork or SIGKILL; use Linux or macOS")
    logging.getLogger("fsm_llm").addHandler(logging.NullHandler())  # unknown outcomes are counted
    began = time.monotonic()
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        store, ledger = Path(folder, "bank.db"), Ledger(Path(folder, "ledger.jsonl"))
        branch = Branch(store, ledger, ignores_key=args.sabotage == "key")
        branch.serve(range(len(KINDS)))  # so that workers inherit all that is loaded on first use
        torment(branch, args.kills, args.interval, random.Random(args.seed))
        if args.sabotage == "store":
            branch.bots[0].runs.delete(ledger.run_ids[0])
        figures, violations = audit(branch, store)
    print(f"SQLite {sqlite3.sqlite_version}, seed {args.seed}, {time.monotonic() - began:.0f} s")
    for name, count in figures.items():
        print(f"{name:40}{count:7,}")
    print("Each of these must be 0")
    for name, cases in violations.items():
        print(f"{name:40}{len(cases):7,}" + (f"  such as {cases[0]}" if cases else ""))
    return int(any(violations.values()))


if __name__ == "__main__":
    sys.exit(main())
