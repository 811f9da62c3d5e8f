import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from fsm_llm.cli import main

SAFE = {
    "name": "safe",
    "initial_state": "name",
    "fields": {
        "who": {"type": "string"},
        "pin": {"type": "string", "sensitive": True},
        "opened": {"type": "boolean", "source": "host"},
    },
    "states": {
        "name": {
            "required_context_keys": ["who"],
            "say": "Who is there?",
            "transitions": [
                {"target_state": "pin", "conditions": [{"requires_context_keys": ["who"]}]}
            ],
        },
        "pin": {
            "required_context_keys": ["pin"],
            "response_instructions": "Ask for the PIN.",
            "transitions": [
                {"target_state": "open", "conditions": [{"requires_context_keys": ["pin"]}]}
            ],
        },
        "open": {
            "invoke": {"tool": "unlock", "args": {"pin": {"var": "pin"}}, "into": "opened"},
            "transitions": [{"target_state": "done"}],
        },
        "done": {"say": "Open for {who}: {opened}"},
    },
}
SETTINGS = ("LLM_", "FSM_", "OPENAI_", "FORCE_COLOR", "TTY_")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A folder with a bot and its tools. Settings, paths and modules are put back afterwards."""
    (tmp_path / "safe.json").write_text(json.dumps(SAFE, indent=2))
    (tmp_path / "safe_tools.py").write_text("def unlock(pin):\n    return pin == '4821'\n")
    (tmp_path / ".env").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = dict(os.environ)
    for name in before:
        if name.startswith(SETTINGS) or name.endswith("_API_KEY"):
            del os.environ[name]
    yield tmp_path
    os.environ.clear()
    os.environ.update(before)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process, with `piped` as its standard input."""

    def command(*args, piped=b"", entry=main):
        Path("piped").write_bytes(piped)
        with open("piped") as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            with pytest.raises(SystemExit) as exit:
                entry(args)
        outcome = Outcome(exit.value.code, *capsys.readouterr())
        assert "Traceback" not in outcome.err
        assert "a bug in fsm-llm" not in outcome.err
        return outcome

    return command
