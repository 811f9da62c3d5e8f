"""One conversation between the user and a bot, from the greeting to the exit code."""

from __future__ import annotations

import logging
import time

from fsm_llm.cli.keyboard import Keyboard
from fsm_llm.cli.transcript import Transcript
from fsm_llm.host import Stream
from fsm_llm.program import Program, Result
from fsm_llm.types import FSMError, Record

_log = logging.getLogger("fsm_llm")


def converse(bot: Program, context: Record | None, transcript: Transcript) -> int:
    screen = transcript.screen
    keyboard = Keyboard(screen)
    if keyboard.is_interactive:
        screen.note("Type exit to leave.")
    try:
        turn = _show(bot.stream_start(context), transcript)
    except FSMError as error:
        transcript.failure(error)
        return 1
    conversation = str(turn.conversation_id)
    while turn.status == "waiting":
        message = None if screen.out.has_lost_reader else keyboard.read(turn.wants_secret)
        if message is None:
            bot.end(conversation)
            return 0
        if not keyboard.echoes:
            transcript.message("[hidden]" if turn.wants_secret else message)
        try:
            turn = _show(bot.stream(message, conversation_id=conversation), transcript)
        except FSMError as error:
            transcript.failure(error)
            if not keyboard.is_interactive:
                # The lines that follow would answer questions that were never asked.
                bot.end(conversation)
                return 1
            screen.note("The message was not taken. Try again, or type exit.")
    return 1 if turn.status == "failed" else 0


def _show(stream: Stream[Result], transcript: Transcript) -> Result:
    started = time.perf_counter()
    transcript.reply(stream)
    seconds = time.perf_counter() - started
    result = stream.result
    transcript.turn(result, seconds)
    if result.error:
        transcript.screen.error(result.error)
    calls, usage = result.oracle_calls, result.usage
    _log.info(
        "%.2f s, %d model call%s, %d tokens in, %d out",
        *(seconds, calls, "s" * (calls != 1), usage.tokens_in, usage.tokens_out),
    )
    return result
