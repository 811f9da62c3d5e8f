"""Values that code works out from the user's words, by the clock of their message."""

from datetime import datetime, timezone

import pytest

from tests.bots import Chat, machine, to

NOW = datetime(2031, 3, 4, 23, 30, tzinfo=timezone.utc)  # a Tuesday


def asking(schema, monkeypatch, **keys):
    monkeypatch.setattr("time.time", NOW.timestamp)
    ask = {"required_context_keys": ["x"], "say": "?", "transitions": [to("done", needs=["x"])]}
    return Chat(machine({"ask": ask, "done": {"say": "{x}"}}, fields={"x": schema}, **keys))


@pytest.mark.parametrize(
    ("kind", "message", "proposed", "value"),
    [
        ("date", "next Friday, I think", "next Friday", "2031-03-07"),
        ("date", "mañana", "mañana", "2031-03-05"),
        ("date", "on 2031-05-01", "2031-05-01", "2031-05-01"),
        ("time", "say 7pm", "7pm", "19:00:00"),
        ("email", "it's al at x dot org", "al at x dot org", "al@x.org"),
        ("email", "it's al at x dot org", "al@x.org", "al@x.org"),
        ("email", "it's al at x dot org", "bo@x.org", None),
        ("date", "whenever", "tomorrow", None),
        ("date", "some day", "some day", None),
    ],
)
def test_dates_times_and_addresses(monkeypatch, kind, message, proposed, value):
    chat = asking({"type": "string", "format": kind}, monkeypatch)
    assert chat.say(message, x=proposed).context.get("x") == value


@pytest.mark.parametrize(
    ("message", "proposed", "value"),
    [("about twenty-five", "twenty-five", 25), ("Twenty-five.", 20, 25), ("me and two more", 3, 3)],
)
def test_numbers(monkeypatch, message, proposed, value):
    assert asking({"type": "integer"}, monkeypatch).say(message, x=proposed).context == {"x": value}


def test_tomorrow_is_in_the_bots_zone_and_replays_on_another_day(monkeypatch):
    chat = asking({"type": "string", "format": "date"}, monkeypatch, timezone="Asia/Tokyo")
    assert chat.say("tomorrow", x="tomorrow").value == "2031-03-06"
    monkeypatch.setattr("time.time", lambda: NOW.timestamp() + 10**7)
    assert chat.bot.runs.replay(chat.id, strict=True).matches
