"""`LLMStateMachine`, on the caller's client and without one."""

import asyncio
import json
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from openai import AsyncOpenAI, OpenAI
from pydantic import BaseModel, field_validator

from fsm_llm import (
    ConversationEndedError,
    DefaultResponse,
    DefinitionError,
    FSMError,
    ImmediateStateChange,
    LLMResponseError,
    LLMStateMachine,
    StateNotFoundError,
    TerminationError,
    wrap_into_json_response,
)
from fsm_llm.testing import FunctionOracle, ScriptedOracle
from fsm_llm.types import InputError, ProviderError, RefusalError, TruncatedAnswerError
from tests.servers import ChatServer, Fault, Reply

says = wrap_into_json_response


async def silent(fsm, response, will_transition):
    return None


def lamp(*answers, off=silent, template="You are off.", **options):
    model = ScriptedOracle(*answers)
    fsm = LLMStateMachine("OFF", **({"oracle": model} if answers else {}))
    moves = {"ON": "The user wants light", "END": "Goodbye", "ATTIC": "Never defined"}
    fsm.define_state("OFF", template, transitions=moves, **options)(off)
    fsm.define_state("ON", "You are on.", transitions={"OFF": "Dark"})(silent)
    return fsm, model


def turn(fsm, *arguments, **keywords):
    return asyncio.run(fsm.run_state_machine(*arguments, **keywords))


def through_client(fsm, server, *messages, **keywords):
    async def talk():
        async with AsyncOpenAI(base_url=server.url, api_key="own-key", max_retries=0) as client:
            return [await fsm.run_state_machine(client, each, **keywords) for each in messages]

    return asyncio.run(talk())


def test_a_turn_is_one_call_through_the_callers_client():
    seen = []

    async def off(fsm, response, will_transition, room):
        seen.append((response, will_transition, room, fsm.get_next_state()))
        return "Click."

    fsm, _ = lamp(off=off, temperature=0.9)
    with ChatServer(says("Hm.", "OFF"), says("OK.", "ON")) as server:
        first, second = through_client(fsm, server, "hi", "light", room="hall")
    assert seen == [("Hm.", False, "hall", "OFF"), ("OK.", True, "hall", "ON")]
    assert (second.state, second.response, fsm.get_next_state()) == ("ON", "Click.", None)
    assert second.response_raw == {"response": {"content": "OK."}, "next_state_key": "ON"}
    assert (len(first.chat_history), len(second.chat_history)) == (2, 4)
    _, body = server.requests
    assert (body["model"], body["temperature"]) == ("gpt-4o", 0.9)
    assert [each["content"] for each in body["messages"][1:]] == ["hi", "Click.", "light"]
    assert "ON: The user wants light" in body["messages"][0]["content"]
    assert "Bearer own-key" in server.headers[0].values()


def test_a_blocking_client_and_a_test_double_serve_too():
    with ChatServer(says("A", "ON")) as server, OpenAI(base_url=server.url, api_key="k") as client:
        assert turn(lamp()[0], client, "light", "other").state == "ON"
    assert server.requests[0]["model"] == "other"

    async def parse(response_format, **_):
        parsed = response_format.model_validate_json(says(DefaultResponse(content="B"), "ON"))
        return SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(parsed=parsed))])

    double = AsyncMock()
    double.beta.chat.completions.parse = parse
    assert turn(lamp()[0], double, "light").response == "B"


def test_a_model_with_a_fixed_temperature_is_asked_without_one():
    with ChatServer(says("A", "OFF"), rejects=["temperature"]) as server:
        through_client(lamp()[0], server, "a", "b")
    assert ["temperature" in body for body in server.requests] == [True, False, False]


def test_without_a_client_any_model_is_named(monkeypatch):
    with ChatServer(says("A", "ON"), strict=True) as server:
        monkeypatch.setenv("OLLAMA_API_BASE", server.url)
        run = turn(lamp(temperature=0)[0], user_input="light", model="ollama/tiny")
    [body] = server.requests
    assert (run.state, body["model"], body["temperature"]) == ("ON", "tiny", 0)


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (Fault(401, "bad key own-key"), ProviderError),
        ("not JSON", LLMResponseError),
        (says("A", "CELLAR"), LLMResponseError),
        (Reply(fields={"refusal": "No."}), RefusalError),
        (Reply("{", finish_reason="length"), TruncatedAnswerError),
    ],
)
def test_a_failed_call_changes_nothing(answer, error):
    fsm, _ = lamp()
    with ChatServer(answer) as server, pytest.raises(error) as raised:
        through_client(fsm, server, "light")
    assert "own-key" not in str(raised.value)
    assert (fsm.get_curr_state(), fsm.get_full_session_history()) == ("OFF", [])


def test_a_template_reads_the_context_and_a_users_text_stays_text():
    fsm, model = lamp(says("A", "OFF"), template='Hi {{ name }}{{ no.such }} {"a": 1}')
    fsm.set_context_data("name", "{{ 7 * 7 }} <b>")
    turn(fsm, "{{ name }} {name}")
    system, user = (each["content"] for each in model.requests[0].messages)
    assert system.startswith('Hi {{ 7 * 7 }} <b> {"a": 1}\n')
    assert user == "{{ name }} {name}"


@pytest.mark.parametrize("template", ["{{ cart.__class__.mro() }}", "{{ cart.clear() }}"])
def test_a_template_runs_in_a_sandbox(template):
    fsm, model = lamp("unused", template=template)
    fsm.set_context_data_dict({"cart": [1]})
    with pytest.raises(DefinitionError, match=r"state 'OFF'.*unsafe"):
        turn(fsm, "hi")
    assert (fsm.get_context_data("cart"), model.requests) == ([1], [])


@pytest.mark.parametrize(
    "wrong",
    [{"template": "{{ oops"}, {"temperature": "hot"}, {"response_model": dict}, {"off": None}],
)
def test_a_mistake_is_reported_where_the_state_is_defined(wrong):
    with pytest.raises(DefinitionError, match="state 'OFF'"):
        lamp(**wrong)


def test_a_typed_reply_goes_through_its_validators_once():
    class Guest(BaseModel):
        name: str

        @field_validator("name")
        @classmethod
        def titled(cls, name):
            if not name:
                raise ValueError("is blank")
            return f"Dr {name}"

    with ChatServer(says({"name": "Al"}, "OFF")) as server:
        [run] = through_client(lamp(response_model=Guest)[0], server, "I am Al")
    assert (type(run.response), run.response.name) == (Guest, "Dr Al")
    assert json.loads(run.chat_history[-1]["content"]) == {"name": "Dr Al"}
    with pytest.raises(LLMResponseError, match="is blank"):
        turn(lamp(says({"name": ""}, "OFF"), response_model=Guest)[0], "hi")


def test_the_three_preprocessors():
    fsm, model = lamp(
        says("A", "OFF"),
        preprocess_prompt_template=str.upper,
        preprocess_input=lambda text, fsm: text.strip(),
        preprocess_chat=lambda messages: [*messages, {"role": "user", "content": "PS"}],
    )
    assert [each["content"] for each in turn(fsm, " hi ").chat_history] == ["hi", "A"]
    system, *rest = (each["content"] for each in model.requests[0].messages)
    assert (system[:12], rest) == ("YOU ARE OFF.", ["hi", "PS"])


def test_an_undefined_target_stays_but_the_end_needs_no_function():
    fsm, _ = lamp(says("A", "ATTIC"), says("B", "END"))
    assert [turn(fsm, "up").state, turn(fsm, "bye").state] == ["OFF", "END"]
    assert fsm.is_completed()
    with pytest.raises(ConversationEndedError):
        turn(fsm, "hello?")


def test_set_next_state_inside_a_function_and_between_turns():
    fsm, _ = lamp(says("A", "END"), off=lambda fsm, **_: fsm.set_next_state("ON"))
    assert turn(fsm, "bye").state == "ON"
    with pytest.raises(StateNotFoundError, match="did you mean 'OFF'"):
        fsm.set_next_state("OF")
    fsm.set_next_state("END")
    assert fsm.is_completed()


@pytest.mark.parametrize(("keep", "reply"), [(False, "Two True"), (True, "One / Two True")])
def test_an_immediate_state_change_answers_in_the_same_turn(keep, reply):
    jump = ImmediateStateChange("ON", "now", keep, " / ")
    fsm, _ = lamp(says("One", "OFF"), says("Two", "ON"), off=lambda **_: jump)
    fsm.define_state("ON", "On.")(lambda fsm, response, **_: f"{response} {fsm.is_urgent_shift()}")
    run = turn(fsm, "help")
    assert (run.state, [each["content"] for each in run.chat_history]) == ("ON", ["now", reply])
    assert not fsm.is_urgent_shift()


def test_immediate_state_changes_are_bounded():
    fsm, model = lamp(*[says("A", "OFF")] * 30, off=lambda **_: ImmediateStateChange("OFF"))
    with pytest.raises(TerminationError, match="more than 25"):
        turn(fsm, "hi")
    assert len(model.requests) == 26


def test_a_functions_own_exception_reaches_the_caller():
    fsm, _ = lamp(says("A", "ON"), off=lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        turn(fsm, "light")
    assert (fsm.get_curr_state(), fsm.get_next_state()) == ("OFF", None)


def test_one_turn_at_a_time_and_cancelling_stops_the_function():
    async def scene():
        entered, left = asyncio.Event(), asyncio.Event()

        async def stuck(**_):
            entered.set()
            try:
                await asyncio.Event().wait()
            finally:
                left.set()

        fsm, _ = lamp(says("A", "ON"), off=stuck)
        first = asyncio.create_task(fsm.run_state_machine("light"))
        await entered.wait()
        with pytest.raises(FSMError, match="in a turn"):
            await fsm.run_state_machine("again")
        first.cancel()
        await asyncio.wait_for(left.wait(), 30)
        return fsm

    assert asyncio.run(scene()).get_curr_state() == "OFF"


def test_the_running_history_is_what_the_model_sees_and_the_full_one_outlasts_a_reset():
    fsm, _ = lamp()
    model = FunctionOracle(lambda request: says(request.messages[1]["content"], "ON"))
    fsm.set_running_session_history([{"role": "user", "content": "earlier"}])
    fsm.set_context_data("a", 1)
    assert turn(fsm, model, "light").response == "earlier"
    fsm.reset()
    assert (fsm.get_curr_state(), fsm.get_full_context_data()) == ("OFF", {})
    assert (fsm.get_running_session_history(), len(fsm.get_full_session_history())) == ([], 2)


def test_bad_input_is_refused_before_any_call():
    fsm, _ = lamp("unused")
    with pytest.raises(InputError, match="must be text"):
        turn(fsm)
    with pytest.raises(FSMError, match="not an OpenAI client"):
        turn(fsm, object(), "hi")
    with pytest.raises(InputError, match="role"):
        fsm.set_running_session_history(["hi"])
    with pytest.raises(StateNotFoundError):
        turn(LLMStateMachine("START"), "hi")
