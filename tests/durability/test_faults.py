"""A disk that is full, and a file that is locked, damaged or not ours."""

import asyncio
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from fsm_llm.types import StoreError
from tests.durability.bank import DETAILS, FILE, IDENTIFY, YES, Bank, noted, say
from tests.durability.workers import locked

resource = pytest.importorskip("resource")
PAGE = 4096


def limit_files(size=None):
    """No file of this process may be written beyond `size`. The ledger stays under a page."""
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (most if size is None else size, most))


def sql(statement):
    with closing(sqlite3.connect(FILE, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def turns(bank):
    return bank.runs.show("c", reveal=True)["turns"]


def assert_sound(bank, before):
    assert turns(bank)[: len(before)] == before
    assert bank.heard().count(YES) == 1
    assert bank.runs.replay("c", strict=True).matches
    assert sql("PRAGMA integrity_check") == [("ok",)]


def fill_up(effect, keyed, retries):
    bank = Bank(keyed=keyed, lease=1, during={effect: lambda: limit_files(PAGE)})
    if effect == "start":
        limit_files(PAGE)
    for _ in range(2):
        with pytest.raises(StoreError, match=r"bank\.db: the disk.*full.*intact"):
            bank.say(YES)
    bank.during.clear()
    limit_files()
    if retries:
        bank.say(YES)


@pytest.mark.parametrize("retries", [True, False], ids=["same process", "next process"])
@pytest.mark.parametrize("keyed", [True, False], ids=["keyed", "plain"])
@pytest.mark.parametrize("effect", ["start", "understand", "pay", "reply"])
def test_a_full_disk_is_a_clear_error_and_the_retry_pays_once(spawn, effect, keyed, retries):
    bank = Bank(keyed=keyed).to_confirm()
    before = turns(bank)
    worker = spawn(fill_up, effect, keyed, retries)
    worker.result()
    worker.kill()
    state = bank.say(YES).state
    assert len(set(noted("pay")) if keyed else noted("pay")) == 1
    if state != "sent":  # the receipt could not be written down
        assert (effect, keyed, retries) == ("pay", False, False)
        assert (state, bank.runs.get("c").unknown) == ("failed", 1)
    assert_sound(bank, before)


def fill_up_at_every_write():
    """Give a turn a little more room each time, until it has enough."""
    bank = Bank()
    for room in range(0, 200 * PAGE, PAGE * 3 // 4):
        Path("ledger").unlink(missing_ok=True)
        bank.bot.store.close()  # the log starts empty again
        bank.to_confirm(run := f"c{room}")
        limit_files(Path("bank.db-wal").stat().st_size + room)
        try:
            bank.say(YES, run)
        except StoreError:
            limit_files()
        else:
            return room
        turn = bank.say(YES, run)
        assert turn.state == "sent" or bank.runs.get(run).unknown == 1
        assert (turn.turn, len(noted("pay"))) == (4, 1)
        assert bank.runs.replay(run, strict=True).matches
    raise AssertionError("no room was enough")


def test_a_disk_that_fills_up_at_any_write_of_a_turn(spawn):
    assert spawn(fill_up_at_every_write).result() > 0
    assert sql("PRAGMA integrity_check") == [("ok",)]


def create_without_room(size):
    limit_files(size)
    with pytest.raises(StoreError, match=r"bank\.db: the disk"):
        Bank()


@pytest.mark.parametrize("size", [0, PAGE])
def test_a_store_that_could_not_be_made_for_lack_of_room_is_made_later(spawn, size):
    spawn(create_without_room, size).result()
    assert Bank().to_confirm().say(YES).state == "sent"


@pytest.mark.parametrize("is_async", [False, True], ids=["invoke", "ainvoke"])
@pytest.mark.parametrize("effect", ["start", "understand", "pay", "reply"])
def test_a_locked_file_is_a_clear_error_and_the_retry_pays_once(effect, is_async):
    bank = Bank(keyed=True, timeout=0.02).to_confirm()
    before, arguments = turns(bank), {"conversation_id": "c", "message_id": "m3"}
    send = (lambda *a, **k: asyncio.run(bank.bot.ainvoke(*a, **k))) if is_async else bank.bot.invoke
    with ExitStack() as locks:
        bank.during[effect] = lambda: locks.enter_context(locked(FILE))
        bank.during.get("start", tuple)()
        with pytest.raises(StoreError, match=r"bank\.db: .*locked for 0\.02 s.*intact"):
            send(YES, **arguments)
        assert turns(bank) == before  # reading still works
    assert (say(YES, keyed=True).state, len(set(noted("pay")))) == ("sent", 1)
    assert_sound(bank, before)


def closed_store():
    bank = Bank().to_confirm()
    bank.bot.store.close()
    return FILE.read_bytes()


def newer():
    closed_store()
    sql(f"PRAGMA user_version = {sql('PRAGMA user_version')[0][0] + 1}")


NOT_OURS = {
    "newer": (newer, "newer than this release.*upgrade"),
    "foreign": (lambda: sql("CREATE TABLE recipes (name)"), "another program's"),
    "text": (lambda: FILE.write_text("Not a database.\n" * 100), "no SQLite database"),
    "header": (lambda: FILE.write_bytes(bytes(16) + closed_store()[16:]), "damaged"),
    "cut short": (lambda: FILE.write_bytes(closed_store()[: PAGE + 100]), "damaged"),
}


@pytest.mark.parametrize(("make", "words"), NOT_OURS.values(), ids=NOT_OURS)
def test_a_file_that_cannot_serve_is_refused_and_left_as_it_is(make, words):
    make()
    before = FILE.read_bytes()
    with pytest.raises(StoreError, match=rf"bank\.db: .*{words}"):
        say(YES)
    assert (FILE.read_bytes(), noted("pay")) == (before, [])


def test_a_folder_in_the_place_of_the_file_is_refused():
    FILE.mkdir()
    with pytest.raises(StoreError, match="must be a file"):
        Bank()


@pytest.mark.parametrize("filler", [b"\x00", b"\xff"], ids=["zeros", "ones"])
def test_whichever_page_is_wiped_the_error_is_the_stores_and_a_backup_serves(filler):
    backup, refused = closed_store(), 0
    size = sql("PRAGMA page_size")[0][0]
    for at in range(size, len(backup), size):
        FILE.write_bytes(backup[:at] + filler * size + backup[at + size :])
        with ExitStack() as stack:
            try:
                stack.callback((bank := Bank()).bot.store.close)
                assert (bank.heard()[-1], bank.say(YES).state) == (DETAILS, "sent")
            except StoreError as error:
                refused += "damaged" in str(error)
    assert refused
    FILE.write_bytes(backup)
    assert say(YES).state == "sent"


def test_a_copy_by_vacuum_into_with_the_key_file_is_a_whole_store(monkeypatch):
    Bank().to_confirm()
    Path("elsewhere").mkdir()
    sql("VACUUM INTO 'elsewhere/bank.db'")
    shutil.copy("bank.db.key", "elsewhere")
    monkeypatch.chdir("elsewhere")
    assert (say(IDENTIFY).state, say(YES).state) == ("details", "sent")


def test_a_program_stops_when_a_newer_release_migrates_its_file():
    bank = Bank().to_confirm()
    sql("ALTER TABLE queue RENAME TO later_queue")
    sql("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="format 99, which is newer"):
        bank.say(YES)
    assert noted("pay") == []


def test_a_message_sent_again_to_a_restored_backup_has_the_same_key():
    bank = Bank(keyed=True).to_confirm()
    sql("VACUUM INTO 'backup.db'")
    bank.say(YES)
    bank.bot.store.close()
    shutil.copy("backup.db", FILE)
    say(YES, keyed=True)
    first, second = noted("pay")
    assert first == second


def test_no_tool_starts_once_the_files_have_been_deleted():
    bank = Bank().to_confirm()
    for file in Path().glob("bank.db*"):
        file.unlink()
    with pytest.raises(StoreError, match="deleted while it was open"):
        bank.say(YES)
    assert noted("pay") == []
