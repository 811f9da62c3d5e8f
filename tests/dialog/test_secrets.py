import logging
import traceback

import pytest

from fsm_llm import HandlerBuilder
from fsm_llm.types import OracleError
from tests.bots import Chat, machine, to, var


def login(name="code", tool=lambda code: True, handlers=(), **spec):
    states = {
        "ask": {"required_context_keys": [name], "transitions": [to("check", needs=[name])]},
        "check": {
            "invoke": {"tool": "check", "args": {"code": var(name)}},
            "transitions": [to("chat")],
        },
        "chat": {"transitions": [to("end", logic=False)]},
        "end": {},
    }
    flow = machine(states, fields={name: {"type": "string", **spec}})
    return Chat(flow, tools={"check": tool}, handlers=handlers)


@pytest.mark.parametrize(
    ("message", "value", "kept"),
    [
        ("it is 4821, thanks", "4821", "it is [hidden], thanks"),
        ("4-8-2-1", "4821", "[hidden]"),
        ("use $ecret-Sauce! please", "$ecret-Sauce!", "use [hidden] please"),
    ],
)
def test_only_the_capturing_call_and_the_tool_see_a_secret(message, value, kept):
    seen = []
    chat = login(tool=lambda code: seen.append(code), sensitive=True)
    assert chat.turn.wants_secret
    assert not chat.say(message, code=value).wants_secret
    assert message in chat.prompt(1)
    chat.say(f"I said {value} before")
    assert seen == [value]
    assert chat.bot.history(chat.id)[1]["content"] == kept
    assert value not in chat.everything_since(2)


@pytest.mark.parametrize(
    ("message", "understood", "leak"),
    [
        ("it is 48219", {"code": "48219"}, "48219"),
        ("it is 4821", {}, "4821"),
        ("four eight two one", {"code": "4821"}, "eight"),
    ],
)
def test_rejected_and_missed_candidates_are_masked_too(message, understood, leak, caplog):
    caplog.set_level(logging.DEBUG, "fsm_llm")
    chat = login(sensitive=True, pattern="^[0-9]{4}$")
    assert chat.say(message, understood).state == "ask"
    assert leak not in chat.everything_since(2) + caplog.text


def test_a_message_that_was_never_understood_is_not_kept():
    chat = login(
        sensitive=True, handlers=[HandlerBuilder().at("start_conversation").do(lambda c: None)]
    )
    chat.turn = None
    assert chat.say("swordfish", OracleError("down")).error
    assert "swordfish" not in chat.everything_since(len(chat.requests))


def test_a_tools_error_does_not_give_the_secret_away():
    told = []
    watch = HandlerBuilder().at("error").do(lambda c: told.extend([c["_error"], c["_traceback"]]))
    chat, word = login(tool=lambda code: int(code), sensitive=True, handlers=[watch]), "swordfish"
    turn = chat.say(word, code=word)
    assert "ValueError" in str(turn.error)
    assert word not in str([told[0], told[1], turn, traceback.format_exception(turn.error)])


def test_nor_does_the_error_of_the_call_that_was_to_capture_it():
    with pytest.raises(OracleError, match="429") as caught:
        login(sensitive=True).say("it is 4821", OracleError("429 for the text '4821'"))
    assert "4821" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "hidden"),
    [
        *[
            (n, True)
            for n in [
                "password",
                "userPassword",
                "api_key",
                "PIN",
                "card_number",
                "auth_token",
                "ssn",
                "cvv",
                "client_secret",
                "password_reset_token",
            ]
        ],
        *[
            (n, False)
            for n in [
                "password_reset",
                "max_tokens",
                "shipping",
                "opinion",
                "pin_attempts",
                "keyboard",
                "secretary",
            ]
        ],
    ],
)
def test_names_that_look_like_credentials_are_sensitive(name, hidden):
    chat = login(name)
    chat.say("swordfish", {name: "swordfish"})
    assert ("swordfish" not in chat.everything_since(2)) is hidden


def test_the_author_has_the_last_word():
    chat = login("pin", sensitive=False)
    chat.say("swordfish", pin="swordfish")
    assert "swordfish" in chat.prompt()


def test_the_hosts_secrets_and_internal_keys_stay_out_of_prompts():
    states = {"chat": {"transitions": [to("end")]}, "end": {"say": "{user} {api_key}"}}
    user = {"name": "Ada", "cards": [{"cvv": "737"}], "_row": "row-9"}
    chat = Chat(machine(states), context={"api_key": "sk-123", "user": user, "system_note": "vip"})
    assert "system_note" not in chat.say("bye").context
    assert "Ada" in chat.prompt(0)
    assert not any(text in chat.everything_since(0) for text in ("sk-123", "737", "row-9", "vip"))
