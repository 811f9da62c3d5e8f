"""Files load however they were saved, and those that cannot are refused clearly."""

import codecs
import json
import logging
import os
import subprocess
import sys
import time

import pytest
import yaml

from fsm_llm.formats import inspect_definition, load_definition
from fsm_llm.types import DefinitionError, DefinitionNotFoundError

CAFE = {"name": "café", "initial_state": "a", "states": {"a": {"say": "Grüße – “5 €”\nBis bald"}}}
TEXTS = {
    "json": json.dumps(CAFE, ensure_ascii=False, indent=2),
    "yaml": yaml.safe_dump(CAFE, allow_unicode=True),
}
SAVES = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "ctrl-z": lambda text: text.encode() + b"\x1a",
    "windows-1252": lambda text: text.encode("cp1252"),
    **{
        f"{name}{' with a mark' * len(mark)}": lambda text, n=name, m=mark: (m + text).encode(n)
        for name in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for mark in ("", "\ufeff")
    },
}


def refusal(path, data):
    path.write_bytes(data)
    [problem] = inspect_definition(path).problems
    return problem


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("kind", TEXTS)
def test_loads_however_it_was_saved(tmp_path, kind, save):
    path = tmp_path / f"bot.{kind}"
    path.write_bytes(SAVES[save](TEXTS[kind]))
    assert load_definition(path) == load_definition(CAFE)


@pytest.mark.parametrize("name", ["bot", "bot.txt", "BOT.YML"])
@pytest.mark.parametrize("kind", TEXTS)
def test_tells_the_format_by_content(tmp_path, kind, name):
    (tmp_path / name).write_text(TEXTS[kind], encoding="utf-8")
    assert load_definition(str(tmp_path / name)) == load_definition(CAFE)


@pytest.mark.parametrize(
    "data",
    [
        '{\n"name": "привет"}'.encode("cp1251"),
        '{\n"name": "こんにちは"}'.encode("shift-jis"),
        '{"persona": "Grüße",\n"name": "caf'.encode() + b'\xe9"}',
        codecs.BOM_UTF8 + b'{\n"name": "caf\xe9"}',
    ],
)
def test_does_not_guess_at_other_encodings(tmp_path, data):
    problem = refusal(tmp_path / "bot.json", data)
    assert (problem.line, problem.hint) == (2, "save it as UTF-8")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "the file is empty"),
        (codecs.BOM_UTF8 + b" \r\n", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not plain text"),
        (b"{\\rtf1\\ansi", "not plain text"),
        (b"[1]", "a definition is an object, not a list"),
        (b"# nothing yet", "a definition is an object, not null"),
        (b"Dear diary", "a definition is an object, not the text 'Dear diary'"),
    ],
)
def test_refuses_what_is_no_definition(tmp_path, data, message):
    assert message in refusal(tmp_path / "bot", data).message


def laughs(leaf, levels):
    rows = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, levels))
    return "\n".join([f"a0: &a0 {leaf}", *rows]).encode()


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("big.json", lambda: b" " * 10_000_001, "larger than 10 MB"),
        ("deep.json", lambda: b"[" * 1_000_000, "more than 200 deep"),
        ("deep.json", lambda: b'{"a":' * 300 + b"1" + b"}" * 300, "more than 200 deep"),
        ("deep.yaml", lambda: b"[" * 1_000_000, "more than 200 deep"),
        ("laughs.yaml", lambda: laughs("x", 30), "more than 500,000 values"),
        ("laughs.yaml", lambda: laughs("x" * 100_000, 5), "more than 10,000,000 characters"),
        ("loop.yaml", lambda: b"a: &a [*a]", "no complete anchor &a"),
    ],
)
def test_limits_are_kept_quickly(tmp_path, name, make, message):
    started = time.process_time()
    assert message in refusal(tmp_path / name, make()).message
    assert time.process_time() - started < 3


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "bank.json").touch()
    with pytest.raises(FileNotFoundError, match=r"bnak.json: no such file; .*bank.json") as caught:
        load_definition(tmp_path / "bnak.json")
    assert isinstance(caught.value, DefinitionNotFoundError)


@pytest.mark.parametrize("text", [TEXTS["json"], TEXTS["yaml"] * 100])
def test_a_definition_in_place_of_its_path(text):
    with pytest.raises(DefinitionNotFoundError, match="parse it and pass the dict") as caught:
        load_definition(text)
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize("source", ["", "a\0b", None, 5, b"bot.json", [CAFE]])
def test_inspecting_never_raises(source):
    report = inspect_definition(source)
    assert (report.is_valid, report.definition, len(report.errors)) == (False, None, 1)


def test_a_folder(tmp_path):
    with pytest.raises(DefinitionError, match="this is a folder"):
        load_definition(tmp_path)


@pytest.mark.skipif(os.name != "posix" or os.getuid() == 0, reason="permissions do not bind")
def test_an_unreadable_file(tmp_path):
    (tmp_path / "bot.json").touch(mode=0)
    with pytest.raises(DefinitionError, match="cannot be read: Permission denied"):
        load_definition(tmp_path / "bot.json")


def test_warnings_are_logged_by_loading_alone(caplog):
    old = {"name": "old", "initial_state": "a", "states": {"a": {}}, "colour": "red"}
    with caplog.at_level(logging.WARNING, "fsm_llm"):
        assert [warning.path for warning in inspect_definition(old).warnings] == ["colour"]
        assert not caplog.records
        load_definition(old)
    assert "old: colour: unknown key" in caplog.text


def test_json_does_not_import_yaml(tmp_path):
    (tmp_path / "bot.json").write_text(json.dumps(CAFE))
    script = (
        "import sys, fsm_llm.formats as f; f.load_definition('bot.json');"
        "assert 'yaml' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
