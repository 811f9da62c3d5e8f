"""The cost theorem, tried on random programs with random answers."""

import contextlib
import logging
import random
from itertools import pairwise

from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

from fsm_llm import FSMError, HandlerBuilder, HandlerTiming, OracleError, Program
from fsm_llm.formats import inspect_definition
from fsm_llm.testing import FunctionOracle, SimulatedClock
from tests.planner.strategies import WORDS, Terms, dice, random_chart, random_machine

SEEDS = st.integers(0, 2**32)
DOCS = st.text("ab é.", max_size=90)


class Counting(FunctionOracle):
    """It counts every byte as a token, which is the worst that a tokenizer can do."""

    def __init__(self, model):
        self.model, self.calls, self.bytes = model, [], 0

    def ask(self, request, watcher):
        self.calls.append(request.leaf_id)
        self.bytes += sum(len(each["content"].encode()) for each in request.messages)
        return self.model.ask(request, watcher)


def program(term, model):
    tools = {"echo": lambda text: text}
    return Program.from_term(term, oracle=model, tools=tools, inputs=["doc"], concurrency=1)


@settings(max_examples=120)
@given(SEEDS, DOCS, st.sampled_from([0, 0, 0.1]))
def test_a_term_stays_within_its_bounds(seed, doc, garbage):
    term = Terms(seed).text(["doc"], 3)
    for inputs in ({"doc": doc}, None):
        foreseen = program(term, dice(0)).explain(inputs=inputs)
        model = Counting(dice(seed, garbage))
        with contextlib.suppress(FSMError):
            result = program(term, model).invoke(inputs={"doc": doc})
            assert foreseen.calls.least <= result.oracle_calls == len(model.calls)
            for name, leaf in foreseen.leaves.items():
                assert leaf.calls.least <= model.calls.count(name)
        assert len(model.calls) <= foreseen.calls.most
        assert model.bytes <= foreseen.tokens_in
        for name, leaf in foreseen.leaves.items():
            assert model.calls.count(name) <= leaf.calls.most


@settings(max_examples=150)
@given(SEEDS, DOCS)
def test_where_no_answer_steers_it_the_count_is_exact(seed, doc):
    bot = program(Terms(seed, is_fixed=True).text(["doc"], 3), dice(seed))
    calls = bot.explain(inputs={"doc": doc}).calls
    assert calls.least == calls.most == bot.invoke(inputs={"doc": doc}).oracle_calls


@settings(max_examples=100)
@given(SEEDS)
def test_a_machine_stays_within_its_bounds(seed):
    flow, rng = random_machine(seed), random.Random(seed)
    assume(inspect_definition(flow).is_valid)

    def flaky(*args):
        if rng.random() < 0.3:
            raise OSError("down")

    gate = [HandlerBuilder("gate").at(HandlerTiming.PRE_TRANSITION).do(flaky)] * (seed % 5 == 0)
    logging.disable(logging.WARNING)
    try:
        model = Counting(dice(seed))
        bot = Program.from_fsm(flow, oracle=model, tools={"work": flaky}, handlers=gate)
        foreseen = bot.explain()
        for _ in range(4):
            turn = bot.start() if rng.random() < 0.5 else None
            if turn:
                assert foreseen.start.calls.least <= turn.oracle_calls <= foreseen.start.calls.most
            for _ in range(8):
                if turn and turn.status != "waiting":
                    break
                bounds = foreseen.states[(*turn.stack, turn.state)[0]] if turn else foreseen
                model.calls, model.bytes = [], 0
                message = " ".join(rng.sample(WORDS, 2))
                turn = bot.invoke(message, conversation_id=turn and turn.conversation_id)
                assert bounds.calls.least <= turn.oracle_calls <= bounds.calls.most
                assert foreseen.calls.least <= turn.oracle_calls <= foreseen.calls.most
                assert model.bytes <= bounds.tokens_in
                for name in model.calls:
                    assert model.calls.count(name) <= foreseen.leaves[name].calls.most
    finally:
        logging.disable(logging.NOTSET)


@settings(max_examples=80)
@given(SEEDS)
def test_a_statechart_stays_within_its_bounds(seed):
    flow, rng, steps = random_chart(seed), random.Random(seed), []
    assume(inspect_definition(flow).is_valid)
    clock = SimulatedClock()
    bot = Program.from_fsm(flow, oracle=dice(seed, 0.2), clock=clock, observers=[steps.append])
    foreseen = bot.explain()
    try:
        run = bot.start().conversation_id
    except OracleError:  # the dice have spoilt its greeting
        reject()
    assert steps[0].oracle_calls <= foreseen.start.calls.most
    for _ in range(12):
        with contextlib.suppress(FSMError):
            match rng.choice([*flow["on"], *["timer", "message"] * 4]):
                case "timer":
                    clock.advance(10)
                case "message":
                    bot.invoke("hello", conversation_id=run)
                case event:
                    bot.send(run, event)
    for before, step in pairwise(steps):
        bounds = [foreseen.states[each] for each in before.active if each in foreseen.states]
        assert step.oracle_calls <= min(each.calls.most for each in [foreseen, *bounds])
