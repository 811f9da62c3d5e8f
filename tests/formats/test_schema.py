"""The published JSON Schema agrees with the loader."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from fsm_llm.formats import json_schema, load_definition

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
VALIDATOR = Draft202012Validator(json_schema())


def bot(move=(), **top):
    states = {"a": {"transitions": [{"target_state": "b", **dict(move)}]}, "b": {}}
    return {"name": "bot", "initial_state": "a", "states": states, **top}


def test_the_committed_schema_is_current():
    Draft202012Validator.check_schema(json_schema())
    committed = json.loads((ROOT / "schema/fsm-5.schema.json").read_text(encoding="utf-8"))
    assert committed == json_schema(), "docs/commands.md shows how to write it again"


@pytest.mark.skipif(not SHARED.is_dir(), reason="the sample flows are not beside the project")
def test_the_sample_flows_fit_and_load():
    paths = [SHARED / "examples/bank.json", *(SHARED / "data/flows").glob("*.json")]
    assert len(paths) > 1
    for path in paths:
        VALIDATOR.validate(json.loads(path.read_text(encoding="utf-8")))
        assert load_definition(path).states


@pytest.mark.parametrize(
    "definition",
    [
        bot({"x-owner": "Ada", "$comment": "why"}, **{"$schema": "fsm-5.schema.json"}),
        bot({"conditions": None}),
        bot(version=5),
    ],
)
def test_takes_what_the_loader_takes(definition):
    VALIDATOR.validate(definition)
    load_definition(definition)


@pytest.mark.parametrize(
    "definition",
    [
        bot({"condtions": []}),
        bot(fields={"pin": {"sensitve": True}}),
        bot(fields={"pin": {"multipleOf": 0}}),
        bot({"priority": "high"}),
        bot(states={}),
    ],
)
def test_refuses_mistakes(definition):
    assert not VALIDATOR.is_valid(definition)
