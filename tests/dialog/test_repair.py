"""People who repeat, digress, skip, give up and start again."""

import pytest

from fsm_llm.formats import inspect_definition
from tests.bots import Chat, machine, shared, shop, to

BANK_TOOLS = {"check_pin": lambda pin: pin == "4821", "send_money": lambda payee, amount: "R-1"}


def at_review(**repair):
    chat = Chat({**shop(), "repair": repair})
    chat.to_review()
    return chat


def form(say="What will it be?", repair=None, **fields):
    """One state that waits for all of its fields."""
    ask = {"required_context_keys": [*fields], "say": say}
    states = {
        "ask": {**ask, "transitions": [to("done", needs=[*fields])]},
        "done": {"say": "Done."},
    }
    return Chat(machine(states, fields=fields, repair=repair or {}))


def test_saying_it_again_takes_one_call_and_keeps_the_question():
    chat = Chat(shop())
    chat.reply = "Another wording."
    turn = chat.say("sorry?", interruption="repeat")
    assert (turn.value, turn.oracle_calls, turn.repair) == ("A reply.", 1, "repeat")
    chat.to_review()
    assert chat.say("pardon", interruption="repeat").value == "2 mugs for 10?"
    assert chat.say("yes", ok=True).state == "thanks"


def test_a_side_question_is_answered_before_the_pending_one_within_two_calls():
    chat = at_review()
    chat.reply = "They are blue."
    turn = chat.say("what colour are they", interruption="question", ok=True)
    assert (turn.value, turn.oracle_calls) == ("They are blue. 2 mugs for 10?", 2)
    assert chat.placed == []
    assert chat.say("yes", ok=True).state == "thanks"


def test_a_side_question_does_not_fire_a_lone_transition():
    ask = {"required_context_keys": ["note"], "transitions": [to("done")]}
    chat = Chat(machine({"ask": ask, "done": {}}, fields={"note": {}}))
    assert chat.say("why do you ask", interruption="question").state == "ask"
    assert "Answer the user's question" in chat.prompt()


def test_plain_words_cancel_at_once():
    turn = at_review().say("oh, forget it", interruption="cancel")
    assert (turn.status, turn.repair, turn.value) == (
        "done",
        "cancel",
        "All right, I've stopped here.",
    )


@pytest.mark.parametrize(("answer", "status"), [("yes", "done"), ("no", "waiting")])
def test_other_words_are_asked_about_and_the_answer_confirms_no_order(answer, status):
    chat = at_review()
    assert chat.say("lass es sein", interruption="cancel").value == "Do you want to stop here?"
    assert (chat.say(answer, ok=True).status, chat.placed) == (status, [])


def test_never_mind_after_an_invalid_correction_keeps_the_value():
    chat = at_review()
    chat.say("make it 4000", count=4000)
    turn = chat.say("never mind", interruption="cancel")
    assert (turn.context["count"], turn.status) == (2, "waiting")


def test_the_authors_own_way_out_comes_first():
    assert at_review().say("no, cancel", ok=False, interruption="cancel").state == "dropped"


@pytest.mark.parametrize(
    ("message", "state", "repair"),
    [
        ("no", "dropped", None),
        ("No, thanks!", "dropped", None),
        ("no idea", "review", "ask_cancel"),
    ],
)
def test_a_bare_no_declines_a_confirmation_though_the_model_hears_cancel(message, state, repair):
    turn = at_review().say(message, interruption="cancel")
    assert (turn.state, turn.repair) == (state, repair)


def test_cancel_may_lead_to_a_state_whose_invariant_still_holds():
    assert at_review(cancel_state="dropped").say("stop", interruption="cancel").value == "Dropped."
    guarded = {"invariants": [{"state": "order", "requires": {"var": "ok"}}]}
    chat = Chat({**shop(), **guarded, "repair": {"cancel_state": "order"}})
    assert (chat.say("stop", interruption="cancel").status, chat.placed) == ("failed", [])


def test_starting_over_forgets_the_answers():
    turn = at_review().say("let's start over", interruption="restart")
    assert (turn.state, turn.context, turn.value) == ("basket", {}, "Let's start over. A reply.")


def test_starting_over_resets_no_check_and_no_count_of_attempts():
    chat = Chat(shared("examples/bank.json"), tools=BANK_TOOLS)
    chat.say("1111", pin="1111")
    assert chat.say("start again", interruption="restart").context["attempts"] == 1
    chat.say("4821, 20 to Bo", pin="4821", payee="Bo", amount=20)
    turn = chat.say("start again", interruption="restart")
    assert turn.state == "details"
    assert turn.context == {"verified": True, "attempts": 1, "pin": "4821"}


def test_messages_that_come_to_nothing_in_a_row_lead_to_a_person():
    chat = Chat(shop())
    assert [chat.say("eh").repair for _ in range(2)] == ["missed"] * 2
    chat.say("mugs", item="mugs")
    turns = [chat.say("eh") for _ in range(3)]
    assert [turn.repair for turn in turns] == ["missed", "missed", "handover"]
    assert turns[-1].value.startswith("A person should")


def test_a_handover_may_lead_to_a_state_that_no_transition_reaches():
    flow = {**shop(), "repair": {"handover_state": "desk", "handover_after": 1}}
    flow["states"]["desk"] = {"say": "Connecting you."}
    assert Chat(flow).say("eh").value == "Connecting you."
    assert Chat(flow).say("a human, please", interruption="person").repair == "handover"


def test_only_an_optional_field_can_be_skipped():
    chat = form(name={"type": "string"}, note={"type": "string", "optional": True})
    assert chat.say("no note", interruption="skip").context == {"note": None}
    assert chat.say("rather not", interruption="skip").value.startswith(
        "I can't go on without the name."
    )
    assert chat.say("Al", name="Al").state == "done"


@pytest.mark.parametrize(
    ("message", "taken"),
    [("that works", True), ("好的", True), ("no, not there", False), ("hm", False)],
)
def test_a_value_that_the_bot_offered_needs_a_yes(message, taken):
    chat = form("How about Luigi's?", place={"type": "string"})
    assert ("place" in chat.say(message, place="Luigi's").context) == taken
    other = form("How about Luigi's?", place={"type": "string"})
    assert other.say(message, place="Mario's").context == {}


def test_among_many_fields_a_choice_needs_a_cue_until_a_message_has_come_to_nothing():
    fields = {
        "size": {"enum": ["small", "large"]},
        "gift_wrap": {"type": "boolean"},
        "a": {},
        "b": {},
    }
    assert form(**fields).say("large, as a gift", size="large", gift_wrap=True).context["gift_wrap"]
    assert form("Which size?", **fields).say("the big one", size="large").context
    chat = form(**fields)
    assert chat.say("the big one", size="large", gift_wrap=False).context == {}
    assert chat.say("the big one", size="large").context == {"size": "large"}


def test_a_list_is_added_to_and_removed_from():
    chat = form(toppings={"type": "array", "items": {"type": "string"}}, size={})

    def toppings(message, **answer):
        return chat.say(message, **answer).context["toppings"]

    assert toppings("ham and egg", toppings=["ham", "egg"]) == ["ham", "egg"]
    assert toppings("add olives to the ham", toppings=["olives", "tuna"]) == [
        "ham",
        "egg",
        "olives",
    ]
    assert "toppings so far: ham, egg" in chat.prompt()
    assert toppings("drop the egg", remove_from_toppings=["Egg"]) == ["ham", "olives"]
    assert toppings("feta for the ham", toppings=["olives", "feta"]) == ["olives", "feta"]
    assert toppings("ok", remove_from_toppings=["feta"]) == ["olives", "feta"]


def test_each_has_an_off_switch():
    chat = at_review(corrections=False, cancel=False)
    assert chat.say("stop, make it 3", count=3, interruption="cancel").value == "2 mugs for 10?"
    assert "cancel" not in chat.offered()["interruption"]["enum"]
    chat = Chat({**shop(), "repair": False})
    assert [chat.say("al@x.org", email="al@x.org").repair for _ in range(3)] == [None] * 3
    assert (set(chat.offered()), chat.turn.context) == ({"item", "count"}, {})


def test_the_wording_can_be_replaced_and_a_value_in_it_stays_text():
    chat = at_review(wording={"corrected": "Nun: {value}.", "invalid": "{label}: nein."})
    assert chat.say("{label}s", item="{label}s").value == "Nun: {label}s. 2 {label}s for 10?"
    assert chat.say("40", count=40).value.startswith("count: nein.")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"repair": {"cancle": False}}, "did you mean 'cancel'"),
        ({"repair": {"cancel_state": "droped"}}, "did you mean 'dropped'"),
        ({"repair": {"wording": {"locked": "{lable}"}}}, "did you mean 'label'"),
        ({"timezone": "Europe/Osloo"}, "no time zone"),
    ],
)
def test_a_slip_in_the_settings_is_located(keys, words):
    [error] = inspect_definition({**shop(), **keys}).errors
    assert words in str(error)


def test_a_state_writes_only_its_write_keys():
    flow = shop()
    flow["states"]["basket"]["context_scope"] = {"write_keys": ["item", "count"]}
    assert Chat(flow).to_review().context == {"item": "mugs", "count": 2}


def test_a_thousand_facts_leave_the_prompts_bounded():
    chat = form(facts={"type": "array", "items": {"type": "string"}}, end={})
    for n in range(1000):
        chat.say(f"fact{n}", facts=[f"fact{n}"])
    assert len(chat.turn.context["facts"]) > 500
    assert len(chat.prompt()) < 5000


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize(
    ("message", "placed"),
    [
        ("no", False),
        ("forget it", False),
        ("yes, make it three", False),
        ("yes but to my office", False),
        ("yes, that one, 2 for 10, no problem", True),
    ],
)
def test_a_yes_that_the_words_belie_confirms_nothing(repair, message, placed):
    chat = Chat({**shop(), "repair": repair})
    chat.say("2 mugs", item="mugs", count=2)
    chat.say("al@x.org", email="al@x.org")
    chat.say(message, ok=True)
    assert bool(chat.placed) == placed


def test_a_number_that_the_model_adds_to_a_bare_yes_changes_nothing():
    chat = at_review()
    chat.say("yes", ok=True, count=7)
    assert chat.placed == [("mugs", 2)]


@pytest.mark.parametrize(
    ("message", "answer"), [("4821", {"payee": "4821"}), ("1111, no, 4821", {"pin": "1111"})]
)
def test_a_pin_that_the_model_misplaces_stays_hidden(message, answer):
    chat = Chat(shared("examples/bank.json"), tools=BANK_TOOLS)
    assert "4821" not in str(chat.say(message, answer).context) + chat.everything_since(1)


def test_a_repair_that_leads_behind_a_gate_is_warned_of():
    [warning] = inspect_definition({**shop(), "repair": {"handover_state": "review"}}).warnings
    assert "past the gates" in str(warning)


def test_a_yes_to_cancelling_something_is_a_yes():
    flow = shop()
    flow["states"]["review"]["say"] = "Cancel your {count} {item}?"
    chat = Chat(flow)
    chat.to_review()
    assert chat.say("yes, cancel it", ok=True, interruption="cancel").state == "thanks"


@pytest.mark.parametrize(
    ("message", "heard", "repair"),
    [
        ("could you say that again?", "skip", "repeat"),
        ("do you deliver on holidays?", None, "question"),
        ("no note", None, "skip"),
        ("to Paris", "repeat", "missed"),
    ],
)
def test_plain_words_count_where_the_model_misses_them(message, heard, repair):
    assert form(note={"optional": True}).say(message, interruption=heard).repair == repair


@pytest.mark.parametrize("wish", ["cancel", "question", "person"])
def test_a_wish_that_the_model_tacks_on_to_a_yes_is_ignored(wish):
    turn = at_review().say("lovely, do it", ok=True, item="mugs", count=2, interruption=wish)
    assert (turn.state, turn.repair) == ("thanks", None)


def test_a_no_is_no_yes_to_stopping_whatever_the_model_hears():
    chat = at_review()
    chat.say("lass es sein", interruption="cancel")
    turn = chat.say("no thanks", interruption="cancel")
    assert (turn.status, turn.value) == ("waiting", "2 mugs for 10?")


def test_one_number_in_words_is_not_given_to_every_field():
    chat = form(adults={"type": "integer"}, children={"type": "integer"}, name={})
    assert chat.say("twenty-five", adults=25, children=0).context == {"adults": 25, "children": 0}


@pytest.mark.parametrize(
    ("message", "heard", "repair"),
    [
        ("let me talk to a real person", "cancel", "handover"),
        ("blorp", "question", "missed"),
        ("I want to order something", "question", "missed"),
        ("I want to know the price", "question", "question"),
    ],
)
def test_plain_words_correct_the_wish_that_the_model_hears(message, heard, repair):
    assert Chat(shop()).say(message, interruption=heard).repair == repair


@pytest.mark.parametrize(
    ("message", "heard", "kept"),
    [
        ("off to NYC", "New York City", "NYC"),
        ("off to Vegas", "Las Vegas", "Vegas"),
        ("off to San Diego", "San Jose", None),
        ("off to somewhere", "somewhere", None),
    ],
)
def test_a_name_that_the_model_writes_out_is_kept_as_it_was_said(message, heard, kept):
    assert form(place={"type": "string"}).say(message, place=heard).context.get("place") == kept


def test_a_yes_to_a_line_that_reads_values_back_adds_nothing():
    line = "Your fee is 2 pounds. Shall I send $60 to Al, with a receipt?"
    text = {"type": "string"}
    chat = form(line, payee=text, sum=text, fee=text, receipt={"type": "boolean"})
    before = chat.say("sixty bucks to Al", payee="Al", sum="sixty bucks").context
    assert chat.say("yes", sum="$60", fee="2 pounds", receipt=False).context == before


def test_asking_about_a_field_gives_it_no_value():
    chat = form(price={"enum": ["cheap", "dear"]}, address={"type": "string"}, a={}, b={})
    turn = chat.say("Is it cheap? What's their address?", price="cheap", address="their address")
    assert turn.context == {}
    assert chat.say("Can you find a cheap one?", price="cheap").context == {"price": "cheap"}
