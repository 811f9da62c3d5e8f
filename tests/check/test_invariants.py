"""What the runtime does between a guard and a state: corrections, handlers, children, time."""

import pytest

from fsm_llm import HandlerBuilder, Program
from fsm_llm.testing import ScriptedOracle, SimulatedClock
from tests.bots import machine, to, var
from tests.check.helpers import END, asks, calls, check, found, verdict

SMALL = {"<=": [var("amount"), 100]}
HOST = {"source": "host"}
FIELDS = {
    "amount": {"type": "number"},
    "name": {"type": "string"},
    "ok": {"type": "boolean", **HOST},
}


def guarded(logic=SMALL, **fields):
    states = {
        "amount": asks("amount", "name", then=[to("wait", logic=logic)]),
        "wait": asks(then=[to("end", description="Go on")]),
        "end": END,
    }
    return machine(states, fields=FIELDS | fields)


def test_a_correction_goes_back_to_the_guard_with_the_hosts_values_as_they_were():
    flow = guarded(visits={"type": "integer", "default": 0, **HOST})
    flow["states"]["amount"]["transitions"][0]["set"] = {"visits": {"+": [var("visits"), 1]}}
    assert verdict(flow, "end", {"and": [SMALL, {"==": [var("visits"), 1]}]}).verdict == "proved"


def test_a_correction_does_not_carry_a_new_answer_past_its_guard():
    anew = {"amount": None}
    states = {
        "amount": asks("amount", then=[to("look", logic=SMALL)]),
        "look": calls("look", then=[to("name")]),
        "name": asks(
            "name",
            then=[
                to("amount", logic={"==": [var("name"), "back"]}, priority=0, set=anew),
                to("paid", needs=["name"]),
            ],
        ),
        "paid": END,
        "end": END,
    }
    flow = machine(states, fields=FIELDS)
    assert verdict(flow, "paid", SMALL).verdict == "proved"
    oracle = ScriptedOracle({"amount": 5}, {"name": "back"}, {"amount": 500, "name": "Bob"})
    bot = Program.from_fsm(flow, oracle=oracle, tools={"look": lambda: None})
    run = bot.start().conversation_id
    *_, last = (bot.invoke(text, conversation_id=run) for text in ("5", "back", "500 to Bob"))
    assert (last.state, last.value) == ("amount", "The name can no longer be changed. Well?")


@pytest.mark.parametrize("extra", [{}, {"after": {"1h": "end"}}], ids=["flat", "chart"])
def test_a_break_that_needs_a_correction_is_found(extra):
    """Only going back to `name` leads from the second question for the amount to `paid`."""
    ways = [
        to("again", logic={"==": [var("name"), "other"]}, priority=0),
        to("note", needs=["name"]),
    ]
    states = {
        "amount": asks("amount", then=[to("name", logic=SMALL)]),
        "name": asks("name", then=ways),
        "again": asks("amount", then=[to("end", logic={"<": [var("amount"), 0]})]),
        "note": asks("note", then=[to("paid", needs=["note"])]),
        "paid": END,
        "end": END,
    }
    flow = machine(states, fields=FIELDS | {"note": {"type": "string"}}, **extra)
    assert verdict(flow, "paid", SMALL).verdict == "broken"
    flow["repair"] = {"corrections": False, "restart": False}
    assert verdict(flow, "paid", SMALL).verdict == "proved"


def test_a_rule_that_is_not_followed_is_proved_by_the_same_rule_and_else_unknown_or_refuted():
    has_at = {"in": ["@", var("name")]}
    assert verdict(guarded(has_at), "end", has_at).verdict == "proved"
    assert verdict(guarded(has_at), "end", {"in": [".", var("name")]}).verdict == "broken"
    weaker = verdict(guarded({"in": ["@x", var("name")]}), "end", has_at)
    assert weaker.verdict == "unknown"
    assert '"@" in name' in weaker.reason


def test_what_rests_on_a_pattern_is_unknown_and_passes():
    flow = guarded(var("name"), name={"type": "string", "pattern": "^[1-9]$"})
    flow["invariants"] = [{"state": "end", "requires": {"<": [var("name"), 10]}}]
    report = check(flow)
    assert (report.passed, report.is_proved) == (True, False)
    assert "pattern" in report.warnings[0].message


def test_floating_point_is_not_proved_away():
    total = var("total")
    states = {
        "add": asks(
            then=[
                to("end", logic={">": [total, 0.25]}, priority=0),
                to("add", set={"total": {"+": [total, 0.1]}}, description="More"),
            ]
        ),
        "end": END,
    }
    flow = machine(states, fields={"total": {"type": "number", "default": 0, **HOST}})
    assert verdict(flow, "end", {"<=": [total, 0.3]}).verdict == "broken"
    assert verdict(flow, "end", {"<=": [total, 0.4]}).verdict == "proved"


def test_a_relation_between_counters_is_proved_for_runs_of_any_length():
    step = {"a": {"+": [var("a"), 1]}, "b": {"+": [var("b"), 2]}}
    ways = [to("loop", set=step, description="More"), to("end", description="Done")]
    fields = {key: {"type": "integer", "default": 0, **HOST} for key in "ab"}
    flow = machine({"loop": asks(then=ways), "end": END}, fields=fields)
    assert verdict(flow, "end", {"<=": [var("a"), var("b")]}).verdict == "proved"
    far = verdict(flow, "end", {"<": [var("b"), 40]})
    assert (far.verdict, far.counter_example.turns) == ("broken", 21)


def test_a_product_of_unknowns_is_never_proved_wrongly():
    flow = guarded({"and": [{">": [var("amount"), 0]}, SMALL]})
    square = {"*": [var("amount"), var("amount")]}
    assert verdict(flow, "end", {"<": [square, 9000]}).verdict == "broken"
    assert verdict(flow, "end", {"<=": [square, 10_000]}).verdict != "broken"


def test_when_time_runs_out_nothing_is_proved_or_dead():
    report = check({**guarded(), "invariants": [{"state": "end", "requires": SMALL}]}, timeout=1e-9)
    assert "time ran out" in report.invariants[0].reason
    assert {each.kind for each in report.findings} == {"unknown"}


def test_parts_of_a_tools_result_are_followed():
    status = var("order.status")
    ways = [to("refund", logic={"!=": [status, "shipped"]}, priority=0), to("end")]
    states = {"find": calls("find", "order", ways), "refund": END, "end": END}
    flow = machine(states, fields={"order": {"type": "object", **HOST}})
    assert verdict(flow, "refund", {"!=": [status, "shipped"]}).verdict == "proved"
    example = verdict(flow, "refund", {"!=": [status, "lost"]}).counter_example
    assert example.test["steps"][0]["tools"] == [{"name": "find", "returns": {"status": "lost"}}]


def test_a_handler_may_write_anything_unless_it_says_what():
    def never_run():
        raise AssertionError

    audit = HandlerBuilder("audit").on_state_exit("wait")
    broken = verdict(guarded(), "end", SMALL, handlers=[audit.do(never_run)])
    assert any("the handler audit writes" in line for line in broken.counter_example.transcript)
    assert broken.counter_example.test is None
    assert (
        verdict(guarded(), "end", SMALL, handlers=[audit.writes("ok").do(never_run)]).verdict
        == "proved"
    )


def test_a_handler_runs_when_an_event_of_the_whole_machine_leaves_its_state():
    flow = machine({"wait": {"type": "atomic"}, "end": {}}, on={"GO": "end"}, fields=FIELDS)
    rogue = HandlerBuilder().on_state_exit("wait").writes("name").do(dict)
    assert verdict(flow, "end", {"!": var("name")}).verdict == "proved"
    assert verdict(flow, "end", {"!": var("name")}, handlers=[rogue]).verdict != "proved"


def test_what_only_a_handler_sets_is_not_dead():
    fields = {"ok": {"type": "boolean", "default": False, **HOST}}
    flow = machine({"ask": asks(then=[to("end", logic=var("ok"))]), "end": END}, fields=fields)
    assert found(flow, "dead-state")
    assert not found(flow, handlers=[HandlerBuilder().at("pre_processing").writes("ok").do(dict)])


def with_child(*ways):
    states = {
        "pin": asks("name", then=[to("look", needs=["name"])]),
        "look": calls("look", "ok", [to("end")]),
        "end": END,
    }
    work = {"machine": machine(states, fields=FIELDS), "returns": ["ok"], "on_error": "end"}
    return machine(
        {"login": {"invoke": work, "transitions": list(ways)}, "inside": END, "end": END},
        fields=FIELDS,
    )


def test_a_counter_example_goes_through_an_invoked_machine():
    assert (
        verdict(with_child(to("inside", logic=var("ok")), to("end")), "inside", var("ok")).verdict
        == "proved"
    )
    example = verdict(with_child(to("inside")), "inside", var("ok")).counter_example
    assert any(step.get("understood", {}).get("name") for step in example.test["steps"])


def test_an_invoked_machine_is_checked_too():
    flow = with_child(to("inside"))
    flow["states"]["login"]["invoke"]["machine"]["invariants"] = [
        {"state": "end", "requires": var("ok")}
    ]
    assert found(flow) == [("broken-invariant", "states.login.invoke.machine.invariants[0]")]


def test_a_null_among_the_args_clears_a_default():
    child = machine({"end": END}, fields={"count": {"type": "integer", "minimum": 1, "default": 1}})
    child["invariants"] = [{"state": "end", "requires": {">=": [var("count"), 1]}}]
    work = {"machine": child, "args": {"count": var("amount")}, "on_error": "end"}
    flow = machine(
        {"ship": {"invoke": work, "transitions": [to("end")]}, "end": END}, fields=FIELDS
    )
    assert '"count": null' in check(flow).invariants[0].counter_example.transcript[0]


def test_the_schemas_of_an_objects_parts_hold():
    size = {"type": "integer", "minimum": 1}
    box = {"type": "object", "properties": {"size": size}, "required": ["size"], **HOST}
    states = {"find": calls("find", "box", [to("pack", needs=["box"])]), "pack": END, "end": END}
    flow = machine(states, fields={"box": box})
    assert verdict(flow, "pack", {">": [var("box.size"), 0]}).verdict == "proved"
    assert verdict(flow, "pack", {">": [var("box.size"), 1]}).verdict == "broken"


def race(deadline):
    """One region sets `ok` after a minute; the other goes on at its deadline."""
    regions = {
        "a": {
            "states": {
                "wait": {"after": {"1m": {"target_state": "set", "set": {"ok": True}}}},
                "set": {},
            }
        },
        "b": {"states": {"wait": {"after": {deadline: "late"}}, "late": {}}},
    }
    return machine({"both": {"type": "parallel", "states": regions}}, fields=FIELDS)


def test_timers_fire_in_their_order():
    assert verdict(race("61s"), "both.b.late", var("ok")).verdict == "proved"
    example = verdict(race("59s"), "both.b.late", var("ok")).counter_example
    assert example.test["steps"][-1]["wait"] == 59


def test_a_timer_behind_an_earlier_one_never_fires():
    states = {"wait": {"after": {"1m": "end", "2m": "end"}}, "end": {}}
    assert found(machine(states)) == [("shadowed", "states.wait.after.2m[0]")]


def test_a_timer_may_cut_work_short():
    work = {**calls("slow", then=[to("end")]), "after": {"5s": "late"}}
    assert found(machine({"work": work, "late": {}, "end": {}})) == []


def test_an_event_of_an_outer_state_and_its_payload_are_the_adversarys():
    raised = {"set": {"amount": var("_event.data.amount")}}
    inner = {"first": {"on": {"GO": to("second", logic=SMALL)}}, "second": {"on": {"GO": "end"}}}
    flow = machine({"outer": {"states": inner, "on": {"RAISE": raised}}, "end": {}}, fields=FIELDS)
    assert verdict(flow, "outer.second", SMALL).verdict == "proved"
    steps = verdict(flow, "end", {"!": {">": [var("amount"), 100]}}).counter_example.test["steps"]
    assert [step.get("event") for step in steps] == [None, "RAISE", "GO", "RAISE", "GO"]


def test_a_message_does_not_stand_in_for_work_that_waits_for_a_retry():
    charge = calls("charge", then=[to("paid")], retries=1, backoff="1m")
    flow, tools = machine({"charge": charge, "paid": {}, "end": {}}), {"charge": lambda: 1 / 0}
    bot = Program.from_fsm(flow, oracle=ScriptedOracle(), tools=tools, clock=SimulatedClock())
    assert bot.invoke("Hello?", conversation_id=bot.start().conversation_id).state == "charge"
