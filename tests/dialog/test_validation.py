import pytest

from fsm_llm import FSMDefinition, Program
from fsm_llm.formats import inspect_definition
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import DefinitionError
from tests.bots import shop, to, var

MOVE = "states.review.transitions.0"


def changed(path, value, version="5"):
    flow = part = {**shop(), "version": version}
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in steps:
        part = part[step]
    part[last] = value
    return flow


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (f"{MOVE}.conditons", [], "did you mean 'conditions'"),
        (f"{MOVE}.target_state", "ordr", "did you mean 'order'"),
        (f"{MOVE}.conditions.0.logic", {"=": [1, 1]}, "did you mean '=='"),
        (f"{MOVE}.conditions.0.logic", {}, "one operator"),
        (f"{MOVE}.conditions.0.logic", {"!": var("recipt")}, "did you mean 'receipt'"),
        (f"{MOVE}.conditions", None, "has no value"),
        (f"{MOVE}.conditions.0.logic", {"and": ["ok"]}, '{"var": "ok"}'),
        ("invariants", [{"state": "order", "requires": {"<": ["count", 5]}}], "plain text"),
        (f"{MOVE}.set", {"totl": 1}, "did you mean 'total'"),
        ("initial_state", "baskt", "did you mean 'basket'"),
        ("colour", "red", "'x-colour'"),
        ("version", "6", "newer"),
        ("invariants", [{"state": "oder", "requires": True}], "did you mean 'order'"),
        ("fields.count.max", 3, "did you mean 'maximum'"),
        ("fields.count.default", 11, "the default must be at most 10"),
        ("fields.count.type", None, "needs a type"),
        ("fields.item.pattern", "(", "pattern is not valid"),
        ("fields.item.items", {"type": "text"}, "not valid JSON Schema"),
        ("fields.ok.confirms", ["itme"], "did you mean 'item'"),
        ("fields.ok.default", True, "cannot have a default"),
        ("states.island", {}, "no path leads"),
        ("states.review.id", "other", "differs"),
        ("states.review.say", "{cuont}?", "did you mean 'count'"),
        ("states.review.say", "{count", "stray brace"),
        ("states.basket.required_context_keys", ["itm"], "did you mean 'item'"),
        ("states.order.invoke.into", "reciept", "did you mean 'receipt'"),
        ("states.order.transitions.0.conditions", [{"description": "d"}], "waits for none"),
    ],
)
def test_one_mistake_is_one_error_with_its_cure(path, value, words):
    with pytest.raises(DefinitionError) as caught:
        Program.from_fsm(changed(path, value), oracle=ScriptedOracle())
    assert len(caught.value.problems) == 1
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (f"{MOVE}.conditions.0.logic", var("paid"), "nothing in this file sets 'paid'"),
        (f"{MOVE}.conditions.0.logic", {"!=": [var("ok"), False]}, "while 'ok' is not set"),
        (f"{MOVE}.conditions.0.logic", {"==": [var("ok"), "yes"]}, "without quotes"),
        (f"{MOVE}.set", {"count": 11}, "at most 10"),
        (f"{MOVE}.set", {"total": {"+": [var("total"), 1]}}, "give the field a default"),
        ("states.order.invoke.args.item", "item", "passed as plain text"),
        ("states.order.invoke.args.item", "{item}", "passed as plain text"),
        (
            "states.review.transitions",
            [to("order", needs=["ok"]), to("dropped")],
            "counts as a yes",
        ),
        (
            "states.dropped",
            {"required_context_keys": ["count"], "transitions": [to("order")]},
            "reach 'order' unconfirmed",
        ),
        ("fields.receipt.source", "user", "in place of the tool"),
        ("fields.item.sensitive", True, "will read as [hidden]"),
        ("states.dropped.transitions", [to("dropped")], "no end can be reached"),
    ],
)
def test_warnings(path, value, words):
    report = inspect_definition(changed(path, value))
    assert report.is_valid
    assert [words in str(problem) for problem in report.warnings] == [True]


def test_older_files_only_warn_of_keys_that_resemble_none():
    assert inspect_definition(changed("colour", "red", "4.1")).is_valid
    assert not inspect_definition(changed(f"{MOVE}.condition", [], "4.1")).is_valid


def test_extension_keys_are_kept():
    definition = inspect_definition(changed(f"{MOVE}.x-owner", {"a": 1})).definition
    assert definition.model_dump()["states"]["review"]["transitions"][0]["x-owner"] == {"a": 1}


def test_a_definition_made_in_python_is_checked_too():
    assert (
        Program.from_fsm(FSMDefinition(**shop()), oracle=ScriptedOracle()).definition.name == "test"
    )
    with pytest.raises(DefinitionError, match="conditions"):
        Program.from_fsm(FSMDefinition(**changed(f"{MOVE}.conditons", [])), oracle=ScriptedOracle())
