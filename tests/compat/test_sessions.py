"""Session stores, and going on with a conversation from one."""

import json
from pathlib import Path

import pytest

from fsm_llm import API, FileSessionStore, SessionState, StoreError, create_handler
from fsm_llm.testing import ScriptedOracle
from tests.bots import machine, to
from tests.compat.flows import ADDRESS, Parrot, signup


def process(**settings):
    return signup(session_store=FileSessionStore("sessions"), **settings)


def test_the_file_store():
    store = FileSessionStore("a/b")
    state = SessionState(conversation_id="c", fsm_id="f", current_state="s")
    store.save("one", state)
    assert (store.load("one"), store.exists("one"), store.exists("two")) == (state, True, False)
    assert [path.name for path in Path("a/b").iterdir()] == ["one.json"]
    Path("a/b/torn.json").write_text("{")
    assert (store.load("torn"), store.list_sessions()) == (None, ["one", "torn"])
    assert [store.delete("one"), store.delete("one")] == [True, False]
    for wrong in ("../one", "", "one\n", None):
        with pytest.raises(ValueError, match="session's id"):
            store.save(wrong, state)


def test_another_process_goes_on_by_the_same_id_with_the_internal_keys():
    api, seen = process(), []
    cid, _ = api.start_conversation({"_tier": 2})
    api.converse("name=Al", cid)
    saved = api.load_session(cid)
    assert (saved.current_state, saved.context_data) == ("age", {"name": "Al"})

    later = process(handlers=[create_handler().at("pre_processing").do(seen.append)])
    assert later.get_conversation_history(cid) == api.get_conversation_history(cid)
    assert (later.converse("age=3", cid), seen[0]["_tier"]) == ("Bye", 2)


def test_restoring_keeps_the_id_unless_it_is_in_use():
    cid, _ = process().start_conversation()
    api = process()
    assert api.restore_session(cid) == (cid, api.load_session(cid))
    twin, _ = api.restore_session(cid)
    assert api.list_active_conversations() == [cid, twin]
    assert api.restore_session("absent") is None


@pytest.mark.parametrize("session", [None, "sqlite:///runs.db"])
def test_a_stack_is_saved(session):
    api = process()
    cid, _ = api.start_conversation()
    api.converse("name=Al", cid)
    api.push_fsm(cid, ADDRESS, shared_context_keys=["town"])
    later = process(session=session)
    assert later.restore_session(cid)[1].stack_depth == later.get_stack_depth(cid) == 2
    later.converse("town=Oslo", cid)
    later.pop_fsm(cid)
    assert process().get_data(cid) == {"name": "Al", "town": "Oslo"}
    assert later.converse("age=3", cid) == "Bye"


def test_an_invoked_machine_is_saved_too():
    invoke = {"machine": ADDRESS, "returns": ["town"]}
    flow = machine({"a": {"invoke": invoke, "transitions": [to("b")]}, "b": {"say": "To {town}."}})
    api, later = (API(flow, Parrot(), session_store=FileSessionStore("sessions")) for _ in "12")
    cid, _ = api.start_conversation()
    reply = api.converse("hi", cid)
    assert later.get_conversation_history(cid)[-2:] == [{"user": "hi"}, {"system": reply}]
    assert later.converse("town=Oslo", cid).endswith("To Oslo.")


def test_a_file_of_the_earlier_package_is_restored():
    api = process()
    earlier = {
        "conversation_id": "old",
        "fsm_id": "fsm_file_signup.json",
        "current_state": "age",
        "context_data": {"name": "Al"},
        "conversation_history": [{"user": "Al"}, {"system": "Age?"}],
    }
    Path("sessions/old.json").write_text(json.dumps(earlier))
    assert api.get_conversation_history("old") == earlier["conversation_history"]
    assert api.converse("age=3", "old") == "Bye"


def test_a_session_that_has_ended_or_is_another_machines_does_not_come_back():
    api = process()
    ended, other = api.start_conversation()[0], api.start_conversation()[0]
    api.end_conversation(ended)
    with pytest.raises(ValueError, match="no conversation"):
        process().converse("hi", ended)
    assert process().restore_session(ended)
    stranger = API(ADDRESS, oracle=ScriptedOracle(), session_store=FileSessionStore("sessions"))
    with pytest.raises(ValueError, match="session of 'signup'"):
        stranger.restore_session(other)


def test_a_stream_that_is_dropped_is_saved():
    api = process()
    cid, _ = api.start_conversation()
    stream = api.converse_stream("name=Al", cid)
    next(stream)
    stream.close()
    assert api.load_session(cid).current_state == "age"


def test_a_failed_save_is_raised_with_the_reply():
    api = process()
    cid, _ = api.start_conversation()
    Path("sessions").rename("elsewhere")
    with pytest.raises(StoreError, match="turn was taken") as raised:
        api.converse("name=Al", cid)
    assert raised.value.details["reply"] == "Ask for age"
    with pytest.raises(ValueError, match="no session store"):
        signup().load_session(cid)


def test_a_database_needs_no_session_store():
    cid, _ = signup(session="runs.db").start_conversation()
    assert signup(session="runs.db").converse("name=Al", cid) == "Ask for age"
