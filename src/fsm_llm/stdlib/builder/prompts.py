"""What the builder's model is told, with a worked example of each kind of artifact."""

from __future__ import annotations

import json
from typing import Literal

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import case_, field, leaf, literal
from fsm_llm.stdlib.builder import blueprints
from fsm_llm.stdlib.parts import TEXT, several, shape
from fsm_llm.types import Record

# Each kind, with the word that the model knows it by: it takes any bot for an "agent".
KINDS = {"fsm": "dialog", "workflow": "workflow", "agent": "assistant"}
_SORTING = """Say what is to be built.
- dialog: a bot that asks a person for certain things, or leads them through set steps
- workflow: a background process of fixed steps, waits and deadlines; it is no bot
- assistant: an assistant with no set questions, which answers any request by choosing among tools
Reply in JSON: {"kind": ...}"""
RULES = (
    "Steps run in order. A jump leaves that order when its rule holds, and goes to a step by its "
    "name. An end step stops; a step after it runs only if a jump leads there. {name} in a text "
    "stands for a field, or for the result of the step of that name. Use few steps. Reply in JSON."
)
_BOT = {
    "name": "bike_hire",
    "steps": [
        {
            "name": "get_age",
            "kind": "ask",
            "question": "How old are you?",
            "fields": [{"name": "age", "type": "number"}],
            "jumps": [{"when": "age < 16", "to": "too_young"}],
        },
        {
            "name": "get_day",
            "kind": "ask",
            "question": "Which day would you like the bike?",
            "fields": [{"name": "day", "type": "date"}],
            "jumps": [],
        },
        {"name": "hired", "kind": "end", "say": "Your bike is ready on {day}."},
        {"name": "too_young", "kind": "end", "say": "Sorry, you must be 16."},
    ],
}
_WORKFLOW = {
    "name": "library_loan",
    "steps": [
        {
            "name": "lend",
            "kind": "tool",
            "tool": "lend_book",
            "arguments": [{"name": "title", "value": "{title}"}],
            "jumps": [],
        },
        {
            "name": "await_return",
            "kind": "wait",
            "event": "returned",
            "on_event": "back",
            "timeout": "21d",
            "on_timeout": "letter",
            "jumps": [],
        },
        {"name": "back", "kind": "end", "say": "{title} is back."},
        {"name": "letter", "kind": "write", "prompt": "Write a short reminder to return {title}."},
        {"name": "late", "kind": "end", "say": "{letter}"},
    ],
}
_AGENT = {
    "name": "gardener",
    "instructions": "You advise on gardens. Look a plant up before you advise on it.",
    "tools": [
        {
            "name": "look_up_plant",
            "description": "Gives the needs of a plant.",
            "parameters": [{"name": "plant", "type": "text"}],
        }
    ],
}
_TOOL = shape(name=TEXT, description=TEXT, parameters=several(blueprints.FIELD, 0))
_DRAFTS: dict[str, tuple[str, Record, str, Record]] = {
    "fsm": (
        "You design a chat bot as a list of steps. A question is asked until all of its fields are "
        f"given, so give each thing one field; a text can hold several of a kind. {RULES}",
        blueprints.schema(["ask", "tool", "end"]),
        "A bot that hires out bikes for a day, to people of 16 and over.",
        _BOT,
    ),
    "workflow": (
        f"You design a workflow as a list of steps. {RULES}",
        blueprints.schema(["tool", "write", "wait", "end"]),
        "Lend a book. If it is not returned in three weeks, draft a reminder.",
        _WORKFLOW,
    ),
    "agent": (
        "You design an assistant: its instructions, and the tools that it needs. Reply in JSON.",
        shape(name=TEXT, instructions=TEXT, tools=several(_TOOL, 0)),
        "A gardening assistant that can look plants up.",
        _AGENT,
    ),
}


def sorting() -> Term:
    examples: list[tuple[Literal["user", "assistant"], str]] = []
    for kind, (_, _, wish, _) in _DRAFTS.items():
        examples += [("user", wish), ("assistant", json.dumps({"kind": KINDS[kind]}))]
    schema = shape(kind={"enum": list(KINDS.values())})
    said = leaf(
        "{wish}", system=_SORTING, examples=examples, schema=schema, temperature=0, name="sort"
    )
    return case_(field(said, "kind"), {word: literal(kind) for kind, word in KINDS.items()})


def questioning() -> Term:
    return leaf(
        "{wish}",
        system="Someone describes a program that they want. If something that matters for its "
        "steps is missing, ask one short question about it, and none that has been asked. If it "
        'can be built as it is, the question is empty. Reply in JSON: {"question": "..."}',
        schema=shape(question=TEXT),
        name="question",
    )


def drafting(kind: str) -> Term:
    """`thread` has the last draft and what is to change in it, if there is one."""
    system, schema, wish, example = _DRAFTS[kind]
    return leaf(
        "{wish}",
        system=system,
        examples=[("user", wish), ("assistant", json.dumps(example))],
        messages_var="thread",
        schema=schema,
        name=f"draft_{kind}",
    )
