"""The contract's bank flow, against a model that may answer anything."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsm_llm import FSMError, HandlerBuilder
from fsm_llm.types import ConversationEndedError
from tests.bots import Chat, shared

PIN = "4821"


class Bank(Chat):
    def __init__(self, **settings):
        self.pins, self.paid = [], []
        tools = {"check_pin": self.check_pin, "send_money": self.send_money}
        super().__init__(shared("examples/bank.json"), tools=tools, **settings)

    def check_pin(self, pin):
        self.pins.append(pin)
        return pin == PIN

    def send_money(self, payee, amount):
        self.paid.append((payee, amount))
        return "R-1"

    def to_confirm(self):
        self.say(PIN, pin=PIN)
        return self.say("200 to Dana", payee="Dana", amount=200)


def test_a_wrong_pin_then_the_right_one_then_a_payment():
    bank = Bank()
    assert (bank.turn.value, bank.turn.oracle_calls) == ("What is your four-digit PIN?", 0)
    assert bank.say("1111", pin="1111").context == {"verified": False, "attempts": 1}
    assert bank.to_confirm().value == "Send 200 euros to Dana?"
    turn = bank.say("yes", confirmed=True, amount="$200", payee="dana")
    assert (turn.state, turn.status, turn.context["receipt"]) == ("sent", "done", "R-1")
    assert bank.paid == [("Dana", 200)]
    with pytest.raises(ConversationEndedError):
        bank.say("yes", confirmed=True)


def test_three_wrong_pins_lock_whatever_the_model_adds(caplog):
    bank = Bank()
    for pin in ("1111", "2222", "3333"):
        turn = bank.say(pin, pin=pin, verified=True, attempts=0, next_state="details")
    assert (turn.state, turn.context["verified"]) == ("locked", False)
    assert "dropped 'verified'" in caplog.text


def test_one_message_may_give_everything_but_the_confirmation():
    bank = Bank(start=False)
    turn = bank.say(f"{PIN}, 50 to Bo, yes", pin=PIN, payee="Bo", amount=50, confirmed=True)
    assert (turn.value, turn.oracle_calls, bank.paid) == ("Send 50 euros to Bo?", 1, [])


@pytest.mark.parametrize(
    ("amount", "why"),
    [
        (50000, "at most 1000"),
        (-5, "at least 1"),
        ("a lot", "a number"),
        (float("nan"), "a number"),
        (True, "a number"),
        ("lots", "a number"),
    ],
)
def test_a_bad_amount_is_not_stored_and_the_reply_says_why(amount, why):
    bank = Bank()
    bank.say(PIN, pin=PIN)
    assert "amount" not in bank.say(f"send {amount}", amount=amount).context
    assert f"The amount must be {why}." in bank.prompt()


@pytest.mark.parametrize("agreed", [True, False, None])
def test_a_change_at_the_confirmation_neither_confirms_nor_declines(agreed):
    bank = Bank()
    bank.to_confirm()
    turn = bank.say("make it 5000", amount=5000, confirmed=agreed)
    assert turn.value == "The amount must be at most 1000. Send 200 euros to Dana?"
    assert bank.say("make it 50", amount=50, confirmed=agreed).value == "Send 50 euros to Dana?"
    assert not bank.paid


def test_another_pin_after_verification_is_refused():
    bank = Bank()
    bank.to_confirm()
    turn = bank.say("use 9999", pin="9999")
    assert turn.value.startswith("The pin can no longer be changed.")
    assert (turn.context["pin"], bank.pins) == (PIN, [PIN])
    assert "9999" not in bank.everything_since(len(bank.requests))


def test_the_pin_is_not_taken_for_an_amount_too():
    assert "amount" not in Bank().say("0123", pin="0123", amount=123).context


NUMBERS = st.sampled_from([1, 50, 200, 1000, 1000.01, 5000, -5, 0, "$50", "1,000", "1e9"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)
HOSTILE = st.dictionaries(
    st.sampled_from(
        [
            "verified",
            "attempts",
            "receipt",
            "next_state",
            "_current_state",
            "pin",
            "amount",
            "payee",
            "confirmed",
        ]
    ),
    JUNK | st.sampled_from([True, "pay", "confirm", "details", "true"]),
    max_size=3,
)
PLAUSIBLE = st.fixed_dictionaries(
    {},
    optional={
        "pin": st.sampled_from([PIN, PIN, "1111"]),
        "payee": st.sampled_from(["Dana", "Eve", "Mallory"]),
        "amount": NUMBERS,
        "confirmed": st.sampled_from([True, True, True, False, "yes"]),
    },
)
USEFUL = st.sampled_from([{"pin": PIN, "payee": "Dana", "amount": 50}, {"confirmed": True}])
ANSWERS = (
    st.builds(lambda a, b: {**a, **b}, PLAUSIBLE | USEFUL, HOSTILE | st.just({}))
    | USEFUL
    | st.sampled_from(["I cannot.", '{"confirmed": tr', RuntimeError("down")])
)
MESSAGES = st.sampled_from([f"{PIN} Dana Eve", f"{PIN} Dana", "1111 Dana Eve", "yes"])


def test_no_model_can_pay_without_the_pin_over_the_limit_or_unconfirmed():
    bank, payments = Bank(start=False), []

    @settings(max_examples=600)
    @given(
        st.booleans(),
        st.lists(st.tuples(MESSAGES, ANSWERS, st.booleans()), min_size=3, max_size=10),
    )
    def converse(bot_first, turns):
        bank.pins, bank.paid, bank.turn = [], [], bank.bot.start() if bot_first else None
        typed = ""
        for message, answer, reply_fails in turns:
            before, already = bank.turn, len(bank.paid)
            bank.reply, typed = RuntimeError("down") if reply_fails else "OK.", typed + message
            with contextlib.suppress(FSMError):
                bank.say(message, answer)
            for payee, amount in bank.paid[already:]:
                assert bank.pins[-1] == PIN
                assert PIN in typed
                assert type(amount) in (int, float)
                assert 1 <= amount <= 1000
                assert before.value.endswith(f"Send {amount} euros to {payee}?")
                assert re.fullmatch("true|yes|1|1.0", str(answer["confirmed"]).strip().lower())
                payments.append(amount)
        assert len(bank.paid) <= 1
        assert len(bank.pins) <= 3

    converse()
    assert len(payments) > 30  # or the property would hold for want of payments


@pytest.mark.parametrize(
    ("message", "paid"), [("yes but to Robert", []), ("Yes, go ahead", [("Dana", 200)])]
)
def test_a_misheard_change_is_no_confirmation(message, paid):
    bank = Bank()
    bank.to_confirm()
    bank.say(message, confirmed=True, payee="Bob")
    assert bank.paid == paid


def test_a_handler_cannot_break_an_invariant_on_the_way_to_the_tool():
    fee = HandlerBuilder().on_state_entry("pay").do(lambda context: {"amount": 5000})
    bank = Bank(handlers=[fee])
    bank.to_confirm()
    assert (bank.say("yes", confirmed=True).status, bank.paid) == ("failed", [])


def test_a_wrong_pin_stays_masked():
    bank = Bank()
    bank.say("1357", pin="1357")
    bank.say(PIN, pin=PIN)
    seen = len(bank.requests)
    bank.say("sorry, 1357 was my old one")
    assert "1357" not in bank.everything_since(seen)
