"""Machines pushed on a conversation from Python, and values written between turns."""

import asyncio

import pytest

from fsm_llm import Runs
from fsm_llm.types import ConversationEndedError, InputError, OracleError
from tests.bots import Chat, machine, shop, to

URL = "sqlite:///shop.db"


def address(**fields):
    ask = {"required_context_keys": ["town"], "transitions": [to("noted", needs=["town"])]}
    states = {"ask": {**ask, "say": "Where to with the {item}?"}, "noted": {"say": "To {town}."}}
    fields = {"town": {"type": "string"}, "item": {}, "count": {"type": "integer"}, **fields}
    return machine(states, fields=fields, name="address")


def at_contact(definition=None, session=None):
    chat = Chat(definition or shop(), session=session)
    chat.say("2 mugs", item="mugs", count=2)
    return chat


def restarted(chat):
    again = Chat(shop(), start=False, session=URL)
    again.turn = again.bot.resume(chat.id)
    return again


@pytest.mark.parametrize(("merge", "count"), [("update", 3), ("preserve", 2)])
def test_a_child_talks_until_it_is_popped_and_each_step_survives_a_restart(merge, count):
    chat = at_contact(session=URL)
    turn = chat.bot.push(chat.id, address(), shared=["town", "count"], returns={"via": "post"})
    assert (turn.value, turn.state, turn.stack) == ("Where to with the mugs?", "ask", ("contact",))
    chat = restarted(chat)
    assert chat.say("Oslo, 3 of them", town="Oslo", count=3).status == "done"
    with pytest.raises(ConversationEndedError, match="pop it"):
        chat.say("hello?")
    chat = restarted(chat)
    turn = chat.bot.pop(chat.id, context={"note": "n"}, merge=merge)
    assert (turn.state, turn.stack, turn.oracle_calls) == ("contact", (), 0)
    wanted = {"item": "mugs", "count": count, "via": "post", "note": "n", "town": "Oslo"}
    assert turn.context == wanted
    assert restarted(chat).say("al@x.org", email="al@x.org").state == "review"
    runs = Runs(URL)
    assert runs.replay(chat.id, strict=True).matches
    assert chat.bot.pop(runs.fork(chat.id, turn=4)).state == "contact"


def test_a_child_inherits_no_secret_that_it_would_show_and_trusts_no_word_of_the_model():
    parent = shop()
    parent["fields"]["item"]["sensitive"] = True
    chat = at_contact(parent)
    assert chat.bot.push(chat.id, address(count={"source": "host"})).context == {}
    with pytest.raises(InputError, match="'town' is sensitive in the child"):
        chat.bot.push(chat.id, {**address(town={"sensitive": True})}, shared=["town"])


def test_a_child_with_a_secret_seals_the_run():
    chat = at_contact(session=URL)
    chat.bot.push(chat.id, address(town={"sensitive": True}), inherit=False)
    chat.say("Oslo", town="Oslo")
    assert chat.bot.runs.get(chat.id).sealed
    assert "Oslo" not in str(chat.bot.runs.export(chat.id))


def test_a_push_that_fails_leaves_the_conversation_as_it_was():
    chat, child = at_contact(session=URL), address()
    del child["states"]["ask"]["say"]
    chat.reply = OracleError("down")
    with pytest.raises(OracleError):
        chat.bot.push(chat.id, child)
    assert (restarted(chat).turn.state, restarted(chat).turn.stack) == ("contact", ())


def test_a_yes_after_a_pop_confirms_nothing_until_the_question_is_asked_again():
    chat = Chat(shop())
    chat.to_review()
    chat.bot.push(chat.id, address())
    chat.bot.pop(chat.id)
    assert (chat.say("yes", ok=True).value, chat.placed) == ("2 mugs for 10?", [])
    assert chat.say("yes", ok=True).state == "thanks"


def test_the_stack_has_a_bottom_and_a_top():
    chat = at_contact()
    with pytest.raises(InputError, match="nothing to pop"):
        chat.bot.pop(chat.id)
    assert [len(chat.bot.push(chat.id, address()).stack) for _ in range(9)][-1] == 9
    with pytest.raises(InputError, match="at most 10"):
        chat.bot.push(chat.id, address())
    turn = chat.bot.end(chat.id)
    assert (turn.state, turn.stack, chat.bot.runs.get(chat.id).status) == ("contact", (), "done")
    assert chat.bot.runs.replay(chat.id).matches


def test_an_update_is_checked_and_voids_the_question_that_it_changes():
    chat = Chat(shop())
    chat.to_review()
    with pytest.raises(InputError, match="'count' must be at most 10"):
        chat.bot.update(chat.id, {"count": 11})
    assert "email" not in chat.bot.update(chat.id, {"count": "3", "email": None}).context
    assert (chat.say("yes", ok=True).value, chat.placed) == ("3 mugs for 10?", [])
    assert chat.bot.runs.replay(chat.id).matches


def test_a_restored_conversation_goes_on_from_its_state():
    chat, said = Chat(shop(), start=False), [{"role": "assistant", "content": "Your address?"}]
    chat.turn = chat.bot.restore("contact", {"item": "mugs", "count": 2}, said)
    assert (chat.bot.history(chat.id), chat.requests) == (said, [])
    assert chat.say("al@x.org", email="al@x.org").value == "2 mugs for 10?"
    with pytest.raises(InputError, match="did you mean 'contact'"):
        chat.bot.restore("contakt")


def test_a_new_value_from_outside_clears_a_yes_that_was_given():
    flow = shop()
    flow["states"]["review"]["transitions"][0]["target_state"] = "wait"
    flow["states"]["wait"] = {"say": "Ready?", "transitions": [to("order")]}
    chat = Chat(flow)
    chat.to_review()
    assert chat.say("yes", ok=True).context["ok"]
    chat.bot.push(chat.id, address(), shared=["count"])
    chat.say("Oslo, 9 of them", town="Oslo", count=9)
    assert "ok" not in chat.bot.pop(chat.id).context
    with pytest.raises(InputError, match="would be skipped"):
        chat.bot.restore("order")


def test_each_has_an_async_form():
    chat = Chat(shop())

    async def scene(bot, run):
        pushed = await bot.apush(run, shop(), shared=["item"])
        await bot.aupdate(run, {"item": "jug"})
        return pushed.stack, (await bot.apop(run)).context

    assert asyncio.run(scene(chat.bot, chat.id)) == (("basket",), {"item": "jug"})
