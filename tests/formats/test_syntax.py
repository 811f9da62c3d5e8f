"""Broken JSON and YAML are reported by line and column, with the cure."""

import pytest

from fsm_llm.formats import inspect_definition, load_definition

YAML_START = "name: bot\ninitial_state: a\nstates:\n  a:\n"


@pytest.fixture
def problems(tmp_path):
    def of(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return inspect_definition(tmp_path / name).errors

    return of


@pytest.mark.parametrize(
    ("line", "column", "cure"),
    [
        ('"a": 1,', 7, "remove the comma"),
        ('"a": [1, 2, ]', 11, "remove the comma"),
        ('"a": 1,, "b": 2', 7, "remove the comma"),
        ("// note", 1, "no comments"),
        ('"a": 1 /* note */', 8, "no comments"),
        ("'a': 1", 1, "in place of single ones"),
        ('"a": “b”', 6, "curly"),
        ('"a": True', 6, "write true"),
        ('"a": None', 6, "write null"),
        ("a: 1", 1, "put the key in double quotes"),
        ('"a": hello', 6, "put text in double quotes"),
        ('"a": 1 "b": 2', 8, "add the comma"),
        ('"a" = 1', 5, "put a colon"),
        ('"a": "\\d+"', 7, "backslash twice"),
        ('"a": "open', 11, "close the quote"),
        ('"a": 007', 7, "leading zero"),
        ('"a": [1}', 8, "does not match"),
        ('\u00a0"a": 1', 1, "invisible character"),
        ('"a": 1 } }', 10, "a } too many"),
    ],
)
def test_broken_json(problems, line, column, cure):
    [problem] = problems("bot.json", '{"name": "bot",\r\n' + line + "\n}")
    assert (problem.line, problem.column) == (2, column)
    assert cure in problem.hint


def test_json_that_ends_early(problems):
    [problem] = problems("bot.json", '{"states": {\n')
    assert (problem.line, problem.hint) == (2, "the file ends early: close every { and [")


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999", "9" * 5000], ids=lambda n: n[:9])
def test_json_numbers_are_finite(problems, number):
    text = '{"name": "b", "initial_state": "a", "states": {"a": {}},\n "x-n": [0, ' + number + "]}"
    [problem] = problems("bot.json", text)
    assert (problem.path, problem.line, problem.column) == ("x-n[1]", 2, 13)
    assert "finite" in problem.message


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "bot", "initial_state": "a", "states": {"b": {}, "a": {"transitions": [\n'
        '{"target_state": "b"}, {"target_state": "b", "conditions": [{"logic": false}],\n'
        '"c\\u006fnditions": []}]}}}',
        "name: bot\nstates: {b: {}, a: {transitions: [{target_state: b}, {conditions: [],\n"
        "  target_state: b, conditions: []}]}}\ninitial_state: a",
    ],
    ids=["json", "yaml"],
)
def test_a_repeated_key_cannot_remove_a_gate(problems, text):
    [problem] = problems("bot", text)
    assert (problem.path, problem.line) == ("states.a.transitions[1].conditions", 3)
    assert problem.message == "'conditions' is given twice, first on line 2"


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("    say: {name} is here", "quote it"),
        ("    say: {name}, hello", "quote it"),
        ("    say: {name}", "quote it"),
        ("    say: {{name}}", "quote it"),
        ("    say: [beep] Hello", "quote it"),
        ("    say: Note: hello", "quote it"),
        ("    say: *Hello*", "quote it"),
        ("    say: @you", "quote it"),
        ("    say: 42", "quote it"),
        ("    say: 'It's me'", "apostrophe twice"),
        ('    say: "\\d"', "backslash twice"),
        ('    say: "Hi" she said', "whole text in quotes"),
        ('    say: "Hi', "close the quote"),
        ("    say:\u00a0Hi", "ordinary space"),
        ("\tsay: Hi", "not tabs"),
        ("    say: \x07", "remove it"),
        ("    x-rule: {>=: [1, 2]}", "operator in quotes"),
        ("    x-rule: {!=: [1, 2]}", "operator in quotes"),
        ("    x-rule: {!: [1]}", "operator in quotes"),
        ("    say: !!python/name:os.getcwd", "remove it"),
        ("   say: Hi\n  - b", "indentation"),
    ],
)
def test_broken_yaml(problems, line, cure):
    [problem] = problems("bot.yaml", f"{YAML_START}{line}\n    purpose: Greet\n")
    assert problem.line == 5 + line.count("\n")
    assert cure in problem.hint


def test_a_second_yaml_document(problems):
    assert not problems("bot.yaml", f"---\n{YAML_START}    say: Hi\n---\n")
    [problem] = problems("bot.yaml", f"{YAML_START}    say: Hi\n---\nname: other")
    assert (problem.line, problem.hint) == (7, "keep one definition in a file")


def note_in_yaml(tmp_path, text):
    (tmp_path / "bot.yaml").write_text(f"{YAML_START}    say: Hi\nx-note: {text}\n")
    return load_definition(tmp_path / "bot.yaml").model_extra["x-note"]


def test_yaml_scalars_follow_1_2(tmp_path):
    words = ["on", "off", "yes", "NO", "2026-01-02", "12:30", "0123", "1_000", "=", "1.2.3"]
    assert note_in_yaml(tmp_path, f"[{', '.join(words)}]") == words
    values = note_in_yaml(tmp_path, "[true, False, null, ~, -3, 0.5, 1e3, '1', !!str 2]")
    assert repr(values) == repr([True, False, None, None, -3, 0.5, 1000.0, "1", "2"])
    assert list(note_in_yaml(tmp_path, "{on: a, 1: b, true: c}")) == ["on", "1", "true"]


def test_yaml_aliases_and_merges(tmp_path):
    base, merged, same = note_in_yaml(tmp_path, "[&base {a: 1, b: 2}, {b: 3, <<: *base}, *base]")
    assert (merged, same) == ({"a": 1, "b": 3}, base)
    assert same is not base


def test_yaml_nan(problems):
    [problem] = problems("bot.yaml", f"{YAML_START}    x-n: .nan")
    assert (problem.line, problem.message) == (5, "must be a finite number, not nan")
