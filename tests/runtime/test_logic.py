import json

import pytest

from fsm_llm import Program, evaluate_logic, rule
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import TransitionEvaluationError
from tests.bots import shared, var

MINOR = {"<": [var("age"), 18]}


def guard(logic, data):
    program = Program.from_term(rule(logic, "data", guard=True), oracle=ScriptedOracle())
    return program.invoke(inputs={"data": data}).value


def test_the_public_cases_pass():
    cases = json.loads(shared("data/jsonlogic_tests.json").read_text())
    cases = [case for case in cases if isinstance(case, list)]
    # Compared as JSON, where true is not 1.
    wrong = [c for c in cases if json.dumps(evaluate_logic(c[0], c[1])) != json.dumps(c[2])]
    assert (len(cases), wrong) == (277, [])


@pytest.mark.parametrize(
    ("logic", "data", "value"),
    [
        (MINOR, {}, False),
        (MINOR, {"age": "17"}, True),
        (MINOR, {"age": "nan"}, False),
        ({"==": ["YES", "yes"]}, None, True),
        ({"==": [True, "TRUE"]}, None, True),
        ({"==": [var("x"), False]}, {}, False),
        ({"==": [var("x"), ""]}, {}, False),
        ({"===": [1, True]}, None, False),
        ({"<": ["2026-01-02", "2026-02-01"]}, None, True),
        ({"has_context": "a"}, {"a": False}, True),
        ({"has_context": [var("a"), "b"]}, {"a": {"c": 1}}, False),
        ({"contains": [["a"], "a"]}, None, True),
        ({"in": ["yes", var("absent")]}, {}, False),
        ({"context_length": [var(""), "a.b"]}, {"a": {"b": [1, 2]}}, 2),
        ({"%": [-7, 3]}, None, -1),
        (var("a.__class__"), {"a": "text"}, None),
        ({"size": 1, "colour": 2}, None, {"size": 1, "colour": 2}),
    ],
)
def test_our_own_rules(logic, data, value):
    assert json.dumps(evaluate_logic(logic, data)) == json.dumps(value)


@pytest.mark.parametrize(
    ("logic", "holds"),
    [
        (MINOR, False),
        ({"!": MINOR}, False),
        ({"if": [MINOR, False, True]}, False),
        ({"!": {"or": [MINOR, False]}}, False),
        ({"!": {">": [{"/": [1, 0]}, 1]}}, False),
        ({"or": [MINOR, var("vip")]}, True),
        ({"!": {"and": [MINOR, False]}}, True),
    ],
)
def test_a_guard_holds_only_if_it_would_whatever_the_absent_value(logic, holds):
    assert guard(logic, {"vip": True}) is holds


@pytest.mark.parametrize(
    ("logic", "words"),
    [
        ({"an": [1]}, "did you mean 'and'"),
        ({"==": [1]}, "takes 2 operands"),
        ({"<": [1, 2], ">": [1, 2]}, "one operator"),
        ({"/": [1, 0]}, "division"),
        ({"+": [var("n"), 1]}, "absent value"),
    ],
)
def test_a_faulty_rule_says_why(logic, words):
    with pytest.raises(TransitionEvaluationError, match=words):
        evaluate_logic(logic, {})


def test_deep_nesting_is_refused():
    logic = True
    for _ in range(5000):
        logic = {"!": [logic]}
    with pytest.raises(TransitionEvaluationError, match="nested"):
        evaluate_logic(logic)
