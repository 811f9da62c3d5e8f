import json

import pytest

from fsm_llm import Program, leaf
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import ConfigurationError, ProgramModeError
from tests.bots import machine, shop, to, var
from tests.check.helpers import END, asks, calls, check, found

AGE = {"age": {"type": "integer", "minimum": 0, "maximum": 120}}


def age(compare, limit):
    return {compare: [var("age"), limit]}


def test_a_guard_beyond_a_fields_limits_is_dead_and_so_is_the_state_behind_it():
    ways = [to("ancient", logic=age(">", 120)), to("end", logic=age("<=", 120))]
    report = check(machine({"ask": asks("age", then=ways), "ancient": END, "end": END}, fields=AGE))
    assert {(each.kind, each.path) for each in report.errors} == {
        ("dead-guard", "states.ask.transitions[0].conditions"),
        ("dead-state", "states.ancient"),
    }
    assert not report.passed


def test_a_guard_that_an_earlier_one_rules_out_is_dead_though_the_user_may_correct_the_field():
    states = {
        "ask": asks("age", then=[to("adult", logic=age(">=", 18))]),
        "adult": asks(then=[to("end", logic=age("<", 18)), to("end", description="Done")]),
        "end": END,
    }
    assert found(machine(states, fields=AGE)) == [
        ("dead-guard", "states.adult.transitions[0].conditions")
    ]


@pytest.mark.parametrize(("limit", "is_dead"), [(12, False), (13, True)])
def test_a_counter_is_followed_round_its_loop(limit, is_dead):
    count = var("count")
    ways = [
        to("end", logic={">=": [count, limit]}, priority=0),
        to("end", logic={">=": [count, 12]}, priority=1),
        to("ask", set={"count": {"+": [count, 3]}}, description="Again"),
    ]
    fields = {"count": {"type": "integer", "source": "host", "default": 0}}
    assert (
        bool(found(machine({"ask": asks(then=ways), "end": END}, fields=fields), "dead-guard"))
        == is_dead
    )


def test_a_shadowed_transition_names_its_rival_and_is_a_warning():
    ways = [to("end", logic=age(">", 17), priority=1), to("end", logic=age(">", 64), priority=2)]
    report = check(machine({"ask": asks("age", then=ways), "end": END}, fields=AGE))
    [finding] = report.findings
    assert (finding.kind, finding.path) == ("shadowed", "states.ask.transitions[1]")
    assert "transitions[0]" in finding.message
    assert report.passed


def test_a_transition_that_the_model_may_pick_is_not_shadowed():
    ways = [to("end", needs=["age"], priority=1), to("other", needs=["age"], priority=2)]
    assert (
        found(machine({"ask": asks("age", then=ways), "other": END, "end": END}, fields=AGE)) == []
    )


def test_no_end_can_be_reached_behind_a_dead_guard():
    states = {
        "ask": asks("age", then=[to("end", logic=age(">=", 18)), to("wait", logic=age("<", 18))]),
        "wait": asks(then=[to("end", logic=age(">", 30))]),
        "end": END,
    }
    assert found(machine(states, fields=AGE), "no-end") == ["states.wait"]


def test_a_template_may_read_a_field_that_one_way_leaves_unset():
    ways = [to("known", needs=["age"]), to("either", description="Rather not say")]
    said = {"say": "You are {age}."}
    flow = machine({"ask": asks("age", then=ways), "known": said, "either": said}, fields=AGE)
    assert found(flow) == [("unset-field", "states.either.say")]
    flow["fields"] = {"age": {**AGE["age"], "optional": True}}
    assert found(flow, "unset-field") == ["states.either.say", "states.known.say"]


def test_a_tool_needs_an_error_path_and_a_firm_guard():
    flow = shop()
    assert found(flow) == []
    del flow["fields"]["ok"]["confirms"]
    assert found(flow) == [("unconfirmed-guard", "states.order.invoke")]
    flow = shop()
    del flow["states"]["order"]["invoke"]["on_error"], flow["states"]["failed"]
    assert found(flow) == [("no-error-path", "states.order.invoke")]


def test_a_default_holds_unless_the_key_is_given():
    ways = [to("lounge", logic=var("is_vip"), priority=0), to("end")]
    fields = {"is_vip": {"type": "boolean", "source": "host", "default": False}}
    flow = machine({"start": calls("greet", then=ways), "lounge": END, "end": END}, fields=fields)
    assert any("--given is_vip" in each.hint for each in check(flow).errors)
    assert found(flow, given=["is_vip"]) == []
    del fields["is_vip"]["default"]  # then only the initial context can set it
    assert found(flow) == []


def test_an_older_file_is_checked_too():
    ways = [to("end", logic={"and": [age(">", 65), age("<", 18)]}), to("end", needs=["age"])]
    flow = machine(
        {"ask": {"required_context_keys": ["age"], "transitions": ways}, "end": {}}, version="4.1"
    )
    assert found(flow) == [("dead-guard", "states.ask.transitions[0].conditions")]


def test_findings_have_the_lines_of_the_file(tmp_path):
    (file := tmp_path / "flow.yaml").write_text(
        "name: lines\n"
        "initial_state: outer\n"
        "states:\n"
        "  outer:\n"
        "    states:\n"
        "      inner:\n"
        "        on:\n"
        "          GO:\n"
        "            target_state: inner\n"
        "            conditions: [{logic: false}]\n"
    )
    [error] = json.loads(json.dumps(check(file).as_dict()))["errors"]
    assert (error["path"], error["line"]) == ("states.outer.states.inner.on.GO.conditions", 10)


def test_wrong_use_is_refused():
    with pytest.raises(ProgramModeError, match="for machines"):
        Program.from_term(leaf("Hello"), oracle=ScriptedOracle()).check()
    with pytest.raises(ConfigurationError, match="did you mean 'total'"):
        check(shop(), given=["totl"])
    with pytest.raises(ConfigurationError, match="above 0"):
        check(shop(), timeout=0)


def test_a_dead_guard_names_the_label_that_was_meant():
    ways = [to("end", logic={"==": [var("topic"), "technical"]}), to("end", description="Other")]
    fields = {"topic": {"enum": ["tech", "billing"]}}
    [error] = check(machine({"ask": asks("topic", then=ways), "end": END}, fields=fields)).errors
    assert error.hint == "'topic' is never 'technical'; did you mean 'tech'?"
