"""Readers that drop a stream, and callers that cancel."""

import asyncio
import threading

import pytest

from tests.durability.bank import YES, Bank, noted, say
from tests.durability.workers import PATIENCE, in_thread, pause

ARGUMENTS = {"conversation_id": "c", "message_id": "m3"}  # as `say` sends YES
REPLY = "It is on its way."


class Gate:
    """Holds an effect until the test opens it."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self):
        self.reached.set()
        assert self.opened.wait(PATIENCE)

    async def is_reached(self):
        assert await asyncio.to_thread(self.reached.wait, PATIENCE)


def assert_paid_once(bank, spawn):
    """Another process gets the run, and the whole reply."""
    assert spawn(say, YES).result().value == REPLY
    assert bank.bot.history("c")[-1]["content"] == REPLY
    assert (len(noted("pay")), bank.heard().count(YES)) == (1, 1)


@pytest.mark.parametrize("leave", [lambda stream: None, lambda stream: stream.close()])
def test_a_dropped_stream_finishes_its_step(spawn, leave):
    bank = Bank().to_confirm()
    stream = bank.bot.stream(YES, **ARGUMENTS)
    assert next(stream) == "It"
    leave(stream)
    del stream
    assert_paid_once(bank, spawn)
    assert len(noted("reply")) == 1


def test_a_stream_that_is_never_read_takes_no_turn_and_no_lease(spawn):
    bank = Bank().to_confirm()
    stream = bank.bot.stream(YES, **ARGUMENTS)
    assert (bank.runs.get("c").status, noted("pay")) == ("waiting", [])
    assert_paid_once(bank, spawn)
    assert "".join(stream) == REPLY


def test_a_dropped_async_stream_finishes_its_step(spawn):
    bank = Bank().to_confirm()

    async def scene():
        async for _ in bank.bot.astream(YES, **ARGUMENTS):
            break
        await bank.bot.aresume("c")

    in_thread(asyncio.run, scene())()
    assert_paid_once(bank, spawn)
    assert len(noted("reply")) == 1


def test_a_stream_that_takes_up_a_dead_step_begins_with_a_reset(spawn):
    bank = Bank().to_confirm()
    spawn(say, YES, during={"reply": pause}).paused().kill()
    chunks = list(bank.bot.stream(YES, **ARGUMENTS))
    assert (chunks[0].reset, "".join(chunks)) == (True, REPLY)


def cancel_in(effect, bank, then=None):
    """Cancel YES during an effect. Without `then`, the loop closes at once."""
    gate = bank.during[effect] = Gate()

    async def scene():
        turn = asyncio.create_task(bank.bot.ainvoke(YES, **ARGUMENTS))
        await gate.is_reached()
        turn.cancel()
        with pytest.raises(asyncio.CancelledError):
            await turn
        if then:
            gate.opened.set()
            return await then("c")
        return None

    try:
        return in_thread(asyncio.run, scene())()
    finally:
        gate.opened.set()


def test_cancelling_before_any_action_drops_the_turn(spawn):
    bank = Bank().to_confirm()
    assert cancel_in("understand", bank, bank.bot.aresume).state == "confirm"
    assert (noted("pay"), bank.heard().count(YES)) == ([], 0)
    assert_paid_once(bank, spawn)


@pytest.mark.parametrize("effect", ["pay", "reply"])
def test_cancelling_once_a_tool_has_begun_lets_the_turn_finish(spawn, effect):
    bank = Bank().to_confirm()
    assert cancel_in(effect, bank, bank.bot.aresume).state == "sent"
    assert_paid_once(bank, spawn)
    assert len(noted("reply")) == 1


@pytest.mark.parametrize(("effect", "state"), [("pay", "failed"), ("reply", "sent")])
def test_a_loop_that_closes_under_a_step_frees_the_run_as_a_crash_would(spawn, effect, state):
    bank = Bank().to_confirm()
    cancel_in(effect, bank)
    assert bank.runs.get("c").status == "interrupted"
    assert (spawn(say, YES).result().state, len(noted("pay"))) == (state, 1)


def test_cancelling_a_message_that_waits_for_another_process_gives_up_its_place(spawn):
    bank = Bank().to_confirm()
    holder = spawn(say, YES, during={"pay": pause}).paused()

    async def scene():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(bank.bot.ainvoke("Wait", conversation_id="c"), 0.1)

    in_thread(asyncio.run, scene())()
    holder.go().result()
    assert_paid_once(bank, spawn)
    assert bank.heard()[-1] == YES
