import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fsm_llm import Program, abs_, call, emit, fmap, leaf, let_, literal
from fsm_llm.testing import FunctionOracle, ScriptedOracle
from fsm_llm.types import OracleError
from tests.bots import Chat, machine, shop, to, var

PATIENCE = 20  # seconds; only a deadlock waits this long
EACH = fmap(abs_("x", leaf("{x}")), "xs")


def echo(request):
    return request.messages[-1]["content"]


async def read(stream):
    return [chunk async for chunk in stream], stream.result


def streamed(program, **arguments):
    stream = program.stream(**arguments)
    return list(stream), stream.result


def astreamed(program, **arguments):
    return asyncio.run(read(program.astream(**arguments)))


DRIVERS = {
    "invoke": lambda program, **arguments: program.invoke(**arguments),
    "ainvoke": lambda program, **arguments: asyncio.run(program.ainvoke(**arguments)),
    "stream": lambda program, **arguments: streamed(program, **arguments)[1],
    "astream": lambda program, **arguments: astreamed(program, **arguments)[1],
}
every_driver = pytest.mark.parametrize("drive", DRIVERS.values(), ids=DRIVERS)
both_streams = pytest.mark.parametrize("stream", [streamed, astreamed])


@every_driver
def test_blocking_and_async_functions_work_under_every_driver(drive):
    async def shout(text):
        await asyncio.sleep(0)
        return text.upper()

    async def model(request):
        return echo(request)

    term = call("shout", call(str.strip, leaf("hi {x}")))
    program = Program.from_term(term, oracle=FunctionOracle(model), tools=[shout])
    result = drive(program, inputs={"x": "you"})
    assert (result.value, result.oracle_calls, result.usage.requests) == ("HI YOU", 1, 1)


@every_driver
def test_branches_run_together_under_the_limit_and_keep_their_order(drive):
    together, lock, counts = threading.Barrier(8, timeout=PATIENCE), threading.Lock(), [0]

    def model(request):
        with lock:
            counts.append(counts[-1] + 1)
        together.wait()
        with lock:
            counts.append(counts[-1] - 1)
        return echo(request)

    term = fmap(abs_("xs", EACH), "rows")
    rows = [[f"{i}.{j}" for j in range(4)] for i in range(10)]
    result = drive(
        Program(term, oracle=FunctionOracle(model), concurrency=8), inputs={"rows": rows}
    )
    assert (result.value, result.oracle_calls, max(counts)) == (rows, 40, 8)


@every_driver
def test_a_failed_branch_stops_those_not_begun(drive):
    oracle = ScriptedOracle("a", OracleError("down"))
    with pytest.raises(OracleError, match="down"):
        drive(Program(EACH, oracle=oracle, concurrency=1), inputs={"xs": list(range(50))})
    assert len(oracle.requests) == 2


@pytest.mark.parametrize("drive", [DRIVERS["invoke"], DRIVERS["stream"]])
def test_tools_run_in_the_callers_thread(drive):
    program = Program(
        let_("x", call(threading.get_ident), leaf("{x}")), oracle=FunctionOracle(echo)
    )
    assert drive(program).value == str(threading.get_ident())


def test_a_blocking_turn_starts_no_thread(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda self: pytest.fail("a thread started"))
    chat = Chat(shop())
    chat.to_review()
    assert chat.say("yes", ok=True).state == "thanks"


def test_the_blocking_driver_works_inside_a_running_loop():
    async def inner():
        return "deep"

    async def outer():
        return Program(call(inner), oracle=ScriptedOracle()).invoke().value

    async def notebook():
        return Program(call(outer), oracle=ScriptedOracle()).invoke().value

    assert asyncio.run(notebook()) == "deep"


@both_streams
def test_a_reply_streams_and_a_fixed_line_is_one_chunk(stream):
    chat = Chat(shop())
    chat.reply, chat.understood = "How many mugs?", {"item": "mugs"}
    chunks, turn = stream(chat.bot, message="mugs", conversation_id=chat.id)
    assert (chunks, turn.context) == (["How", " many", " mugs?"], {"item": "mugs"})
    chat.understood = {"count": 1, "email": "al@x.org"}
    assert stream(chat.bot, message="1 al@x.org", conversation_id=chat.id)[0] == ["1 mugs for 5?"]


@both_streams
def test_a_term_streams_its_last_leaf_and_what_it_emits(stream):
    term = let_("a", leaf("one two"), let_("_", emit(literal("...")), leaf("{a} three")))
    assert stream(Program(term, oracle=FunctionOracle(echo)))[0] == ["...", "one", " two", " three"]


class Halting:
    """Streams half an answer, waits to be let go, then starts again or fails."""

    def __init__(self, error=None):
        self.go, self.error = threading.Event(), error

    def ask(self, request, watcher):
        if request.schema:
            return {}
        watcher.sending()
        watcher.text("Half")
        assert self.go.wait(PATIENCE)
        if self.error:
            raise self.error
        watcher.sending()
        watcher.text("Whole")
        return "Whole"

    async def aask(self, request, watcher):
        return await asyncio.to_thread(self.ask, request, watcher)


@both_streams
def test_a_restart_resets_the_stream(stream):
    (oracle := Halting()).go.set()
    chunks, result = stream(Program(leaf("Go"), oracle=oracle))
    assert [(chunk, chunk.reset) for chunk in chunks] == [
        ("Half", False),
        ("", True),
        ("Whole", False),
    ]
    assert (result.oracle_calls, result.usage.requests) == (1, 2)


@both_streams
def test_a_failure_reaches_the_reader(stream):
    (oracle := Halting(OracleError("down"))).go.set()
    with pytest.raises(OracleError, match="down"):
        stream(Program(leaf("Go"), oracle=oracle))


def test_an_abandoned_stream_finishes_its_step():
    bot = Program.from_fsm(shop(), oracle=(oracle := Halting()), tools={"place": dict})
    stream = bot.stream_start(conversation_id="c")
    assert next(stream) == "Half"  # it arrives while the call is still under way
    oracle.go.set()
    bot.invoke(message="next", conversation_id="c")
    assert [each["content"] for each in bot.history("c")] == ["Whole", "next", "Whole"]


def counter(tool=lambda: None):
    states = {
        "wait": {"say": "{n}", "transitions": [to("work", set={"n": {"+": [var("n"), 1]}})]},
        "work": {"invoke": {"tool": "work"}, "transitions": [to("wait")]},
    }
    return Chat(
        machine(states, fields={"n": {"source": "host", "default": 0}}), tools={"work": tool}
    )


def test_messages_from_threads_and_tasks_are_all_taken_in_turn():
    async def pause():
        await asyncio.sleep(0.001)

    chat = counter(pause)

    async def tasks():
        return await asyncio.gather(
            *[chat.bot.ainvoke("x", conversation_id=chat.id) for _ in range(20)]
        )

    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(chat.bot.invoke, "x", conversation_id=chat.id) for _ in range(20)]
        from_tasks = [int(turn.value) for turn in asyncio.run(tasks())]
    assert from_tasks == sorted(from_tasks)
    assert sorted(from_tasks + [int(f.result().value) for f in futures]) == list(range(1, 41))


def test_cancelling_drops_a_waiting_turn_but_not_one_whose_tool_has_begun():
    async def scene():
        begun, go = asyncio.Event(), asyncio.Event()

        async def slow():
            begun.set()
            await go.wait()

        chat = counter(slow)
        turns = [
            asyncio.create_task(chat.bot.ainvoke("x", conversation_id=chat.id)) for _ in range(2)
        ]
        await begun.wait()
        for turn in turns:
            turn.cancel()
        await asyncio.wait(turns)
        go.set()
        return await asyncio.wait_for(chat.bot.ainvoke("x", conversation_id=chat.id), PATIENCE)

    assert asyncio.run(scene()).value == "2"
