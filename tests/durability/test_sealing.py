"""What the files give away, and what happens without the right key."""

import os
import re
import stat
import zlib
from contextlib import suppress
from pathlib import Path

import pytest

from fsm_llm import HandlerBuilder, HandlerTiming
from fsm_llm.types import OracleError, SecretKeyError
from tests.durability.bank import (
    DETAILS,
    FILE,
    HELLO,
    IDENTIFY,
    PIN,
    YES,
    Bank,
    counter,
    noted,
    say,
)
from tests.durability.workers import pause

KEY_FILE = Path("bank.db.key")
VARIABLE = "FSM_LLM_SECRET"


def exposed(*texts):
    """Those of the texts that the store's files hold, as they are or compressed."""
    contents = []
    for file in Path().glob("bank.db*"):
        contents.append(raw := file.read_bytes())
        for header in re.finditer(rb"(?=[\x18\x28\x38\x48\x58\x68\x78])", raw):
            with suppress(zlib.error):
                packed = raw[header.start() : header.start() + 4096]
                contents.append(zlib.decompressobj().decompress(packed))
    return [text for text in texts if any(text.encode() in each for each in contents)]


def leaks(spawn):
    """In another process: closing a file here would drop this one's SQLite locks on it."""
    return spawn(exposed, PIN, HELLO, DETAILS, "Okonkwo").result()


def test_a_run_without_secrets_is_readable_and_needs_no_key(spawn):
    counter().invoke(HELLO)
    assert leaks(spawn) == [HELLO]
    assert not KEY_FILE.exists()


def test_the_files_never_hold_a_secret_or_a_message(spawn):
    bank = Bank()
    run = bank.say(HELLO, None).conversation_id
    for text in (IDENTIFY, DETAILS, YES):
        bank.say(text, run)
        assert leaks(spawn) == []
    assert Path("bank.db-wal").stat().st_size
    bank.runs.fork(run, turn=3)
    bank.bot.store.close()
    assert leaks(spawn) == []


@pytest.mark.parametrize("effect", ["understand", "check"])
def test_nor_does_the_open_step_of_a_first_message(spawn, effect):
    spawn(say, IDENTIFY, None, during={effect: pause}).paused().kill()
    assert [run.status for run in Bank().runs.list()] == ["interrupted"]
    assert leaks(spawn) == []


@pytest.mark.parametrize("effect", ["understand", "check"])
def test_nor_does_an_error_that_quotes_the_secret(spawn, effect):
    def fail():
        raise ValueError(f"cannot use {PIN}")

    with suppress(OracleError):
        say(IDENTIFY, None, during={effect: fail})
    assert noted(effect)
    assert leaks(spawn) == []


def test_nor_does_an_initial_context_or_what_a_handler_makes_of_it(spawn):
    copy = HandlerBuilder("copy").at(HandlerTiming.START_CONVERSATION)
    bank = Bank(handlers=[copy.do(lambda context: {"memo": f"PIN {context['pin']}"})])
    assert bank.bot.start({"pin": PIN}).context["memo"] == f"PIN {PIN}"
    assert leaks(spawn) == []


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_the_key_file_and_the_database_are_private_whatever_the_umask():
    before = os.umask(0)
    try:
        bank = Bank().to_confirm()
    finally:
        os.umask(before)
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in Path().glob("bank.db*")}
    assert modes.keys() >= {FILE.name, KEY_FILE.name, "bank.db-wal"}
    assert set(modes.values()) == {0o600}
    assert bank.runs.get("c").sealed


def test_a_secret_from_the_environment_is_written_nowhere(spawn, monkeypatch):
    monkeypatch.setenv(VARIABLE, "correct horse")
    Bank().to_confirm()
    assert spawn(say, YES).result().context["pin"] == PIN
    assert spawn(exposed, "correct horse", PIN).result() == []
    assert not KEY_FILE.exists()


def test_the_secret_may_be_in_dotenv(spawn, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv(VARIABLE, "correct horse")
        Bank().to_confirm()
    Path(".env").write_text(f"{VARIABLE}='correct horse'\n")
    assert spawn(say, YES).result().state == "sent"


def test_the_key_file_can_move_into_the_environment(monkeypatch):
    Bank().to_confirm()
    monkeypatch.setenv(VARIABLE, KEY_FILE.read_text())
    KEY_FILE.unlink()
    assert say(YES).state == "sent"


WRONG_KEYS = {
    "missing": (lambda patch: KEY_FILE.unlink(), "there is no key"),
    "empty": (lambda patch: KEY_FILE.write_text(""), "empty"),
    "another file": (lambda patch: KEY_FILE.write_text("another"), r"db\.key is not the key"),
    "another secret": (lambda patch: patch.setenv(VARIABLE, "another"), "SECRET is not the key"),
}


@pytest.mark.parametrize(("spoil", "words"), WRONG_KEYS.values(), ids=WRONG_KEYS)
def test_a_wrong_or_missing_key_is_refused_before_any_call_and_loses_nothing(
    spawn, monkeypatch, spoil, words
):
    bank = Bank().to_confirm()
    spawn(say, YES, during={"reply": pause}).paused().kill()
    key, before = KEY_FILE.read_bytes(), bank.runs.export("c", reveal=True)
    calls = noted("understand"), noted("reply")
    with monkeypatch.context() as patch:
        spoil(patch)
        keyless = Bank()
        for attempt in (
            lambda: keyless.say(YES),
            lambda: keyless.bot.resume("c"),
            lambda: keyless.bot.history("c"),
            lambda: keyless.runs.show("c"),
            lambda: keyless.say(HELLO, None),
            lambda: keyless.bot.invoke(HELLO),
            lambda: keyless.bot.start(conversation_id="d"),
        ):
            with pytest.raises(SecretKeyError, match=words):
                attempt()
        assert [run.id for run in keyless.runs.list()] == ["c"]
    assert (noted("understand"), noted("reply")) == calls
    KEY_FILE.write_bytes(key)
    assert Bank().runs.export("c", reveal=True) == before
    assert (say(YES).state, len(noted("pay"))) == ("sent", 1)


def test_runs_without_secrets_go_on_when_the_key_is_gone():
    Bank().to_confirm()
    counter().start(conversation_id="open")
    KEY_FILE.unlink()
    assert counter().invoke(HELLO, conversation_id="open").value == "1"
    assert not KEY_FILE.exists()


def test_a_secret_that_turns_up_late_seals_what_came_before(spawn):
    keep = HandlerBuilder("keep").at(HandlerTiming.PRE_PROCESSING).do(lambda c: {"password": PIN})
    run = counter().invoke(f"I may say {PIN} later").conversation_id
    bot = counter(handlers=[keep])
    bot.invoke(f"my password is {PIN}", conversation_id=run)
    assert bot.runs.get(run).sealed
    assert spawn(exposed, PIN).result() == []
    assert bot.runs.replay(run).matches


def test_a_store_object_has_the_secret_in_dotenv_too(spawn):
    Path(".env").write_text("FSM_LLM_SECRET=horse\n")
    spawn(say, IDENTIFY, None, lease=5).result()
    assert not Path("bank.db.key").exists()
