"""How well a dialog takes values from real users, beside one plain prompt on the same model.

The data is the Schema-Guided Dialogue test set (Rastogi et al., AAAI 2020), read in place. Each
service's schema becomes a flow by rule, and the first three user turns of a dialogue are scored.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cached import CACHE, Model

from fsm_llm import LLMResponseError, Program
from fsm_llm.runtime import Request
from fsm_llm.testing import FunctionOracle
from fsm_llm.types import Json, Record

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "dialogs"
TURNS = 3


def fields_of(service: Record) -> dict[str, Record]:
    return {
        slot["name"]: {**_kind(slot), "description": slot["description"]}
        for slot in service["slots"]
    }


def _kind(slot: Record) -> Record:
    values = slot["possible_values"]
    if not slot["is_categorical"]:
        return {"type": "string"}
    if set(values) == {"True", "False"}:
        return {"type": "boolean"}
    if all(value.isdecimal() for value in values):
        return {"type": "integer", "enum": [int(value) for value in values]}
    return {"type": "string", "enum": values}


def flow_of(service: Record) -> Record:
    """One state that asks for every slot, and that only the host could leave."""
    fields = fields_of(service)
    leave = {"target_state": "end", "conditions": [{"logic": {"var": "flow_closed"}}]}
    return {
        "name": service["service_name"],
        "version": "5",
        "description": service["description"],
        "initial_state": "ask",
        "fields": {**fields, "flow_closed": {"type": "boolean", "source": "host"}},
        "states": {
            "ask": {
                "required_context_keys": list(fields),
                "response_instructions": "Ask for the details that you still need.",
                "transitions": [leave],
            },
            "end": {"say": "Goodbye."},
        },
    }


# A contestant holds one dialogue, and yields the values that it has after each user turn.
Contestant = Callable[[Model, Record, list[Record]], Iterator[Record]]


def ours(model: Model, service: Record, turns: list[Record]) -> Iterator[Record]:
    reply = ""

    def answer(request: Request) -> Json:
        return reply if request.schema is None else model.answer(request)

    program = Program.from_fsm(flow_of(service), oracle=FunctionOracle(answer))
    slots, held, run, waiting = fields_of(service), {}, None, True
    for number, turn in enumerate(turns, 1):
        reply = turns[number]["system"] if number < len(turns) else "Goodbye."
        try:
            if waiting:  # a conversation that was ended by mistake misses all that follows
                result = program.invoke(turn["user"], conversation_id=run)
                run, waiting = result.conversation_id, result.status == "waiting"
                held = {key: value for key, value in result.context.items() if key in slots}
        except LLMResponseError as error:
            print(f"no usable answer: {error}", file=sys.stderr)
        yield held


def plain(
    model: Model, service: Record, turns: list[Record], *, grounded: bool = False
) -> Iterator[Record]:
    """Every field required and nullable, and no examples."""
    fields, held = fields_of(service), {}
    lines = [
        f"- {name}: {spec['description']}"
        + (f" (one of {json.dumps(spec['enum'])})" if "enum" in spec else "")
        for name, spec in fields.items()
    ]
    task = (
        f"Service: {service['description']}.\nExtract the values that the user gives in their "
        "last message, as JSON. Copy them as written. Use null for any that they do not give.\n"
        "Fields:\n" + "\n".join(lines)
    )
    schema = {
        "type": "object",
        "properties": {name: {"anyOf": [spec, {"type": "null"}]} for name, spec in fields.items()},
        "required": list(fields),
        "additionalProperties": False,
    }
    for turn in turns:
        said = [("system", task), ("assistant", turn["system"]), ("user", turn["user"])]
        messages = [{"role": role, "content": text} for role, text in said if text]
        try:
            values = json.loads(model.answer(Request(messages, schema)))
        except (LLMResponseError, ValueError) as error:
            print(f"no usable answer: {error}", file=sys.stderr)
            values = {}
        for key, value in values.items():
            free = isinstance(value, str) and "enum" not in fields[key]
            unsaid = grounded and free and _folded(value) not in _folded(turn["user"])
            if value not in (None, "", "null") and not unsaid:  # small models quote their null
                held[key] = value
        yield dict(held)


def plain_grounded(model: Model, service: Record, turns: list[Record]) -> Iterator[Record]:
    """The same answers, less any free text that is not in the message."""
    return plain(model, service, turns, grounded=True)


CONTESTANTS: dict[str, Contestant] = {
    "plain": plain,
    "plain, grounded": plain_grounded,
    "ours": ours,
}


def _folded(value: Json) -> str:
    return " ".join(str(value).casefold().split()).strip(".,!? ")


def _among(value: Json, spellings: list[str]) -> bool:
    return value is not None and _folded(value) in map(_folded, spellings)


@dataclass
class Score:
    right: int = 0
    wrong: int = 0
    missed: int = 0
    # Turns that give no value, and those of them in which a wrong one was stored.
    empty: int = 0
    spoilt: int = 0
    mistakes: list[str] = field(default_factory=list)

    def add(self, place: str, turn: Record, before: Record, after: Record) -> None:
        # "Any will do" is no value that a field could hold.
        given = {key: values for key, values in turn["informed"].items() if values != ["dontcare"]}
        missed = {
            key: values for key, values in given.items() if not _among(after.get(key), values)
        }
        # A value in `state`, such as an offer that the user took, is neither right nor wrong.
        wrong = {
            key: after.get(key)
            for key in before | after
            if _folded(after.get(key)) != _folded(before.get(key))
            and not _among(after.get(key), given.get(key) or turn["state"].get(key, []))
        }
        self.right += len(given) - len(missed)
        self.wrong += len(wrong)
        self.missed += len(missed)
        self.empty += not given
        self.spoilt += bool(wrong) and not given
        if wrong or missed:
            self.mistakes.append(
                f"{place}\n  bot:    {turn['system']}\n  user:   {turn['user']}\n"
                f"  wrong:  {wrong}\n  missed: {missed}"
            )

    def __str__(self) -> str:
        stored, given = self.right + self.wrong, self.right + self.missed
        return (
            f"F1 {2 * self.right / (stored + given or 1):.2f} "
            f"(precision {self.right / (stored or 1):.2f}, recall {self.right / (given or 1):.2f}, "
            f"{given} values); a wrong value in {self.spoilt} of {self.empty} turns "
            f"that give none ({self.spoilt / (self.empty or 1):.0%})"
        )


def dialogues_of(folder: Path, part: str, turns: int) -> Iterator[tuple[Record, Record]]:
    """Service by service, so that the prefix cache hits. Every fourth dialogue is for `dev`."""
    lines = (folder / "sgd_open.jsonl").read_text("utf-8").splitlines()
    dialogues = sorted(map(json.loads, lines), key=lambda dialogue: dialogue["id"])
    for service in json.loads((folder / "sgd_open_schema.json").read_text("utf-8")):
        own = [each for each in dialogues if each["service"] == service["service_name"]]
        for number, dialogue in enumerate(own):
            if (number % 4 == 0) == (part == "dev"):
                yield service, {**dialogue, "turns": dialogue["turns"][:turns]}


def measure(name: str, model: Model, dialogues: list[tuple[Record, Record]]) -> dict[str, Score]:
    """The score over all dialogues, then that of each service."""
    scores = {"all": Score()}
    for done, (service, dialogue) in enumerate(dialogues, 1):
        own, turns = scores.setdefault(dialogue["service"], Score()), dialogue["turns"]
        before: Record = {}
        for number, after in enumerate(CONTESTANTS[name](model, service, turns)):
            for score in scores["all"], own:
                score.add(f"{dialogue['id']}, turn {number + 1}", turns[number], before, after)
            before = after
        if done % 5 == 0:
            print(f"{name}: {done} of {len(dialogues)} dialogues", file=sys.stderr)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["dev", "test"], default="dev", help="report on test")
    parser.add_argument("--turns", type=int, default=TURNS, help="user turns of each dialogue")
    parser.add_argument("--only", choices=["ours", "plain"])
    parser.add_argument("--errors", action="store_true", help="list the mistakes")
    parser.add_argument("--model", default="local")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of sgd_open.jsonl")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where answers are kept")
    args = parser.parse_args()
    if not (args.data / "sgd_open.jsonl").exists():
        print(f"Skipped: the SGD dialogues are not in {args.data}; name their folder with --data")
        return
    dialogues = list(dialogues_of(args.data, args.part, args.turns))
    print(f"{args.model}, {args.part} part: {args.turns} user turns of {len(dialogues)} dialogues")
    for name in CONTESTANTS:
        if not name.startswith(args.only or ""):
            continue
        model = Model(args.model, args.cache)
        scores = measure(name, model, dialogues)
        if args.errors:
            print(*scores["all"].mistakes, sep="\n")
        print(f"{name}: {sum(model.seconds) / (len(model.seconds) or 1):.1f} s a call")
        for label, score in scores.items():
            print(f"  {label:<16}{score}", flush=True)


if __name__ == "__main__":
    main()
