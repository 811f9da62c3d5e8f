import json
import sys

import pytest
from pydantic import BaseModel, ValidationError

from fsm_llm import (
    Let,
    Program,
    abs_,
    app,
    attempt,
    call,
    case_,
    concat,
    emit,
    field,
    fix,
    fmap,
    leaf,
    let_,
    literal,
    load_term,
    record,
    rule,
    split,
    var,
)
from fsm_llm.runtime import check, walk
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import ASTConstructionError

MOOD = {
    "type": "object",
    "properties": {"mood": {"enum": ["glad", "sad"]}, "why": {"type": "string"}},
}


class Pet(BaseModel):
    name: str


class Owner(BaseModel):
    pet: Pet


def test_all_eight_terms_round_trip_through_json():
    loop = fix(abs_("self", abs_("x", case_("x", {0: literal([1.5, None])}, app("self", "x")))), 5)
    term = let_("a", leaf("Hi {who}", schema=Owner), record(a="a", b=attempt(emit(loop))))
    assert len({node.kind for node in walk(term)}) == 8
    assert load_term(term.model_dump_json()) == term == load_term(term.model_dump())


def test_terms_are_frozen_and_take_no_other_fields():
    with pytest.raises(ValidationError):
        var("x").name = "y"
    with pytest.raises(ASTConstructionError, match="colour"):
        load_term({"kind": "Var", "name": "x", "colour": "red"})


def test_a_long_chain_serialises_flat_and_runs():
    term = var("n")
    for _ in range(3000):
        term = let_("n", rule({"+": [{"var": ""}, 1]}, "n"), term)
    text = term.model_dump_json()
    assert len(json.loads(text)["bindings"]) == 3000
    assert Program(load_term(text), oracle=ScriptedOracle()).invoke(inputs={"n": 0}).value == 3000


def test_a_let_reads_as_name_value_and_body():
    term = Let(name="a", value=var("x"), body=let_("b", "a", "b"))
    assert (term.name, term.value, term.body) == ("a", var("x"), let_("b", "a", "b"))


def test_loading_imports_nothing_and_keeps_only_a_functions_name():
    sys.modules.pop("this", None)
    assert load_term({"kind": "Leaf", "template": "x", "schema_ref": "this.s"}).json_schema is None
    assert "this" not in sys.modules
    loaded = load_term(call(len, "x").model_dump_json())
    program = Program(loaded, oracle=ScriptedOracle(), tools={"len": lambda x: "rebound"})
    assert program.invoke(inputs={"x": "abc"}).value == "rebound"


def test_leaves_are_numbered_and_named():
    term = let_("s", leaf("Summarise: {doc}", ("doc",)), leaf("In French: {s}"))
    assert list(Program(term, oracle=ScriptedOracle()).leaves) == [
        "leaf_001_summarise",
        "leaf_002_in",
    ]


@pytest.mark.parametrize(
    ("term", "words"),
    [
        (let_("summary", leaf("{doc}"), leaf("{sumary}")), "did you mean 'summary'"),
        (leaf("{doc} {question}", ("doc",)), "{question}, which is not in its input_vars"),
        (let_("m", leaf("x", schema=MOOD), field("m", "wy")), "no field 'wy'; did you mean 'why'"),
        (let_("o", leaf("x", schema=Owner), leaf("{o.pet.nam}")), "no field 'nam'"),
        (let_("t", leaf("x"), field("t", "a")), "needs a record, not text"),
        (
            let_("items", fmap(abs_("x", "x"), leaf("List")), "items"),
            "items: map needs a list, not text",
        ),
        (concat(split("doc", 2), literal("a")), "concat needs a list"),
        (case_(field(leaf("x", schema=MOOD), "mood"), {"glad": "a"}), "no branch covers sad"),
        (case_(field(leaf("x", schema=MOOD), "mood"), {"gald": "a"}, "b"), "did you mean 'glad'"),
        (app(leaf("x"), "y"), "needs a function"),
        (abs_("f", app("f", "f")), "use fix"),
        (fix("f"), "fix needs a function"),
        (rule({"nope": 1}, "x"), "not a JsonLogic operator"),
        (leaf("x", schema={"type": "text"}), "schema is not valid"),
        (leaf("x", schema={"$ref": "https://example.invalid/s"}), "names nothing"),
        ({"kind": "Combinator", "op": "record", "data": 7}, "malformed"),
    ],
)
def test_the_check_finds_it_at_construction(term, words):
    with pytest.raises(ASTConstructionError) as caught:
        Program.from_term(term, oracle=ScriptedOracle())
    assert words in str(caught.value)


def test_the_check_lists_every_problem_under_the_authors_names():
    term = let_("first", leaf("{a}"), let_("second", field("first", "x"), leaf("{b}")))
    with pytest.raises(ASTConstructionError) as caught:
        check(term, inputs=["a"])
    assert [problem.at for problem in caught.value.problems] == [("second",), ()]


@pytest.mark.parametrize("template", ['Answer {"a": 1}', "a } b", "{}", "{x:999999999}", "{x:{y}}"])
def test_a_bad_template_has_a_cure(template):
    with pytest.raises(ASTConstructionError, match="literal brace twice"):
        leaf(template)


def test_deep_nesting_is_refused():
    term = var("x")
    for _ in range(2000):
        term = attempt(term)
    with pytest.raises(ASTConstructionError, match="nested"):
        Program(term, oracle=ScriptedOracle())
