"""Every mistake is reported once, in the author's words and in its place."""

import copy
import datetime
import json
from types import MappingProxyType

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from fsm_llm.formats import inspect_definition, load_definition
from fsm_llm.types import DefinitionError

GATE = {"requires_context_keys": ["age"], "logic": {">=": [{"var": "age"}, 18]}}
BOT = {
    "name": "door",
    "initial_state": "ask",
    "fields": {"age": {"type": "integer", "minimum": 0}, "ticket": {"source": "host"}},
    "invariants": [{"state": "print", "requires": {"var": "age"}}],
    "states": {
        "ask": {
            "required_context_keys": ["age"],
            "say": "How old are you?",
            "transitions": [{"target_state": "print", "priority": 1, "conditions": [GATE]}],
        },
        "print": {
            "invoke": {"tool": "print_ticket", "into": "ticket", "on_error": "sorry"},
            "transitions": [{"target_state": "enter"}],
        },
        "enter": {"say": "Your ticket is {ticket}."},
        "sorry": {"say": "Sorry."},
    },
}
MOVE = ("states", "ask", "transitions", 0)
REMOVED = object()


def changed(changes):
    bot = copy.deepcopy(BOT)
    for at, value in changes.items():
        parent = bot
        for step in at[:-1]:
            parent = parent[step]
        if value is REMOVED:
            del parent[at[-1]]
        else:
            parent[at[-1]] = value
    return bot


def places(node, at=()):
    members = node.items() if isinstance(node, dict) else enumerate(node)
    for step, value in members:
        yield (*at, step)
        if isinstance(value, dict | list) and step not in ("logic", "requires"):
            yield from places(value, (*at, step))


def test_the_bot_is_sound():
    assert inspect_definition(BOT).problems == []


@pytest.mark.parametrize(
    ("at", "value", "words"),
    [
        (("name",), REMOVED, "this key is missing; give it a short label"),
        (("name",), "", "must not be empty"),
        (("initial_state",), None, "must be text, not null; give it a value"),
        (("states",), REMOVED, "this key is missing"),
        (("states",), {}, "must not be empty"),
        (("states",), [{"id": "ask"}], "must be an object, not a list; write each state under"),
        (("states", "ask"), "Hi", "must be an object, not the text 'Hi'; write a state as"),
        (("states", "ask", "max_visits"), 0, "must be at least 1"),
        (("states", "ask", "required_context_keys"), "age", "a list, not the text 'age'; put it"),
        (("states", "print", "invoke"), "print_ticket", 'write {"tool"'),
        (MOVE, "print", 'write a transition as {"target_state"'),
        ((*MOVE, "target_state"), REMOVED, "name the state to move to"),
        ((*MOVE, "priority"), "high", "must be a whole number, not the text 'high'"),
        ((*MOVE, "conditions"), GATE, "must be a list, not an object; put it in [ ]"),
        ((*MOVE, "conditions", 0, "logic"), "age >= 18", "an object or true or false, not the"),
        (("fields", "age"), "integer", 'write a field as {"type"'),
        (("fields", "age", "type"), "int", "cannot be 'int'; did you mean 'integer'?"),
        (("fields", "age", "minimum"), "zero", "must be a number, not the text 'zero'"),
        (("fields", "age", "sensitive"), "yes", "write true or false"),
        (("fields", "ticket", "source"), "hots", "did you mean 'host'?"),
        (("fields", "age", "default"), datetime.date(2026, 1, 2), "a Python date is not JSON"),
        (("states", "print", "invoke", "tool"), print, "pass it in `tools`"),
        (("states", "ask", "required_context_keys"), {"age"}, "a Python set is not JSON"),
        (("states", "ask", "say"), "\ud83d", "half of a surrogate pair"),
    ],
)
def test_one_mistake_is_one_problem(at, value, words):
    [problem] = inspect_definition(changed({at: value})).problems
    assert problem.at == at
    assert words in str(problem)


@pytest.mark.parametrize("at", list(places(BOT)), ids=str)
def test_a_wrong_shape_has_no_echo(at):
    assert [problem.at for problem in inspect_definition(changed({at: b""})).problems] == [at]


def test_a_misspelt_required_key_is_one_suggestion_and_its_value_is_checked():
    bot = changed({(*MOVE, "target_state"): REMOVED, (*MOVE, "target"): "print"})
    [problem] = inspect_definition(bot).problems
    assert (problem.at, problem.hint) == ((*MOVE, "target"), "did you mean 'target_state'?")
    bot["states"]["ask"]["transitions"][0]["target"] = "prnit"
    assert [(p.at[-1], p.hint) for p in inspect_definition(bot).problems] == [
        ("target", "did you mean 'target_state'?"),
        ("target", "did you mean 'print'?"),
    ]


def test_keys_must_be_text():
    [problem] = inspect_definition(changed({("states", "ask", 7): "x"})).problems
    assert str(problem) == "states.ask.7: the key 7 is not text; put it in quotes"


def test_labels_nested_under_schema_are_located():
    labels = {"intents": [{"name": "a"}, {"name": 2}], "fallback_intent": "a"}
    state = {"classification_extractions": [{"field_name": "kind", "schema": labels}]}
    report = inspect_definition({"name": "n", "initial_state": "s", "states": {"s": state}})
    assert [problem.at[-4:] for problem in report.problems] == [("schema", "intents", 1, "name")]


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("bot.json", lambda bot: json.dumps(bot, indent=2)),
        ("bot.yaml", lambda bot: yaml.safe_dump(bot, sort_keys=False)),
    ],
)
def test_shape_and_meaning_are_reported_together_in_file_order(tmp_path, name, dump):
    mistakes = {
        ("fields", "age", "type"): "int",
        (*MOVE, "priority"): "high",
        (*MOVE, "condtions"): [],
        ("states", "print", "transitions", 0, "target_state"): "entre",
        ("states", "sorry", "say"): 5,
    }
    text = dump(changed(mistakes))
    (tmp_path / name).write_text(text)
    with pytest.raises(DefinitionError) as caught:
        load_definition(tmp_path / name)
    assert caught.value.source == str(tmp_path / name)
    assert [problem.at for problem in caught.value.problems] == list(mistakes)
    for problem in caught.value.problems:
        there = text.splitlines()[problem.line - 1][problem.column - 1 :]
        assert there.lstrip('"').startswith(problem.at[-1])


def test_the_callers_dict_is_neither_changed_nor_shared():
    broken = changed({(*MOVE, "priority"): "high", ("name",): REMOVED})
    before = copy.deepcopy(broken)
    inspect_definition(broken)
    assert broken == before

    bot = copy.deepcopy(BOT)
    definition = load_definition(MappingProxyType(bot))
    bot["invariants"][0]["requires"]["var"] = "other"
    bot["states"]["ask"]["transitions"][0]["conditions"][0]["logic"][">="][1] = 0
    assert definition == load_definition(BOT)


def test_a_dict_that_holds_itself():
    bot = copy.deepcopy(BOT)
    bot["x-self"] = [bot, bot]
    assert "nested more than 200 deep" in inspect_definition(bot).errors[0].message


def test_a_definition_is_checked_too():
    definition = load_definition(BOT)
    assert load_definition(definition) is definition
    with pytest.raises(DefinitionError, match="initial_state"):
        load_definition(definition.model_copy(update={"initial_state": "nowhere"}))


KEYS = st.sampled_from(["name", "schema", "tool", "target", "var", "int", "intents", "", "x-a"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
SPOTS = [*places(BOT), ("states", "ask", "classification_extractions"), ("version",)]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(SPOTS), JUNK), min_size=1, max_size=4))
def test_any_damage_is_reported_and_never_raised(changes):
    deepest_first = dict(sorted(changes, key=lambda change: -len(change[0])))
    report = inspect_definition(changed(deepest_first))
    assert report.is_valid == (report.definition is not None)
    assert "<blank>" not in json.dumps(report.as_dict())
