"""Conversations to look back on, and ways to change the definition under them."""

import json
from pathlib import Path

import pytest

from tests.bots import Chat, shared, shop

PIN = "4821"


class Crash(BaseException):
    """Raised in a tool, it leaves the journal as the death of the process would."""


def crash(*args, **keywords):
    raise Crash


def renamed(definition, **names):
    text = json.dumps(definition)
    for old, new in names.items():
        text = text.replace(f'"{old}"', f'"{new}"').replace(f"{{{old}}}", f"{{{new}}}")
    return json.loads(text)


def joined(run_id, definition, store, **settings):
    """The conversation as a new process has it."""
    chat = Chat(definition, start=False, session=store, **settings)
    chat.turn = chat.bot.resume(run_id)
    return chat


def at_contact(store, definition=None, **settings):
    chat = Chat(definition or shop(), session=store, **settings)
    chat.say("2 mugs", item="mugs", count=2)
    return chat


def at_review(store, definition=None, **settings):
    chat = at_contact(store, definition, **settings)
    chat.say("al@x.org", email="al@x.org")
    return chat


def crashed(store, definition=None):
    """The id of a conversation whose process died while it placed the order."""
    chat = at_review(store, definition, tools={"place": crash})
    with pytest.raises(Crash):
        chat.say("yes", ok=True)
    return chat.id


def without_on_error():
    definition = shop()
    del definition["states"]["order"]["invoke"]["on_error"], definition["states"]["failed"]
    return definition


def bank():
    return json.loads(shared("examples/bank.json").read_text())


BANK_TOOLS = {"check_pin": lambda pin: pin == PIN, "send_money": lambda payee, amount: "R-1"}


def at_confirm(store):
    """The bank flow, after a wrong PIN and a correction."""
    chat = Chat(bank(), session=store, tools=BANK_TOOLS)
    chat.say("try 7395", pin="7395")
    chat.say("it is 48 21", pin=PIN)
    chat.say("200 to Dana", payee="Dana", amount=200)
    chat.say("make it 50", amount=50)
    return chat


def raw(store):
    """The bytes of the database and of its log."""
    return b"".join(Path(f"{store.path}{end}").read_bytes() for end in ("", "-wal"))
