import json
import sqlite3
from contextlib import closing

import pytest

from fsm_llm import Program, Runs, literal
from fsm_llm.types import (
    ConfigurationError,
    OutcomeUnknownError,
    StoreError,
    ToolNotFoundError,
    UnknownConversationError,
)
from tests.bots import Chat, shop, var
from tests.runs.stage import (
    BANK_TOOLS,
    PIN,
    at_confirm,
    at_contact,
    at_review,
    bank,
    crashed,
    joined,
    raw,
    renamed,
    without_on_error,
)

NEW = renamed(shop(), contact="contacts", count="counted", review="reviewing")
MAPS = {"states": {"contact": "contacts", "review": "reviewing"}, "fields": {"count": "counted"}}
TOOLS = {"place": lambda item, counted: f"{counted} {item}"}


def test_a_conversation_stays_on_the_definition_that_it_began_with(store):
    new = renamed(shop(), contact="address", review="check")
    old = joined(at_contact(store).id, new, store)
    assert old.say("al@x.org", email="al@x.org").state == "review"
    assert at_review(store, new).turn.state == "check"
    assert old.say("yes", ok=True).state == "thanks"


def test_an_earlier_definition_needs_its_tools(store):
    waiting = at_review(store).id
    chat = joined(waiting, renamed(shop(), place="buy"), store, tools={"buy": lambda **_: "R"})
    with pytest.raises(ToolNotFoundError, match="earlier definition"):
        chat.say("yes", ok=True)
    chat.bot.runs.migrate(chat.bot.definition)
    assert chat.say("yes", ok=True).state == "thanks"


def test_the_report_says_who_can_move_and_a_dry_run_moves_nobody(store):
    runs, new = Runs(store), renamed(shop(), contact="contacts")
    first, stuck, current = Chat(shop(), session=store), at_contact(store), at_contact(store, new)
    at_review(store).say("no", ok=False)
    at_contact(store, renamed(shop(), test="other"))
    before = runs.list()
    report = runs.migrate(new, dry_run=True)
    assert (report.moved, report.current) == ([first.id], [current.id])
    assert report.blocked == {
        stuck.id: ["it waits in 'contact', which the new file lacks; rename it (to 'contacts'?)"]
    }
    assert runs.list() == before
    assert runs.migrate(new) == report
    assert runs.get(first.id).definition == runs.get(current.id).definition
    assert runs.get(stuck.id) in before


def test_with_a_map_it_talks_on_corrects_and_replays(store):
    runs, ids = Runs(store), [at_contact(store).id, at_review(store).id]
    assert runs.migrate(NEW, **MAPS).moved == ids[::-1]
    early, late = (joined(each, NEW, store, tools=TOOLS) for each in ids)
    assert (early.turn.state, early.turn.context) == ("contacts", {"item": "mugs", "counted": 2})
    assert early.say("al@x.org", email="al@x.org").value == "2 mugs for 10?"
    assert early.say("no, 3", counted=3).value == "3 mugs for 15?"
    assert early.say("yes", ok=True).context["receipt"] == "3 mugs"
    # The question that was asked before the move can be answered after it.
    assert late.say("yes", ok=True).context["receipt"] == "2 mugs"
    assert all(runs.replay(each, strict=True).matches for each in ids)


def changed(part, name, **changes):
    definition = shop()
    definition[part][name] |= changes
    return definition


REWORDED = renamed(shop(), THANKS="Thank them.")
HOST_S_EMAIL = changed("states", "contact", required_context_keys=[])
HOST_S_EMAIL["fields"]["email"]["source"] = "host"


@pytest.mark.parametrize(
    ("new", "maps", "reason"),
    [
        (renamed(shop(), count="counted"), {}, "value for 'count', which the new file lacks"),
        (changed("fields", "count", maximum=1), {}, "'count' does not fit"),
        (REWORDED, {"fields": {"email": "item"}}, "would both become 'item'"),
        (HOST_S_EMAIL, {}, "only the host may write 'email'"),
        (REWORDED, {"states": {"review": "dropped"}}, "ends the conversation"),
        (REWORDED, {"states": {"review": "order"}}, "calls a tool on entry"),
        (shop() | {"invariants": [{"state": "review", "requires": var("receipt")}]}, {}, "invari"),
    ],
)
def test_why_a_conversation_cannot_move(store, new, maps, reason):
    chat, runs = at_review(store), Runs(store)
    before = runs.export(chat.id)
    assert reason in " ".join(runs.migrate(new, **maps).blocked[chat.id])
    assert runs.export(chat.id) == before


def test_runs_that_are_not_simply_waiting(store):
    runs, ended = Runs(store), at_review(store)
    ended.say("no", ok=False)
    Program.from_term(literal(1), session=store).invoke(conversation_id="term")
    interrupted, held = crashed(store), crashed(store, without_on_error())
    with pytest.raises(OutcomeUnknownError):
        joined(held, without_on_error(), store)
    blocked = runs.migrate(NEW, ids=[ended.id, "term", interrupted, held], **MAPS).blocked
    for (reason,), words in zip(
        blocked.values(), ["has ended", "a term's", "resume it", "settle it"], strict=True
    ):
        assert words in reason


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_conversation_in_the_middle_of_a_turn_is_left_alone(store, dry_run):
    reports = []

    def place(item, count):
        reports.append(Runs(store).migrate(NEW, dry_run=dry_run, **MAPS))
        return "R-1"

    chat = at_review(store, tools={"place": place})
    assert chat.say("yes", ok=True).state == "thanks"
    assert reports[0].blocked == {chat.id: ["it is taking a message; migrate again"]}


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ({"states": {"contact": "contacs"}}, "no state 'contacs'; did you mean 'contacts'"),
        ({"fields": {"count": "conted"}}, "no field 'conted'; did you mean 'counted'"),
        ({"states": {"contat": "basket"}}, "a state 'contat'; did you mean 'contact'"),
        ({"fields": {"Item": None}}, "a field 'Item'; did you mean 'item'"),
        ({"states": {"contact": None}}, "no state"),
        ({"fields": {"count": 1}}, "no field"),
        ({"fields": {"count": ""}}, "no field"),
        ({"states": ["contact"]}, "a dict"),
        ({"ids": "one"}, "a list"),
    ],
)
def test_a_mistake_moves_nobody(mistake, error):
    runs = at_contact(None).bot.runs
    before = runs.list()
    with pytest.raises(ConfigurationError, match=error):
        runs.migrate(NEW, **MAPS | mistake)
    with pytest.raises(UnknownConversationError):
        runs.migrate(NEW, ids=[before[0].id, "nobody"], **MAPS)
    assert runs.list() == before


def test_a_write_that_fails_part_of_the_way_moves_nobody(disk):
    runs, oldest, _ = Runs(disk), at_contact(disk), at_contact(disk)
    before = runs.list()
    with closing(sqlite3.connect(disk.path)) as db:
        db.execute(
            f"CREATE TRIGGER fault BEFORE UPDATE ON runs WHEN old.id = '{oldest.id}' "
            "BEGIN SELECT RAISE(ABORT, 'disk is full'); END"
        )
    with pytest.raises(StoreError):
        runs.migrate(NEW, **MAPS)
    assert runs.list() == before


def test_a_renamed_bot_is_found_by_its_earlier_name(store):
    runs, chat, new = Runs(store), at_contact(store), renamed(shop(), test="store")
    assert runs.migrate(new).moved == []
    assert runs.migrate(new, name="test").moved == [chat.id]
    assert joined(chat.id, new, store).say("al@x.org", email="al@x.org").state == "review"


def test_a_renamed_secret_stays_masked_and_sealed(store):
    chat, runs, new = at_confirm(store), Runs(store), renamed(bank(), pin="code")
    tools = BANK_TOOLS | {"check_pin": lambda code: code == PIN}
    new["fields"]["code"]["sensitive"] = False
    assert "is sensitive" in runs.migrate(new, fields={"pin": "code"}).blocked[chat.id][0]
    new["fields"]["code"]["sensitive"] = True
    assert runs.migrate(new, fields={"pin": "code"}).moved == [chat.id]
    chat = joined(chat.id, new, store, tools=tools)
    assert chat.say(f"yes, I said {PIN}", confirmed=True).state == "sent"
    assert f"said {PIN}" not in chat.everything_since(0)
    assert f'"{PIN}"' not in json.dumps(runs.export(chat.id))
    assert runs.get(chat.id).sealed == store.seals
    assert runs.replay(chat.id, strict=True).matches


def test_a_field_that_becomes_sensitive_is_masked_and_sealed_from_then_on(disk):
    chat, runs = at_review(disk), Runs(disk)
    new = changed("fields", "email", sensitive=True)
    runs.migrate(new)
    chat = joined(chat.id, new, disk)
    chat.say("yes, zebra", ok=True)
    assert "al@x.org" not in chat.prompt() + json.dumps(runs.export(chat.id))
    assert runs.get(chat.id).sealed
    assert b"zebra" not in raw(disk)
    assert runs.replay(runs.fork(chat.id), strict=True).matches


def test_a_dropped_secret_stays_masked():
    old, new = shop(), shop()
    old["fields"]["item"]["sensitive"] = True
    chat = Chat(old)
    chat.say("X7-4821", item="X7-4821")
    assert chat.bot.runs.migrate(new, fields={"item": None}).moved
    chat = joined(chat.id, new, chat.bot.store)
    chat.say("2 of X7-4821", count=2)
    assert "X7-4821" not in chat.everything_since(0)


def test_a_field_that_becomes_sensitive_seals_the_earlier_turns_too(disk):
    chat, new = at_contact(disk), shop()
    with closing(sqlite3.connect(disk.path)) as db:
        bodies = [body for [body] in db.execute("SELECT body FROM turns")]
    assert all(body in raw(disk) for body in bodies)
    new["fields"]["item"]["sensitive"] = True
    assert chat.bot.runs.migrate(new).moved
    assert not any(each in raw(disk) for each in [b"2 mugs", *bodies])
    assert chat.bot.runs.replay(chat.id).matches
