"""Intent accuracy on a CLINC150 sample: in scope, out of scope, and in each confidence band.

Every sixth line is for working on the prompt (`--part work`); figures come from the others.
The descriptions and examples below are model-written, and none is taken from the data.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import statistics
import time
from collections import Counter
from pathlib import Path

from fsm_llm.oracles import connect, warm
from fsm_llm.runtime import Request, Watcher
from fsm_llm.stdlib.classification import (
    ClassificationPromptConfig,
    ClassificationResult,
    ClassificationSchema,
    Classifier,
    IntentDefinition,
)
from fsm_llm.types import Json

FILE = "dialogs/intents_open.jsonl"
OTHER = "out_of_scope"  # `oos` in the data
BANDS = ((0.9, 1.0), (0.8, 0.9), (0.6, 0.8), (0.0, 0.6))
INTENTS = {
    "balance": (
        "how much money is in a bank account",
        "What's sitting in my savings right now?",
        "Have I got enough in checking to cover a new sofa?",
        "Tell me the total in my accounts",
    ),
    "transactions": (
        "list or look up transactions or purchases on an account or card",
        "Pull up the latest charges on my debit card",
        "What was the last thing I bought on Tuesday?",
        "Did my payment to the garage go through?",
    ),
    "spending_history": (
        "how much was spent in total, on some kind of thing or over some time",
        "Add up what I spent on takeaways in March",
        "Have I been spending a lot on clothes lately?",
        "Am I overspending on hobbies?",
    ),
    "transfer": (
        "move or send money to another account or person",
        "Shift 75 dollars out of savings into checking",
        "Wire some cash to my sister",
        "I have to get funds from one bank over to another",
    ),
    "pay_bill": (
        "make a payment on a bill, or get help paying one",
        "Settle the broadband bill from my checking account",
        "I'd like a hand paying my insurance",
        "The council tax needs paying, see to it",
    ),
    "bill_balance": (
        "how much is owed on a bill or bills (the amount)",
        "How much do I have to pay for heating this month?",
        "What do all my bills come to?",
        "Is my heating bill high this time?",
    ),
    "bill_due": (
        "when a bill has to be paid (the date)",
        "By what day must I pay the broadband?",
        "How long until my next mortgage payment?",
        "What's the deadline on my store card?",
    ),
    "freeze_account": (
        "asks us to freeze, lock, block or put a hold on an account",
        "Lock my savings so nobody can use it",
        "Please put a stop on everything in my account",
        "Can you suspend my checking for now?",
    ),
    "account_blocked": (
        "an account is already frozen, locked, blocked or on hold: asks why, or for help",
        "How come my checking is frozen?",
        "I seem to be locked out of my bank account",
        "The bank put a hold on my savings and I want it lifted",
    ),
    "report_fraud": (
        "fraud, or a suspicious charge that the user did not make",
        "There's a charge from a casino that wasn't me",
        "I suspect somebody has been using my card",
        "I don't recognise this withdrawal, it must be theft",
    ),
    OTHER: (
        "not about the user's own accounts, spending or bills",
        "Who painted the Sistine Chapel?",
        "Is gold a good investment this year?",
        "Find me a plumber",
    ),
}

Scored = list[tuple[str, ClassificationResult]]


class CachedOracle:
    """Keeps each answer in a file, so that scoring again asks nothing."""

    def __init__(self, model: str, folder: Path) -> None:
        self._model, self._oracle, self._folder = model, connect(model), folder
        self.seconds: list[float] = []
        folder.mkdir(parents=True, exist_ok=True)

    def ask(self, request: Request, watcher: Watcher) -> Json:
        asked = json.dumps([self._model, request.messages, request.schema, request.temperature])
        file = self._folder / f"{hashlib.sha256(asked.encode()).hexdigest()[:32]}.json"
        if not file.exists():
            warm(self._model)
            began = time.perf_counter()
            answer = self._oracle.ask(request, watcher)
            part = file.with_suffix(".part")
            part.write_text(json.dumps([answer, time.perf_counter() - began]))
            part.replace(file)
        answer, seconds = json.loads(file.read_text())
        self.seconds.append(seconds)
        return answer

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        return self.ask(request, watcher)


def schema() -> ClassificationSchema:
    intents = [
        IntentDefinition(name=name, description=description, examples=examples)
        for name, (description, *examples) in INTENTS.items()
    ]
    return ClassificationSchema(intents=intents, fallback_intent=OTHER)


def lines(file: Path, part: str) -> list[tuple[str, str]]:
    rows = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    return [
        (row["text"], OTHER if row["intent"] == "oos" else row["intent"])
        for number, row in enumerate(rows)
        if (number % 6 == 0) == (part == "work")
    ]


def right(scored: Scored) -> str:
    hits = sum(label == result.intent for label, result in scored)
    return f"{hits:3} of {len(scored):3}" + (f"  {hits / len(scored):6.1%}" if scored else "")


def report(scored: Scored, seconds: list[float]) -> None:
    print(f"In scope, right       {right([row for row in scored if row[0] != OTHER])}")
    print(f"Out of scope, caught  {right([row for row in scored if row[0] == OTHER])}")
    for low, high in BANDS:
        band = [row for row in scored if low <= min(row[1].confidence, 0.999) < high]
        print(f"Confidence {low:.1f} to {high:.1f} {right(band)}")
    print("Confidence from:", dict(Counter(result.confidence_source for _, result in scored)))
    print(f"Seconds a line: median {statistics.median(seconds):.1f}, most {max(seconds):.1f}")
    mistakes = Counter((label, result.intent) for label, result in scored if label != result.intent)
    for (label, taken), count in mistakes.most_common():
        print(f"{count:3} {label} taken for {taken}")


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fsm-llm-benchmarks"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help=f"the folder that holds {FILE}")
    parser.add_argument("--model", default="local")
    parser.add_argument("--part", choices=("work", "report"), default="report")
    parser.add_argument("--cache", type=Path, default=cache / "intents")
    options = parser.parse_args()
    if options.data is None or not (options.data / FILE).is_file():
        print(f"Skipped: the CLINC sample is not part of this project; name a folder with {FILE}")
        return
    oracle = CachedOracle(options.model, options.cache)
    label_only = ClassificationPromptConfig(
        include_reasoning=False, include_entities=False, include_confidence=False
    )
    classifier = Classifier(schema(), oracle=oracle, config=label_only)
    rows = lines(options.data / FILE, options.part)
    report([(label, classifier.classify(text)) for text, label in rows], oracle.seconds)


if __name__ == "__main__":
    main()
