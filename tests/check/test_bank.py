"""The bank flow is proved, and each broken copy of it is refuted."""

import json

import pytest

from fsm_llm.testing import dump_tests, run_tests
from tests.bots import shared, to, var
from tests.check.helpers import check


@pytest.fixture
def bank():
    flow = json.loads(shared("examples/bank.json").read_text())
    flow["invariants"].append({"state": "details", "requires": {"<": [var("attempts"), 3]}})
    return flow


def test_it_is_proved_and_has_no_findings(bank):
    report = check(bank)
    assert [each.verdict for each in report.invariants] == ["proved", "proved"]
    assert report.findings == []


def moves(flow, state):
    return flow["states"][state]["transitions"]


def limit_as_a_guard(flow):
    del flow["fields"]["amount"]["maximum"]
    moves(flow, "details")[0]["conditions"][0]["logic"] = {"<=": [var("amount"), 1000]}


def test_a_guard_does_as_well_as_a_limit_since_a_correction_goes_back_to_it(bank):
    limit_as_a_guard(bank)
    assert check(bank).is_proved


def shortcut_past_the_pin(flow):
    moves(flow, "identify").append(to("details", description="The caller is in a hurry"))


def shortcut_past_the_confirmation(flow):
    moves(flow, "details").append(to("pay", logic={"<": [var("amount"), 5]}, priority=0))


def shortcut_for_one_payee(flow):
    moves(flow, "details").append(to("pay", logic={"==": [var("payee"), "Me"]}, priority=0))


def yes_by_wording(flow):
    moves(flow, "confirm")[0]["conditions"] = [{"description": "The caller agrees"}]


def any_answer_is_a_yes(flow):
    moves(flow, "confirm")[0]["conditions"] = [{"requires_context_keys": ["confirmed"]}]
    moves(flow, "confirm")[1]["priority"] = 200


def silence_is_a_yes(flow):
    moves(flow, "confirm")[0]["conditions"] = [{"logic": {"!=": [var("confirmed"), False]}}]


def yes_and_no_swapped(flow):
    first, second = moves(flow, "confirm")
    first["target_state"], second["target_state"] = "cancelled", "pay"


def dropped_limit(flow):
    del flow["fields"]["amount"]["maximum"]


def limit_off_by_a_cent(flow):
    flow["fields"]["amount"]["maximum"] = 1000.01


def either_detail_will_do(flow):
    moves(flow, "details").append(to("confirm", needs=["payee"]))


def fee_added_after_the_limit(flow):
    moves(flow, "confirm")[0]["set"] = {"amount": {"+": [var("amount"), 2]}}


def amount_asked_again_after_its_guard(flow):
    limit_as_a_guard(flow)
    flow["states"]["confirm"]["required_context_keys"].append("amount")


def amount_converted_by_a_tool_after_its_guard(flow):
    limit_as_a_guard(flow)
    work = {"tool": "convert", "into": "amount", "on_error": "failed"}
    flow["states"]["convert"] = {"invoke": work, "transitions": [to("confirm")]}
    moves(flow, "details")[0]["target_state"] = "convert"


def amount_changed_after_the_yes(flow):
    flow["fields"]["note"] = {"type": "string"}
    asks = {"required_context_keys": ["note", "amount"], "say": "Any note?"}
    flow["states"]["note"] = {**asks, "transitions": [to("pay", needs=["note"])]}
    moves(flow, "confirm")[0]["target_state"] = "note"


def lock_that_opens(flow):
    flow["states"]["locked"]["transitions"] = [to("details", description="The caller insists")]


def lock_that_opens_on_the_third_wrong_pin(flow):
    moves(flow, "verify")[1]["target_state"] = "details"
    moves(flow, "identify").append(to("locked", description="The caller gives up"))


def lock_one_try_late(flow):
    moves(flow, "verify")[1]["conditions"] = [{"logic": {">": [var("attempts"), 2]}}]


def lock_that_a_timer_opens(flow):
    flow["states"]["locked"]["after"] = {"1h": "details"}


def outage_lets_anyone_in(flow):
    flow["states"]["verify"]["invoke"]["on_error"] = "details"


def any_verdict_of_the_tool_will_do(flow):
    moves(flow, "verify")[0]["conditions"] = [{"requires_context_keys": ["verified"]}]


def verdict_forgotten_on_the_way(flow):
    moves(flow, "details")[0]["set"] = {"verified": None}


def handover_leads_inside(flow):
    flow["repair"] = {"handover_state": "confirm"}


def payment_retried_without_a_new_yes(flow):
    flow["states"]["pay"]["invoke"]["on_error"] = "again"
    again = {"say": "Try again?", "transitions": [to("pay", set={"confirmed": None})]}
    flow["states"]["again"] = again


# With the fewest messages and waits that break each.
BROKEN = {
    shortcut_past_the_pin: 2,
    shortcut_past_the_confirmation: 1,
    shortcut_for_one_payee: 1,
    yes_by_wording: 2,
    any_answer_is_a_yes: 2,
    silence_is_a_yes: 2,
    yes_and_no_swapped: 2,
    dropped_limit: 2,
    limit_off_by_a_cent: 2,
    either_detail_will_do: 3,
    fee_added_after_the_limit: 2,
    amount_asked_again_after_its_guard: 3,
    amount_converted_by_a_tool_after_its_guard: 2,
    amount_changed_after_the_yes: 3,
    lock_that_opens: 5,
    lock_that_opens_on_the_third_wrong_pin: 4,
    lock_one_try_late: 4,
    lock_that_a_timer_opens: 5,
    outage_lets_anyone_in: 2,
    any_verdict_of_the_tool_will_do: 2,
    verdict_forgotten_on_the_way: 2,
    handover_leads_inside: 2,
    payment_retried_without_a_new_yes: 3,
}


@pytest.mark.parametrize("spoil", BROKEN, ids=lambda each: each.__name__)
def test_a_broken_copy_is_refuted_by_a_run_that_replays(bank, spoil, tmp_path):
    spoil(bank)
    report = check(bank)
    assert not report
    [example] = [each.counter_example for each in report.invariants if each.verdict != "proved"]
    assert (example.turns, example.is_shortest) == (BROKEN[spoil], True), report
    (file := tmp_path / "broken.test.yaml").write_text(dump_tests("", [example.test]))
    [replayed] = run_tests(file, flow=bank).tests
    assert replayed.status == "passed"
    assert example.test["steps"][-1]["expect"] == {"status": "failed", "error": "broken"}
