"""Runs that spawn and write to each other, and the worker that carries them on."""

import threading

import pytest

from fsm_llm import Budget, Program, Runs, Worker, leaf, tool
from fsm_llm.testing import FunctionOracle, SimulatedClock
from fsm_llm.types import ConversationEndedError, InputError
from tests.bots import machine, to, var
from tests.charts.helpers import chart

FINAL = {"type": "final"}


@pytest.fixture(params=["memory", "sqlite:///runs.db"])
def session(request):
    return request.param


def named(name, states, **top):
    return {**machine(states, **top), "name": name}


NOTE = {"call": "note", "args": {"n": var("_event.data.n")}}
CLERK = named(
    "clerk",
    {
        "idle": {"on": {"JOB": {"do": [NOTE, {"send": "DID", "to": "parent"}]}, "QUIT": "end"}},
        "end": {"output": {"by": var("who")}},
    },
)


def office(note, actor=None, **settings):
    hire = {"spawn": "clerk", "name": "al", "args": {"who": "Al"}}
    job = {"send": "JOB", "to": "al", "data": {"n": var("_event.data.n")}}
    on = {
        "JOB": {"do": job},
        "DID": {"set": {"did": {"+": [var("did"), 1]}}},
        "QUIT": {"do": {"send": "QUIT", "to": "al"}},
        "FIRE": {"do": {"stop": "al"}},
        "HIRE": {"do": hire},
        "done.clerk": {"target_state": "closed", "set": {"last": var("_event.data")}},
    }
    top = {"actors": {"clerk": {"machine": CLERK, **(actor or {})}}}
    states = {"open": {"entry": hire, "on": on}, "closed": FINAL}
    bot = chart(states, top, tools={"note": note}, **settings)
    bot.start({"did": 0}, conversation_id="office")
    return bot


def statuses(bot):
    return {run.id: run.status for _, run in bot.runs.tree("office")}


def test_letters_keep_their_order_and_a_child_reports_its_end(session):
    seen = []
    bot = office(lambda n: seen.append(n), session=session)
    for n in range(20):
        bot.runs.send("office", "JOB", {"n": n})
    bot.clock.advance()
    bot.send("office", "QUIT")
    bot.clock.advance()
    assert seen == list(range(20))
    assert bot.resume("office").context == {
        "did": 20,
        "last": {"name": "al", "output": {"by": "Al"}},
    }
    assert statuses(bot) == {"office": "done", "office/al": "done"}
    assert all(bot.runs.replay(run, strict=True).matches for run in statuses(bot))
    assert bot.runs.show("office/al")["turns"][1]["from"] == "office"
    assert bot.store.wakes(["test", "clerk"], 9) == []


def test_a_failed_child_starts_anew_with_its_mailbox_and_then_escalates(session):
    clock, seen = SimulatedClock(0), []

    def note(n):
        seen.append((clock.now(), n))
        return 1 / n

    bot = office(note, {"restarts": 2, "backoff": "1m"}, clock=clock, session=session)
    for n in (0, 1, 0, 2):
        bot.runs.send("office", "JOB", {"n": n})
    clock.advance("1h")
    assert seen == [(0, 0), (60, 1), (60, 0), (180, 2)]
    bot.send("office", "JOB", {"n": 0})
    clock.advance()
    assert statuses(bot) == {"office": "failed", "office/al": "failed"}
    assert (
        "child 'al' has failed: tool 'note' raised" in bot.runs.show("office")["turns"][-1]["error"]
    )
    assert bot.runs.replay("office/al", strict=True).matches


def test_a_child_is_stopped_by_name_or_with_its_parent(session):
    bot = office(lambda n: None, session=session)
    bot.send("office", "FIRE")
    bot.send("office", "HIRE")
    bot.clock.advance()
    assert statuses(bot) == {"office": "waiting", "office/al": "done", "office/al~2": "waiting"}
    bot.end("office")
    bot.clock.advance()
    assert set(statuses(bot).values()) == {"done"}


def test_pause_resume_and_cancel(session):
    seen = []
    bot = office(lambda n: seen.append(n), session=session)
    bot.clock.advance()
    bot.runs.pause("office/al")
    bot.send("office", "JOB", {"n": 1})
    bot.clock.advance("1d")
    bot.send("office/al", "JOB", {"n": 2})
    assert (seen, statuses(bot)["office/al"]) == ([], "paused")
    with pytest.raises(InputError, match="paused"):
        bot.invoke("hello", conversation_id="office/al")
    bot.runs.resume("office/al")
    bot.clock.advance()
    assert seen == [1, 2]
    bot.runs.cancel("office", "closing")
    assert set(statuses(bot).values()) == {"done"}
    assert bot.resume("office").repair == "cancel"
    with pytest.raises(ConversationEndedError):
        bot.runs.send("office", "QUIT")


def test_nothing_is_sent_by_a_step_that_does_not_commit(session):
    class Crash(BaseException):
        pass

    calls = []

    def fragile():
        calls.append(1)
        if len(calls) == 1:
            raise Crash

    count = {"set": {"n": {"+": [var("n"), 1]}}}
    go = {"do": [{"send": "PING", "to": "other"}, {"call": "fragile"}]}
    bot = chart(
        {"a": {"on": {"GO": go, "PING": count}}},
        tools=[tool(fragile, idempotent=True)],
        session=session,
    )
    for run in ("one", "other"):
        bot.start({"n": 0}, conversation_id=run)
    with pytest.raises(Crash):
        bot.send("one", "GO")
    assert bot.store.first_letter("other") is None
    bot.clock.advance()
    assert (bot.resume("other").context, len(calls)) == ({"n": 1}, 2)


def test_a_child_that_cannot_begin_and_a_letter_that_does_not_fit(session, caplog):
    child = named("kid", {"a": {"on": {"X": "a"}}}, fields={"n": {"type": "integer"}})
    on = {
        "failed.kid": {"set": {"why": var("_event.data.error")}},
        "SET": {"set": {"n": var("_event.data.n")}},
    }
    top = {"actors": {"kid": {"machine": child}}, "fields": {"n": {"type": "integer"}, "why": {}}}
    states = {"a": {"entry": {"spawn": "kid", "args": {"n": "many"}}, "on": on}}
    bot = chart(states, top, session=session)
    run = bot.start().conversation_id
    for n in ("many", 3):
        bot.runs.send(run, "SET", {"n": n})
    bot.clock.advance()
    context = bot.resume(run).context
    assert (context["n"], "'n' must be" in context["why"]) == (3, True)
    assert "SET was dropped" in caplog.text


def test_children_share_the_budget(session):
    work = {"invoke": {"term": leaf("Go").model_dump()}, "transitions": [to("end")]}
    spawns = [{"spawn": "kid", "name": f"k{n}"} for n in range(5)]
    top = {"actors": {"kid": {"machine": named("kid", {"work": work, "end": FINAL})}}}
    asked = []
    model = FunctionOracle(lambda request: asked.append(1) or "Done")
    states = {"a": {"entry": spawns, "on": {"failed.kid": {}}}}
    bot = chart(states, top, oracle=model, budget=Budget(calls=3), session=session)
    bot.start(conversation_id="office")
    bot.clock.advance()
    assert (len(asked), sorted(statuses(bot).values()).count("failed")) == (3, 2)


def test_a_secret_in_a_letter_is_sealed_and_masked(tmp_path):
    keep = {"set": {"password": var("_event.data.password")}}
    bot = chart({"a": {"on": {"KEY": keep}}}, session="sqlite:///runs.db")
    run = bot.start().conversation_id
    Runs("sqlite:///runs.db").send(run, "KEY", {"password": "hunter2hunter2"})
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.iterdir())
    assert bot.resume(run).context == {"password": "hunter2hunter2"}
    assert "hunter2" not in str(bot.runs.show(run))


def test_workers_in_threads_fire_each_timer_once_and_drain_when_stopped():
    rung, all_rung, release = [], threading.Event(), threading.Event()

    def ring(n):
        rung.append(n)
        if len(rung) == 30:
            all_rung.set()
            release.wait(20)

    ringing = {"entry": {"call": "ring", "args": {"n": var("n")}}}
    flow = machine({"a": {"after": {"50ms": "b"}}, "b": ringing})
    one, two = (
        Program.from_fsm(flow, tools=[ring], session="runs.db", model="local") for _ in "12"
    )
    for n in range(30):
        one.start({"n": n})
    with Worker(one, poll=0.02), Worker(two, poll=0.02):
        assert all_rung.wait(60)
        threading.Timer(0.1, release.set).start()
    assert sorted(rung) == list(range(30))
    assert {run.status for run in one.runs.list()} == {"done"}


@pytest.mark.parametrize("session", [None, "runs.db"])
def test_a_run_can_write_to_itself_in_its_first_step(session):
    first = {"entry": {"send": "GO", "to": "me"}, "on": {"GO": "b"}}
    chart = {"name": "self", "initial_state": "a", "states": {"a": first, "b": {}}}
    program = Program.from_fsm(chart, session=session)
    program.start(conversation_id="me")
    assert program.resume("me").state == "b"
