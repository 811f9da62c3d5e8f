"""From a model's blueprint to a definition, and what the validator finds in that."""

from __future__ import annotations

import json

from fsm_llm.formats import inspect_definition
from fsm_llm.stdlib.agents.acting import react
from fsm_llm.stdlib.builder.blueprints import TYPES, Drafting, slug
from fsm_llm.stdlib.charts import get
from fsm_llm.stdlib.parts import instructed, shape
from fsm_llm.tools import Tool
from fsm_llm.types import FSMError, Record


def examine(kind: str, blueprint: Record) -> Record:
    try:
        if kind == "agent":
            return findings(_agent(blueprint), [], blueprint)
        drafting = Drafting(blueprint, () if kind == "fsm" else None)
        return findings(drafting.definition(), drafting.faults, blueprint)
    except FSMError as error:
        return findings({}, [str(error)], blueprint)


def findings(definition: Record, faults: list[str], blueprint: Record) -> Record:
    """The `definition`, its `errors`, and the `thread` that asks a model to mend those."""
    report = inspect_definition(definition) if definition else None
    errors = list(dict.fromkeys([*faults, *map(str, report.errors if report else ())]))
    listed = "".join(f"\n- {each}" for each in errors[:8])
    thread = [
        {"role": "assistant", "content": json.dumps(blueprint, ensure_ascii=False)},
        {"role": "user", "content": f"That has mistakes:{listed}\nWrite it again without them."},
    ]
    return {"definition": definition, "errors": errors, "thread": thread[: 1 + bool(errors)]}


def _agent(blueprint: Record) -> Record:
    """A bot that gives each message to ReAct. Its tools are named, for the user to write."""
    tools = [
        Tool(
            print,  # a definition keeps only the name
            slug(each["name"]),
            each["description"] or each["name"],
            shape(**{slug(x["name"]): TYPES[x["type"]] for x in each["parameters"]}),
        )
        for each in blueprint["tools"]
    ]
    term = instructed(react(tools), blueprint["instructions"]).model_dump(mode="json")
    work = {"term": term, "args": {"task": get("task")}, "into": "done"}
    heard = {"target_state": "work", "conditions": [{"requires_context_keys": ["task"]}]}
    answered = {"target_state": "listen", "set": {"task": None, "reply": get("done.answer")}}
    return {
        "name": slug(blueprint["name"]),
        "version": "5",
        "description": blueprint["instructions"],
        "initial_state": "listen",
        "repair": False,
        "fields": {
            "task": {"type": "string", "source": "model", "description": "The whole message"},
            "reply": {"type": "string", "source": "host", "default": "What can I do for you?"},
            "done": {"source": "host"},
        },
        "states": {
            "listen": {"required_context_keys": ["task"], "say": "{reply}", "transitions": [heard]},
            "work": {"invoke": work, "transitions": [answered]},
        },
    }
