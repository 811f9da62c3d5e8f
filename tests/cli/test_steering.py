"""`runs tree`, `send`, `pause`, `resume` and `cancel`, with `worker --once`."""

import json
from pathlib import Path

from tests.bots import machine

KID = machine({"idle": {"on": {"X": "idle"}}}, name="kid")
BOSS = machine(
    {"open": {"entry": {"spawn": "kid"}, "on": {"GO": "busy"}}, "busy": {"on": {"GO": "open"}}},
    actors={"kid": {"machine": KID}},
)


def test_a_family_is_steered_from_the_command_line(cli):
    Path("boss.json").write_text(json.dumps(BOSS))
    work = ("worker", "boss.json", "--once")
    assert cli("run", "boss.json", "--id", "b").code == 0
    assert cli(*work).out == "b/kid  waiting in idle\n"
    assert (
        cli("runs", "tree", "b").out == "b  test, waiting in open\n  b/kid  kid, waiting in idle\n"
    )
    assert "did you mean 'GO'" in cli("runs", "send", "b", "go").err
    assert cli("runs", "send", "b", "GO", "--data", "[1]").code == 2
    assert [cli("runs", *words).code for words in (("pause", "b"), ("send", "b", "GO"))] == [0, 0]
    assert (cli(*work).out, "paused" in cli("runs", "list").out) == ("", True)
    assert cli("runs", "resume", "b").code == 0
    assert cli(*work).out == "b  waiting in busy\n"
    assert "in> GO {}" in cli("runs", "show", "b").out
    assert cli("runs", "cancel", "b").code == 0
    assert {run["status"] for run in json.loads(cli("runs", "tree", "b", "--json").out)} == {"done"}
    assert (cli("runs", "replay", "b").code, cli("runs", "pause", "b").code) == (0, 1)
