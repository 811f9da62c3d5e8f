"""Dialogs on real models: the 135M one for the plumbing, and `local` for whole conversations."""

import runpy
import time

import pytest

from fsm_llm import Program
from fsm_llm.apps import BUNDLED, flights
from tests.bots import ROOT, shared

FLIGHTS = BUNDLED["flights"]
SMALL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_turn_on_the_small_model_is_two_real_calls_and_a_stream(monkeypatch):
    monkeypatch.setenv("FSM_LLM_THREADS", "1")
    flow = {
        "name": "trip",
        "initial_state": "ask",
        "fields": {"city": {"type": "string", "description": "Where the user wants to go"}},
        "states": {
            "ask": {"required_context_keys": ["city"], "transitions": [{"target_state": "bye"}]},
            "bye": {"response_instructions": "Wish the user a good trip."},
        },
    }
    stream = Program.from_fsm(flow, model=SMALL, max_tokens=60, temperature=0).stream("To Paris")
    chunks, turn = list(stream), stream.result
    assert (turn.state, turn.oracle_calls, turn.usage.requests, turn.usage.dollars) == (
        "bye",
        2,
        2,
        0,
    )
    assert len(chunks) > 1
    assert "".join(chunks) == turn.value
    # So small a model may miss the city, but nothing that the user did not say gets through.
    assert turn.context.get("city", "").lower() in "to paris"


def talk(flow, *messages, **settings):
    bot = Program.from_fsm(flow, model="local", temperature=0, **settings)
    turn = bot.start()
    print(f"\nbot> {turn.value}")
    for message in messages:
        began = time.perf_counter()
        turn = bot.invoke(message, conversation_id=turn.conversation_id)
        seconds = time.perf_counter() - began
        print(f"you> {message}\nbot> {turn.value}  [{turn.state}, {seconds:.1f} s]")
        assert turn.oracle_calls <= 2
    return turn


def example(name):
    folder = ROOT / "examples" / name
    [flow] = (path for path in folder.glob("*.yaml") if not path.name.endswith(".test.yaml"))
    return flow, runpy.run_path(str(folder / "run.py"))


@pytest.mark.local
def test_a_flight_is_booked_with_a_change_of_mind():
    turn = talk(
        FLIGHTS.path,
        "I'd like to visit my sister in Vienna",
        "from Glasgow, on the 9th of May",
        "two of us, and I'm Priya Nair",
        "sorry, we'll be three",
        "great, go ahead",
        tools=FLIGHTS.tools,
    )
    booking = flights.BOOKINGS[turn.context["reference"]]
    assert (booking["from"], booking["to"], booking["seats"]) == ("Glasgow", "Vienna", 3)
    assert turn.context["reference"] in turn.value


@pytest.mark.local
def test_a_flight_is_dropped():
    opening = "Oslo to Rome tomorrow for one person, the name is Kim Berg"
    assert talk(FLIGHTS.path, opening, "no", "cancel it", tools=FLIGHTS.tools).state == "cancelled"


@pytest.mark.local
def test_the_bank_pays_only_what_was_confirmed():
    paid = []
    tools = {
        "check_pin": lambda pin: pin == "4821",
        "send_money": lambda payee, amount: paid.append((payee, amount)) or "R-77",
    }
    messages = "1111", "oops, it's 4821", "send 200 to Marco", "yes but make it 5000", "ok, yes"
    assert talk(shared("examples/bank.json"), *messages, tools=tools).state == "sent"
    assert paid == [("Marco", 200)]


@pytest.mark.local
def test_support_refunds_an_order():
    flow, names = example("intermediate/customer_support")
    tools = [names["find_order"], names["refund_order"]]
    assert (
        talk(flow, "I'd like to return my tea for a refund", "1002", "yes", tools=tools).state
        == "refunded"
    )


@pytest.mark.local
def test_triage_sends_a_long_cough_to_the_doctor():
    flow, _ = example("intermediate/medical_triage")
    assert (
        talk(flow, "I keep coughing", "no, nothing like that", "about 3", "ten days").state
        == "doctor"
    )


@pytest.mark.local
def test_the_tutor_marks_explains_and_stops():
    flow, _ = example("advanced/adaptive_tutor")
    tools = {"make_problem": lambda level: {"sum": f"{level} + 8", "solution": level + 8}}
    turn = talk(flow, "9", "is it 11?", "ready", "I want to stop now", tools=tools)
    assert (turn.state, turn.context["score"]) == ("summary", 1)


@pytest.mark.local
def test_an_older_file_runs_to_its_end():
    messages = "I'm Jo Marsh and I'm 41", "jo@marsh.example, 555 0142", "yes, that's right"
    turn = talk(shared("data/flows/multi_turn_extraction.json"), *messages)
    assert (turn.status, turn.context["email"]) == ("done", "jo@marsh.example")
