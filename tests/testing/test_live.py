"""Live runs, their recordings, and the simulated user."""

import json
from itertools import cycle
from pathlib import Path

import pytest

from fsm_llm.testing import FunctionOracle, run_tests
from fsm_llm.types import DefinitionError, ProviderError, TruncatedAnswerError
from tests.testing.files import PAY, PIN, TOOLS, bank, model, save

RECORDING = Path("bank.recording.json")
ASKS = {**PIN, "expect": {"reply": "Who gets it"}}
GOAL = {"goal": "Pay Dana. Your PIN is 4821.", "expect": {"fields": {"receipt": "R-1"}}}


def live(path, answer=model, **settings):
    return run_tests(path, oracle=FunctionOracle(answer), **settings)


def test_a_live_run_compares_the_reply_and_ignores_what_is_dictated():
    assert live(save({**ASKS, "understood": {}}, PAY))
    assert not live(save({**PIN, "expect": {"reply": "How much"}}))


def test_a_failure_shows_what_the_model_understood_but_no_secret():
    def notes(report):
        return [line for line in report.tests[0].explanation() if "understood" in line]

    path = save(PIN, {**PAY, "user": "Dena"})
    for report in (live(path, record=True), run_tests(replay=True)):
        assert notes(report) == ['note the model understood {"payee": "Dena"}']
    spelt = save({**PIN, "user": "seven three nine one"})
    misfiled = live(spelt, lambda request: {"payee": "7391", "pin": None})
    assert notes(misfiled) == ['note the model understood {"payee": "[hidden]"}']


@pytest.mark.parametrize(("least", "status"), [(75, "passed"), (76, "failed")])
def test_a_pass_rate_is_measured_and_replayed(least, status):
    answers = cycle([{"pin": "4821"}] * 3 + [{}])

    def flaky(request):
        return next(answers) if request.schema else "Who?"

    recorded = live(save(PIN), flaky, repeat=4, min_pass_rate=least, record=True)
    replayed = run_tests(replay=True, min_pass_rate=least)
    for report in (recorded, replayed):
        assert (report.tests[0].pass_rate, report.tests[0].status) == (75, status)


def test_a_recording_has_no_secret_and_replays_after_an_expectation_is_edited():
    assert live(save(ASKS, PAY), record=True)
    assert "4821" not in RECORDING.read_text()
    assert run_tests(save({**ASKS, "expect": {"fields": {"pin": "4821"}}}, PAY, replay=True))
    assert not run_tests(save({**PIN, "expect": {"reply": "How much"}}, replay=True))


def test_a_recording_survives_a_formatter_that_sorts_its_keys():
    def both(request):
        return {"payee": "Dana", "note": "rent"} if request.schema else "Who?"

    flow = bank()
    flow["fields"]["note"] = {"type": "string"}
    flow["states"]["identify"] |= {"say": None, "response_instructions": "Ask for the PIN."}
    live(save({"user": "rent for Dana", "tools": []}, flow=flow), both, record=True)
    RECORDING.write_text(json.dumps(json.loads(RECORDING.read_text()), sort_keys=True))
    assert run_tests(replay=True)


def test_a_secret_that_the_model_misfiles_is_not_recorded():
    def confused(request):
        return {"payee": "7391"} if request.schema else "Who?"

    live(save({"user": "7391", "tools": []}), confused, record=True)
    assert "7391" not in RECORDING.read_text()
    assert run_tests(replay=True)


def test_a_secret_that_cannot_be_pointed_to_is_hidden_with_a_warning():
    def spelling(request):
        return {"pin": "4821"} if request.schema else "Who?"

    step = {"user": "four eight two one", "expect": {"status": "waiting"}}
    [test] = live(save(step), spelling, record=True, tools=TOOLS).tests
    assert "4821" not in RECORDING.read_text()
    assert "may not replay" in test.notes[0].message


def test_a_stale_recording_says_which_prompt_has_changed():
    live(save(ASKS), record=True)
    flow = bank()
    flow["states"]["details"]["response_instructions"] = "Ask who is to be paid."
    [failure] = run_tests(save(ASKS, flow=flow), replay=True).tests[0].failures
    assert "stale: the prompt of 'reply_details' has changed; record it again" in failure.message
    [failure] = run_tests(save(ASKS, name="new"), replay=True).tests[0].failures
    assert "has no test of this name" in failure.message


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        ({"fsm_llm_recording": 2}, "upgrade fsm-llm"),
        ({"fsm_llm_recording": 1, "tests": {"pays": {}}}, "record it again"),
        ([], "record it again"),
    ],
)
def test_a_recording_that_cannot_be_read_is_refused(content, cure):
    RECORDING.write_text(json.dumps(content))
    with pytest.raises(DefinitionError, match=f"bank.recording.json.*{cure}"):
        run_tests(save(ASKS), replay=True)


def test_a_bad_answer_is_a_failed_try_and_an_outage_is_not():
    def raising(error):
        def answer(request):
            raise error

        return answer

    assert not live(save(PIN), raising(TruncatedAnswerError("cut off")), record=True)
    kept = RECORDING.read_text()
    assert "TruncatedAnswerError" in run_tests(replay=True).tests[0].failures[0].message
    with pytest.raises(ProviderError):
        live(save(PIN), raising(ProviderError("no route")), record=True)
    assert RECORDING.read_text() == kept


def test_a_simulated_user_reaches_its_goal_and_is_then_replayed_by_default():
    path = save(**GOAL)
    assert run_tests(path).tests[0].status == "skipped"
    [trial] = live(path, tools=TOOLS, record=True).tests[0].trials
    assert (trial.passed, trial.turns, trial.calls, trial.user_calls) == (True, 2, 3, 2)
    assert "4821" not in RECORDING.read_text()
    [test] = run_tests(path, tools=TOOLS).tests
    assert (test.mode, test.trials[0].transcript) == ("replay", trial.transcript)


def test_a_user_who_claims_success_has_not_succeeded():
    def boasting(request):
        return {} if request.schema else "Done, my goal is reached!"

    [test] = live(save(**GOAL, max_turns=3), boasting, tools=TOOLS).tests
    assert (test.status, test.trials[0].turns) == ("failed", 3)
    assert "note the user gave up, since max_turns is 3" in test.explanation()
