import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from fsm_llm import Runs
from fsm_llm.types import ConfigurationError, UnknownConversationError
from tests.bots import Chat, shop
from tests.runs.stage import at_contact, at_review, crashed, joined, raw, renamed


def ended(store, definition=None):
    chat = at_review(store, definition)
    chat.say("no", ok=False)
    return chat.id


def test_a_deleted_run_is_gone_and_its_id_is_free(store):
    runs, gone, kept = Runs(store), crashed(store), at_contact(store)
    runs.delete(gone)
    for ask in (runs.get, runs.show, runs.delete, runs.fork, kept.bot.history):
        with pytest.raises(UnknownConversationError):
            ask(gone)
    assert kept.bot.start(conversation_id=gone).turn == 1
    assert runs.replay(kept.id).matches


@pytest.mark.parametrize("how", ["delete", "prune"])
def test_no_trace_is_left_in_the_files(disk, how):
    runs, kept = Runs(disk), at_contact(disk)
    chat = Chat(renamed(shop(), test="zebra-bot"), start=False, session=disk)
    chat.turn = chat.bot.start(conversation_id="zebra-id")
    for number in range(30):
        chat.bot.invoke(f"zebra {number}", conversation_id=chat.id, message_id=f"zebra-{number}")
        kept.say("hm")
    chat.bot.end(chat.id)
    with closing(sqlite3.connect(disk.path)) as db:  # bodies are compressed, so look for those
        blobs = "SELECT body FROM turns UNION SELECT document FROM definitions"
        before = {blob for (blob,) in db.execute(blobs)}
        assert b"zebra" in raw(disk)
        runs.delete(chat.id) if how == "delete" else runs.prune(timedelta(0))
        removed = before - {blob for (blob,) in db.execute(blobs)}
        left = raw(disk)
        assert len(removed) > 30
        assert not [trace for trace in (b"zebra", *removed) if trace in left]
    assert runs.replay(kept.id, strict=True).matches


def test_prune_takes_only_what_has_ended_and_has_nothing_to_settle(store):
    runs = Runs(store)
    old, other = ended(store), ended(store, renamed(shop(), test="other"))
    live = [at_contact(store).id, crashed(store), runs.fork(old, turn=2)]
    live.append(joined(crashed(store), shop(), store).id)
    before = [runs.export(each) for each in live]
    assert runs.prune(timedelta(days=1)) == runs.prune(timedelta.max) == []
    assert runs.prune(timedelta(0), dry_run=True) == [other, old]
    assert runs.prune(timedelta(0), name="test") == [old]
    assert runs.prune(timedelta(0)) == [other]
    assert [runs.export(each) for each in live] == before


@pytest.mark.parametrize("age", [30, "30d", timedelta(days=-1)])
def test_an_age_is_a_timedelta(age):
    with pytest.raises(ConfigurationError, match="timedelta"):
        Runs("memory").prune(age)
