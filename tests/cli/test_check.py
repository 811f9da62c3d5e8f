"""`fsm-llm check`, and `fsm-llm test --generate`."""

import json
import sys
from pathlib import Path

import pytest

from tests.bots import machine, shop, to, var
from tests.testing.files import bank


def write(flow, name="flow.json"):
    Path(name).write_text(json.dumps(flow, indent=1))
    return name


def requiring(rule):
    return write({**shop(), "invariants": [{"state": "order", "requires": rule}]})


def test_a_proof_and_warnings_exit_with_0(cli):
    flow = {**bank(), "invariants": [{"state": "pay", "requires": var("verified")}]}
    outcome = cli("check", write(flow))
    assert outcome.code == 0
    assert "proved: invariants[0]: 'pay' requires `verified`" in outcome.out
    assert "warning: states.pay.invoke: if 'send' fails" in outcome.out
    assert "warning" not in cli("check", "flow.json", "--ignore", "no-error-path").out


def test_a_counter_example_is_shown_saved_and_replayed(cli):
    outcome = cli("check", requiring({"<": [var("total"), 50]}), "--save", "hole.test.yaml")
    assert outcome.code == 1
    assert "bot> 10 alpha for 50?\n    you> yes" in outcome.out
    assert cli("test", "hole.test.yaml").code == 0
    assert "exists" in cli("check", "flow.json", "--save", "hole.test.yaml").err
    requiring({"<=": [var("total"), 50]})
    assert (cli("check", "flow.json").code, cli("test", "hole.test.yaml").code) == (0, 1)


def test_json_has_a_line_for_each_flow_even_one_that_is_invalid(cli):
    outcome = cli("check", requiring(var("receipt")), write({}, "empty.json"), "--json")
    broken, invalid = map(json.loads, outcome.out.splitlines())
    assert (outcome.code, broken["passed"], invalid["passed"]) == (1, False, False)
    [verdict] = broken["invariants"]
    assert verdict["counter_example"]["test"]["steps"][-1]["user"] == "yes"
    assert broken["errors"][-1]["line"] == verdict["line"] > 1


def test_what_is_unknown_fails_only_if_strict(cli):
    name = requiring({"in": ["@", var("email")]})
    outcome = cli("check", name)
    assert (outcome.code, "it is unknown whether" in outcome.out) == (0, True)
    assert cli("check", name, "--strict").code == 1


def test_a_key_that_only_the_host_could_give_is_pointed_out(cli):
    flow = bank()
    flow["states"]["verify"]["transitions"][0] = to("details", logic=var("is_admin"), priority=0)
    assert "nothing in this file sets 'is_admin'" in cli("check", write(flow)).out


def test_a_flows_text_cannot_steer_the_terminal(cli):
    states = {"ask": {"say": "\x1b[2J[red]Hi", "transitions": [to("end")]}, "end": {}}
    outcome = cli("check", write(machine(states, invariants=[{"state": "end", "requires": False}])))
    assert "[red]Hi" in outcome.out
    assert "\x1b[2J" not in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a JSON or YAML file"),
        ("flights --given seat", "did you mean 'seats'"),
        ("flights --timeout 0", "above 0"),
    ],
)
def test_wrong_use(cli, arguments, message):
    outcome = cli("check", *arguments.split())
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_without_z3_it_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    assert "'check' extra" in cli("check", "flights").err


def with_a_child():
    work = {"machine": bank(), "returns": ["receipt"], "on_error": "sorry"}
    states = {
        "pay": {"invoke": work, "transitions": [to("thanks", needs=["receipt"]), to("sorry")]},
        "thanks": {"say": "Thanks."},
        "sorry": {"say": "Sorry."},
    }
    return machine(states, fields={"receipt": {"type": "string", "source": "host"}})


@pytest.mark.parametrize("flow", [shop, bank, with_a_child])
def test_generated_tests_pass_and_take_every_transition(cli, flow):
    assert cli("test", write(flow()), "--generate").code == 0
    outcome = cli("test", "flow.json", "--min-coverage", "100")
    assert outcome.code == 0, outcome.out


def test_generating_says_what_no_test_can_reach(cli):
    flow = shop()
    flow["states"]["basket"]["transitions"].append(to("dropped", logic={">": [var("count"), 10]}))
    outcome = cli("test", write(flow), "--generate")
    assert "states.basket.transitions[1]: no run can get here" in outcome.out
