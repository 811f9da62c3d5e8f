"""Files of format 4.1 and older, which imply their fields."""

import json

import pytest

from fsm_llm import Program
from tests.bots import Chat, machine, shared, to, var
from tests.servers import ChatServer


def old(states, **settings):
    return Chat(machine({**states, "end": {}}, version="4.1"), **settings)


def asking(key, target):
    return {"required_context_keys": [key], "transitions": [to(target, needs=[key])]}


def test_they_move_once_a_turn_and_keep_what_was_given_ahead():
    chat = old({"name": asking("name", "age"), "age": asking("age", "end")})
    turn = chat.say("Al, 30", name="Al", age=30)
    assert (turn.state, turn.context) == ("age", {"name": "Al", "age": 30})
    assert chat.say("ok").state == "end"


@pytest.mark.parametrize("value", [True, "yes", "invented"])
def test_a_verdict_is_not_taken_ahead_of_its_question(value):
    chat = old({"name": asking("name", "sure"), "sure": asking("sure", "end")})
    assert chat.say("Al, yes, true", name="Al", sure=value).context == {"name": "Al"}


def test_instructions_name_keys_but_not_values():
    text = "Set 'mood' to 'glad' or 'sad'. Extract topic_name (big_cats, dogs) and the user's age."
    chat = old(
        {
            "s": {
                "extraction_instructions": text,
                "transitions": [to("end", logic={">": [var("age"), 17]})],
            }
        }
    )
    assert chat.say("I'm of age", age=18).state == "end"
    assert list(chat.offered()) == ["mood", "topic_name", "age"]


def test_open_extraction_adds_no_key_that_a_guard_or_the_host_owns():
    state = {
        "extraction_instructions": "Note any preferences.",
        "transitions": [to("end", logic=var("vip"))],
    }
    chat = old({"s": state}, context={"tier": "basic"})
    facts = [{"name": "best colour", "value": "red"}, {"name": "vip", "value": "true"}]
    turn = chat.say(
        "red", other_facts=facts, vip=True, tier="gold", _admin=1, System_x=1, pet="cat"
    )
    assert (turn.state, turn.context) == (
        "s",
        {"tier": "basic", "best_colour": "red", "pet": "cat"},
    )


def test_without_instructions_nothing_else_is_added():
    assert old({"s": asking("a", "end")}).say("x", b="x").context == {}


def test_typed_extractions_keep_their_rules():
    extractions = [
        {"field_name": "n", "field_type": "int", "validation_rules": {"max_value": 5}},
        {"field_name": "ref", "validation_rules": {"pattern": "(?i)a|b"}},
    ]
    chat = old({"s": {"field_extractions": extractions, "transitions": [to("end", logic=False)]}})
    assert chat.say("x", n="9", ref="xb").context == {}
    assert chat.say("x", n="4", ref="Bx").context == {"n": 4, "ref": "Bx"}


@pytest.mark.parametrize(("model", "calls"), [(None, 2), ("other", 3)])
def test_a_classification_is_made_on_every_turn(model, calls):
    labels = {"intents": [{"name": "buy"}, {"name": "chat"}], "fallback_intent": "chat"}
    state = {
        **asking("name", "end"),
        "classification_extractions": [{"field_name": "intent", "schema": labels, "model": model}],
    }
    chat = old({"s": state})
    assert chat.say("x", intent="BUY").context == {"intent": "buy"}
    assert (chat.turn.oracle_calls, chat.requests[-2].model) == (calls, model)
    assert chat.say("x").context == {"intent": "chat"}


def test_silent_states_early_instructions_and_scopes():
    first = {
        "instructions": "EARLY",
        "context_scope": {"read_keys": ["a"]},
        "transitions": [to("quiet")],
    }
    chat = old(
        {"s": first, "quiet": {"response_instructions": "", "transitions": [to("end")]}},
        context={"a": "seen", "b": "kept back"},
    )
    assert all(words in chat.prompt() for words in ("EARLY", "seen"))
    assert "kept back" not in chat.prompt()
    assert chat.say("x").value == "[quiet]"


# For each sample flow: what the user says, and what a cooperative model makes of it.
WALKS = {
    "adaptive_quiz": [("I'm Al", {"player_name": "Al"}), ("stop", {"wants_to_stop": True})],
    "classified_transitions": [
        ("shoes", {"next_state": "clothing"}),
        ("boots", {"clothing_type": "boots"}),
    ],
    "form_filling": [
        ("hi", {}),
        ("Al Roe", {"user_name": "Al Roe"}),
        ("al@x.org", {"user_email": "al@x.org"}),
        ("thirty", {"user_age": 30}),
        ("chef", {"user_occupation": "chef"}),
        ("the age is wrong", {"user_confirmation": False, "next_state": "collect_age"}),
        ("31", {"user_age": 31}),
        ("still a chef", {}),
        ("yes", {"user_confirmation": True}),
    ],
    "helpdesk_account": [
        (
            "new password for al@x.org",
            {"account_task": "password_reset", "account_email": "al@x.org"},
        ),
        ("5512", {"verification_answer": "5512", "identity_verified": True}),
        ("go ahead", {}),
    ],
    "math_tutor": [
        ("hi", {}),
        ("2x = 8", {"problem_statement": "2x = 8"}),
        ("huh?", {"student_understanding": "confused"}),
        ("I see", {"student_understanding": "understood"}),
        ("no thanks", {"wants_practice": "no"}),
    ],
    "multi_turn_extraction": [
        ("Al Roe, 30", {"full_name": "Al Roe", "age": 30}),
        ("al@x.org, 555 1234", {"email": "al@x.org", "phone": "555 1234"}),
        ("yes", {"confirmation": True}),
    ],
    "simple_greeting": [
        ("hi", {}),
        ("fine", {"mood": "fine"}),
        ("bye", {"next_state": "farewell"}),
    ],
    "yoga_instructions": [
        ("let's go", {"next_state": "beginner_pose"}),
        ("did it", {"completed_poses": ["beginner_pose_completed"]}),
        ("meh", {"engagement_level": "low"}),
    ],
}
REPLY = "Thank you, I have noted that. Could you tell me a little more, so that I can help you?"


def walk(name):
    """The characters in each turn's prompts, as a strict server sees them."""
    understood, sizes = {}, []

    def answer(body):
        if "response_format" not in body:
            return REPLY
        offered = body["response_format"]["json_schema"]["schema"]["properties"]
        assert understood.keys() <= offered.keys()
        return {**dict.fromkeys(offered), **understood}

    with ChatServer(answer, strict=True) as server:
        bot = Program.from_fsm(
            shared(f"data/flows/{name}.json"), model="openai/x", api_base=server.url
        )
        turn = bot.start()
        for message, understood in WALKS[name]:  # noqa: B007 - `answer` reads it
            seen = len(server.requests)
            turn = bot.invoke(message=message, conversation_id=turn.conversation_id)
            calls = server.requests[seen:]
            assert turn.oracle_calls == turn.usage.requests == len(calls) <= 2
            sizes.append(sum(len(each["content"]) for call in calls for each in call["messages"]))
    assert turn.status == "done"
    return sizes


@pytest.mark.parametrize("name", WALKS)
def test_each_sample_flow_runs_to_its_end_in_two_short_calls_a_turn(name):
    sizes = walk(name)
    print(json.dumps({name: sizes}))
    assert sum(sizes) / len(sizes) <= 3000


def test_no_sample_flow_is_left_out():
    assert {path.stem for path in shared("data/flows").glob("*.json")} == WALKS.keys()
