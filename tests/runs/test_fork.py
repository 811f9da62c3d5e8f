import pytest

from fsm_llm import Program, Runs, literal
from fsm_llm.types import InputError
from tests.bots import shop, var
from tests.runs.stage import (
    BANK_TOOLS,
    at_confirm,
    at_contact,
    at_review,
    bank,
    crashed,
    joined,
    renamed,
)


def test_a_fork_from_any_turn_stands_where_its_source_stood(store):
    chat, runs = at_confirm(store), Runs(store)
    chat.say("yes", confirmed=True)
    before = runs.export(chat.id, reveal=True)
    for was in before["turns"]:
        fork = joined(runs.fork(chat.id, turn=was["turn"]), bank(), store, tools=BANK_TOOLS)
        now = fork.turn
        assert (now.value, now.state, now.status) == (was["reply"], was["state"], was["status"])
        assert now.context.items() <= was["context"].items()
        assert runs.get(fork.id).sealed == store.seals
        assert runs.replay(fork.id, strict=True).matches
    assert runs.export(chat.id, reveal=True) == before


def test_a_fork_goes_its_own_way_and_outlives_its_source(store):
    chat, runs = at_review(store), Runs(store)
    chat.say("no", ok=False)
    fork = joined(runs.fork(chat.id, turn=3, to="again"), shop(), store)
    runs.delete(chat.id)
    assert (fork.say("yes", ok=True).state, fork.placed) == ("thanks", [("mugs", 2)])
    assert [m["content"] for m in fork.bot.history("again")][-2:] == ["yes", "A reply."]
    assert runs.replay(runs.fork("again"), strict=True).matches


def test_a_fork_has_its_own_idempotency_keys_and_conversation_id(store):
    seen, definition = [], shop()
    definition["states"]["order"]["invoke"]["args"] = {"run": var("_conversation_id")}
    tools = {"place": lambda run, idempotency_key: seen.append((run, idempotency_key)) or "R-1"}
    source = at_review(store, definition, tools=tools).id
    ids = [source, Runs(store).fork(source), Runs(store).fork(source)]
    for each in ids:
        chat = joined(each, definition, store, tools=tools)
        chat.say("3 of them", count=3)  # a correction goes back to what the host had written
        chat.say("yes", ok=True)
        assert Runs(store).replay(each, strict=True).matches
    assert [run for run, _ in seen] == ids
    assert len({key for _, key in seen}) == 3


def test_an_open_step_and_an_unknown_outcome_stay_with_the_source(store):
    source, runs = crashed(store), Runs(store)
    assert runs.get(runs.fork(source)).status == "waiting"
    joined(source, shop(), store)
    assert (runs.get(source).unknown, runs.get(runs.fork(source)).unknown) == (1, 0)


def test_a_fork_from_before_a_migration_is_on_the_earlier_definition(store):
    chat, runs = at_contact(store), Runs(store)
    old, new = runs.get(chat.id), renamed(shop(), contact="address", test="store")
    runs.migrate(new, states={"contact": "address"}, name="test")
    fork = runs.get(runs.fork(chat.id, turn=2))
    assert (fork.name, fork.state, fork.definition) == ("test", "contact", old.definition)
    assert runs.get(runs.fork(chat.id)).state == "address"


def test_what_cannot_be_forked(store):
    chat, runs = at_contact(store), Runs(store)
    Program.from_term(literal(1), session=store).invoke(conversation_id="term")
    for turn in (0, 3, -1, "1", True):
        with pytest.raises(InputError, match="has turns 1 to 2"):
            runs.fork(chat.id, turn=turn)
    for taken in (chat.id, "term"):
        with pytest.raises(InputError, match="already"):
            runs.fork(chat.id, to=taken)
    with pytest.raises(InputError, match="a term's"):
        runs.fork("term")
    assert [run.status for run in runs.list()] == ["done", "waiting"]
