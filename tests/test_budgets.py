"""Budgets, and the limits on a provider."""

import asyncio
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from fsm_llm import (
    Budget,
    BudgetExceededError,
    ConfigurationError,
    Program,
    abs_,
    attempt,
    call,
    fmap,
    leaf,
    limit_provider,
    niah_term,
)
from fsm_llm.testing import FunctionOracle
from tests.bots import Chat, shop
from tests.servers import TOKENS_IN, TOKENS_OUT, ChatServer, Fault

EACH = fmap(abs_("x", leaf("Say {x}")), "xs")
# Its cost cannot be told beforehand, so it is stopped on the way.
FETCHED = fmap(abs_("x", attempt(leaf("Say {x}"))), call("fetch"))
TOOLS = {"fetch": lambda: list(range(50))}


class Echo(FunctionOracle):
    def __init__(self):
        self.asked = Counter()
        super().__init__(self.answer)

    def answer(self, request):
        self.asked.update([prompt := request.messages[-1]["content"]])
        return prompt


@pytest.fixture(params=["blocking", "async"])
def invoke(request):
    if request.param == "blocking":
        return lambda bot, **given: bot.invoke(**given)
    return lambda bot, **given: asyncio.run(bot.ainvoke(**given))


@pytest.mark.parametrize("limit", [{"calls": 10}, {"tokens": 2000}, {"dollars": 0.0001}])
def test_a_run_that_cannot_fit_is_refused_before_its_first_call(limit):
    model, term = Echo(), niah_term("What?", tau=256)
    settings = {"model": "openai/gpt-4o-mini", "session": "sqlite:///a.db"}
    bot = Program.from_term(term, oracle=model, budget=Budget(**limit), **settings)
    with pytest.raises(BudgetExceededError, match=r"needs at least .*no call was made"):
        bot.invoke(inputs={"document": "word " * 10_000})
    assert (model.asked, list(bot.runs.store.runs())) == ({}, [])


def test_a_budget_of_exactly_the_cost_is_enough(invoke):
    bot = Program.from_term(EACH, oracle=Echo(), budget=Budget(calls=40))
    assert invoke(bot, inputs={"xs": list(range(40))}).oracle_calls == 40


@pytest.mark.parametrize("session", ["memory", "sqlite:///a.db"])
def test_branches_share_it_and_a_larger_one_repeats_nothing(invoke, session):
    model = Echo()
    bot = Program.from_term(FETCHED, oracle=model, tools=TOOLS, session=session, budget=Budget(17))
    for _ in range(2):
        with pytest.raises(
            BudgetExceededError, match="17 calls a run, with 17 calls spent"
        ) as stop:
            invoke(bot, conversation_id="job")
        assert (model.asked.total(), stop.value.details["run_id"]) == (17, "job")
    result = bot.resume("job", budget=Budget(calls=50))
    assert [each["value"] for each in result.value] == [f"Say {n}" for n in range(50)]
    assert (result.oracle_calls, set(model.asked.values())) == (50, {1})
    assert bot.runs.replay("job", strict=True).matches


def test_a_run_that_is_not_stored_says_how_to_keep_its_work():
    bot = Program.from_term(FETCHED, oracle=Echo(), tools=TOOLS)
    with pytest.raises(BudgetExceededError, match="give it a session="):
        bot.invoke(budget=Budget(calls=3))


def test_retries_are_charged_and_stay_charged(invoke):
    with ChatServer(Fault(429, retry_after=0)) as server:
        settings = {"model": "openai/x", "api_base": server.url, "session": "memory", "retries": 9}
        bot = Program.from_term(EACH, budget=Budget(calls=7), **settings)
        for _ in range(2):
            with pytest.raises(BudgetExceededError):
                invoke(bot, inputs={"xs": [1, 2, 3]}, conversation_id="job")
            assert len(server.requests) == 7
        with pytest.raises(BudgetExceededError, match=r"2 calls spent.*HTTP 429"):
            invoke(bot, inputs={"xs": [1]}, budget=Budget(calls=2))


def test_a_call_waits_for_the_room_that_others_have_reserved(invoke):
    """Each reserves over 200 tokens and takes 18, so only four fit at once, and all in the end."""
    with ChatServer("Hello") as server:
        settings = {"model": "openai/x", "api_base": server.url, "max_tokens": 120}
        bot = Program.from_term(EACH, budget=Budget(tokens=900), **settings)
        assert invoke(bot, inputs={"xs": list(range(30))}).usage.tokens == 540
        with pytest.raises(BudgetExceededError, match="lower max_tokens"):
            invoke(bot, inputs={"xs": list(range(60))})
        assert 600 < (len(server.requests) - 30) * (TOKENS_IN + TOKENS_OUT) <= 900


def test_tokens_that_nobody_counts_are_still_charged():
    model = Echo()
    bot = Program.from_term(FETCHED, oracle=model, tools=TOOLS, max_tokens=10)
    with pytest.raises(BudgetExceededError):
        bot.invoke(budget=Budget(tokens=300))
    assert 0 < model.asked.total() < 30


def test_dollars_need_a_price():
    with ChatServer("Hello") as server:
        settings = {"model": "openai/x", "api_base": server.url, "budget": Budget(dollars=0.01)}
        with pytest.raises(ConfigurationError, match="price of openai/x"):
            Program.from_term(EACH, **settings).invoke(inputs={"xs": [1]})
        bot = Program.from_term(EACH, price=(10, 100), max_tokens=50, **settings)
        with pytest.raises(BudgetExceededError, match=r"\$0.01 a run"):
            bot.invoke(inputs={"xs": list(range(20))})
    assert 0 < len(server.requests) * (TOKENS_IN * 10 + TOKENS_OUT * 100) / 1e6 <= 0.01


def test_no_call_starts_after_the_seconds():
    model = FunctionOracle(lambda request: time.sleep(0.3) or "Late")
    bot = Program.from_term(EACH, oracle=model, concurrency=1, session="memory")
    with pytest.raises(BudgetExceededError, match=r"0\.25 seconds a run"):
        bot.invoke(inputs={"xs": [1, 2]}, conversation_id="job", budget=Budget(seconds=0.25))
    with pytest.raises(BudgetExceededError):
        bot.resume("job", budget=Budget(seconds=0.25))
    assert bot.resume("job", budget=Budget(seconds=600)).value == ["Late", "Late"]


def test_a_conversation_cannot_spend_more_by_failing_again_and_again():
    chat = Chat(shop(), budget=Budget(calls=4), session="sqlite:///a.db")
    before = chat.say("mugs", item="mugs")
    for _ in range(3):
        with pytest.raises(BudgetExceededError):
            chat.say("two", count=2)
    assert len(chat.requests) == 4
    assert chat.bot.resume(chat.id).context == before.context


def test_a_refused_turn_goes_on_under_a_larger_budget_from_its_finished_call():
    chat = Chat(shop(), budget=Budget(calls=2))
    chat.understood, turn = {"item": "mugs"}, {"conversation_id": chat.id, "message_id": "m"}
    with pytest.raises(BudgetExceededError):
        chat.bot.invoke("mugs", **turn)
    assert chat.bot.invoke("mugs", budget=Budget(calls=3), **turn).context == {"item": "mugs"}
    assert len(chat.requests) == 3


def test_turns_that_were_taken_without_a_budget_count():
    chat = Chat(shop())
    chat.say("mugs", item="mugs")
    with pytest.raises(BudgetExceededError, match="with 3 calls spent"):
        chat.bot.invoke("two", conversation_id=chat.id, budget=Budget(calls=3))


def test_a_budget_for_each_step_begins_anew_and_a_turn_that_has_acted_commits():
    chat = Chat(shop(), budget=[Budget(calls=1, per="step"), Budget(calls=99)])
    chat.to_review()
    turn = chat.say("yes", ok=True)
    assert (turn.state, turn.oracle_calls, chat.placed) == ("thanks", 1, [("mugs", 2)])
    assert isinstance(turn.error, BudgetExceededError)
    assert turn.value.startswith("Sorry")
    assert chat.bot.runs.replay(chat.id, strict=True).matches
    assert chat.bot.runs.show(chat.id)


@pytest.mark.parametrize("bad", [{"calls": -1}, {"tokens": 1.5}, {"dollars": "2"}, {"per": "day"}])
def test_a_slip_in_a_budget(bad):
    with pytest.raises(ConfigurationError, match="a budget"):
        Budget(**bad)


@pytest.fixture
def limited():
    yield lambda **limits: limit_provider("openai", **limits)
    limit_provider("openai")


def test_a_provider_has_one_limit_for_all_programs_threads_and_tasks(limited):
    inside, most, lock = [0], [0], threading.Lock()

    def answer(body):
        with lock:
            inside[0] += 1
            most[0] = max(most[0], inside[0])
        time.sleep(0.02)
        with lock:
            inside[0] -= 1
        return "Hello"

    limited(concurrent=3)
    with ChatServer(answer) as server, ThreadPoolExecutor() as pool:
        one, two = (Program.from_term(EACH, model=f"openai/{n}", api_base=server.url) for n in "ab")
        given = {"xs": list(range(12))}
        other = pool.submit(asyncio.run, two.ainvoke(inputs=given))
        assert one.invoke(inputs=given).oracle_calls == other.result().oracle_calls == 12
    assert 1 < most[0] <= 3


def test_the_rate_covers_retries(limited):
    limited(per_minute=600)
    with ChatServer(Fault(429, retry_after=0), "Hello") as server:
        began = time.monotonic()
        Program.from_term(EACH, model="openai/x", api_base=server.url).invoke(
            inputs={"xs": [1] * 4}
        )
    assert len(server.requests) == 5
    assert time.monotonic() - began >= 0.4


def test_a_cancelled_wait_gives_its_place_up(limited):
    limited(concurrent=1)

    async def scene(bot):
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(bot.ainvoke(inputs={"xs": list(range(30))}), 0.2)
        return await asyncio.wait_for(bot.ainvoke(inputs={"xs": [1]}), 30)

    with ChatServer(lambda body: time.sleep(0.05) or "Hello") as server:
        bot = Program.from_term(EACH, model="openai/x", api_base=server.url)
        assert asyncio.run(scene(bot)).value == ["Hello"]


def test_async_calls_may_end_in_any_order():
    async def answer(request):
        for _ in range(int(request.messages[-1]["content"][4:])):
            await asyncio.sleep(0)
        return "Done"

    bot = Program.from_term(EACH, oracle=FunctionOracle(answer), concurrency=5)
    run = bot.ainvoke(inputs={"xs": [0, 7, 1, 30, 2, 3, 9, 4, 0, 5]})
    assert asyncio.run(asyncio.wait_for(run, 30)).value == ["Done"] * 10
