"""Finding and counting in a text several times the model's window, beside one truncated prompt.

Finding: made-up facts, spread evenly through this project's licence. Counting: the CLINC150 sample
(Larson et al., EMNLP 2019), a line each, against its own labels.
"""

from __future__ import annotations

import argparse
import json
import os
import re
from collections import Counter
from pathlib import Path

from cached import CACHE, Model
from intents import FILE

from fsm_llm import Program, aggregate_term, count_term, leaf, niah_term
from fsm_llm.runtime import Term
from fsm_llm.runtime.template import escape
from fsm_llm.testing import FunctionOracle
from fsm_llm.types import Record

ROOT = Path(__file__).resolve().parents[1]
WINDOW, ANSWER = 640, 240  # tokens
# What fits beside the instructions, in characters.
TRUNCATED, FIND_TAU, COUNT_TAU, TALLY_TAU = 1800, 1400, 260, 360
# The fact, the question, and what the answer must hold. The last has no answer in the text.
FACTS = [
    ("The spare key is kept under the green anvil.", "Where is the spare key kept?", "anvil"),
    ("The ferry to Orsk leaves at 06:40.", "When does the ferry to Orsk leave?", "6:40"),
    ("Mirela's cat is called Pumpernickel.", "What is the name of Mirela's cat?", "pumpernickel"),
    ("The vault opens with the code 73914.", "What code opens the vault?", "73914"),
    ("The 1987 prize went to Tobias Renn.", "Who won the prize in 1987?", "renn"),
    ("", "How tall is the lighthouse at Varn?", "not_found"),
]
COUNTS = {
    "transfer": "How many of the requests ask to move or send money to another account or person?",
    "report_fraud": (
        "How many of the requests report fraud, or a charge that the user did not make?"
    ),
    "bill_due": "How many of the requests ask when a bill is due?",
}


def haystack() -> str:
    paragraphs = [" ".join(each.split()) for each in (ROOT / "LICENSE").read_text().split("\n\n")]
    sentences = re.split(r"(?<=\.) ", " ".join(paragraphs))
    facts = [fact for fact, _, _ in FACTS if fact]
    for n, fact in reversed(list(enumerate(facts))):
        sentences.insert(len(sentences) * (2 * n + 1) // (2 * len(facts)), fact)
    return " ".join(sentences)


def truncated(question: str, how: str) -> Term:
    return leaf("Text:\n{document}\n\n" + escape(f"Question: {question}\n{how}"), temperature=0)


def answer(model: Model, term: Term, document: str) -> tuple[str, int]:
    program = Program.from_term(term, oracle=FunctionOracle(model.answer), concurrency=1)
    result = program.invoke(inputs={"document": document}, explain=True)
    assert result.explain
    assert result.explain.calls == (result.oracle_calls, result.oracle_calls)
    return result.value, result.oracle_calls


def finding(model: Model) -> None:
    text, right = haystack(), [0, 0]
    print(f"Finding, in {len(text):,} characters")
    for _, question, wanted in FACTS:
        how = "Answer briefly. If the text does not say, write NOT_FOUND."
        plain, _ = answer(model, truncated(question, how), text[:TRUNCATED])
        ours, calls = answer(model, niah_term(question, tau=FIND_TAU), text)
        right = [n + (wanted in x.casefold()) for n, x in zip(right, (plain, ours), strict=True)]
        print(f"  {question}\n    truncated: {plain!r}\n    {calls} calls: {ours!r}", flush=True)
    print(f"Right, of {len(FACTS)}: truncated {right[0]}, niah_term {right[1]}")


def counting(model: Model, rows: list[Record]) -> None:
    text, errors = "\n".join(row["text"] for row in rows), [0, 0]
    print(f"Counting, in {len(rows)} lines of {len(text):,} characters")
    for intent, question in COUNTS.items():
        true = sum(row["intent"] == intent for row in rows)
        plain, _ = answer(model, truncated(question, "Answer with the number."), text[:TRUNCATED])
        ours, calls = answer(model, aggregate_term(question, tau=COUNT_TAU), text)
        said = [int(m[0]) if (m := re.search(r"\d+", each)) else 0 for each in (plain, ours)]
        errors = [total + abs(n - true) for total, n in zip(errors, said, strict=True)]
        print(f"  {intent}: {true}; truncated: {said[0]}; {calls} calls: {said[1]}", flush=True)
    means = [total / len(COUNTS) for total in errors]
    print(f"Mean error: truncated {means[0]:.1f}, aggregate_term {means[1]:.1f}")


def tallying(model: Model, rows: list[Record]) -> None:
    """Both are given the names of the intents, and nothing else about them."""
    text = "\n".join(row["text"] for row in rows)
    true = Counter(row["intent"] for row in rows if row["intent"] != "oos")
    question, labels = "Tally the requests to a bank by their intent.", sorted(true)
    how = f"Write a line of 'intent: number' for each of: {', '.join(labels)}."
    shown = text[: TRUNCATED - 400]  # its answer is a table, and needs the room
    plain, _ = answer(model, truncated(question, how), shown)
    ours, calls = answer(model, count_term(question, labels, tau=TALLY_TAU), text)
    print(f"Tallying {len(labels)} intents; true: {[true[x] for x in labels]}")
    for name, table in (("truncated", plain), (f"count_term, {calls} calls", ours)):
        said = [int(m[1]) if (m := re.search(rf"\b{x}\W+(\d+)", table)) else 0 for x in labels]
        error = sum(abs(n - true[x]) for x, n in zip(labels, said, strict=True)) / len(labels)
        print(f"  {name}: {said}, mean error {error:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["finding", "counting", "tallying"])
    parser.add_argument("--model", default="local")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where answers are kept")
    args = parser.parse_args()
    os.environ["FSM_LLM_CONTEXT"] = str(WINDOW)  # the engine refuses a prompt that is longer
    model = Model(args.model, args.cache, max_tokens=ANSWER)
    print(f"{args.model}, with a window of {WINDOW} tokens")
    if args.only in (None, "finding"):
        finding(model)
    if args.only != "finding" and not (args.data / FILE).exists():
        print(f"Counting is skipped: {args.data / FILE} is absent; name its folder with --data")
    elif args.only != "finding":
        rows = [json.loads(line) for line in (args.data / FILE).read_text("utf-8").splitlines()]
        for part in (counting, tallying):
            if args.only in (None, part.__name__):
                part(model, rows)
    print(f"{len(model.seconds)} calls, {sum(model.seconds):.0f} s")


if __name__ == "__main__":
    main()
