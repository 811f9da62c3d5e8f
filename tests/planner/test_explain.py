"""What `explain` says of particular programs."""

import json
import math

import pytest

from fsm_llm import (
    ConfigurationError,
    Executor,
    HandlerBuilder,
    HandlerTiming,
    PlanInputs,
    PlanningError,
    Program,
    abs_,
    app,
    call,
    case_,
    chain,
    compile_fsm,
    field,
    fix,
    fmap,
    leaf,
    literal,
    niah_term,
    peek,
    plan,
    react_term,
    record,
    reduce_,
    rule,
    split,
)
from fsm_llm.stdlib.long_context import best_answer_op, make_size_bucket
from fsm_llm.testing import FunctionOracle
from tests.bots import machine, shared, shop, to, var
from tests.servers import TOKENS_IN, TOKENS_OUT, ChatServer

MINI = "openai/gpt-4o-mini"
ASK = leaf("Say {x}")
VERDICT = {"type": "object", "properties": {"done": {"type": "boolean"}}, "required": ["done"]}


def never(*args, **keywords):
    raise AssertionError("explain made a call")


def explained(term, inputs=None, **settings):
    return Program.from_term(term, oracle=FunctionOracle(never), **settings).explain(inputs=inputs)


def test_it_calls_no_model_tool_or_handler():
    audit = HandlerBuilder("audit").at(HandlerTiming.PRE_PROCESSING).do(never)
    term = react_term("Pick for {question}", "Got {observation}")
    report = explained(term, {"question": "q", "tool_dispatch": never}, handlers=[audit])
    assert (report.calls, report.rounds, str(report.calls)) == ((2, 2), (2, 2), "2..2")
    assert list(report.leaves) == list(report.leaf_schemas) == ["leaf_001_pick", "leaf_002_got"]
    assert "  Leaf('Pick for {question}')" in report.ast_shape


def test_branches_together_are_one_round():
    report = explained(fmap(abs_("x", chain([("x", ASK)], ASK)), "xs"), {"xs": list("abcde")})
    assert (report.calls, report.rounds) == ((10, 10), (2, 2))


def test_a_loop_is_bounded_by_its_own_count_before_its_fix():
    seen = record(done=field(leaf("Done?", schema=VERDICT), "done"), n="n")
    stops = rule({"or": [var("done"), {">=": [var("n"), 4]}]}, seen, guard=True)
    body = case_(stops, {True: "n", False: app("again", rule({"+": [var(""), 1]}, "n"))})
    assert explained(app(fix(abs_("again", abs_("n", body))), literal(1))).calls == (1, 4)


def test_a_loop_of_many_thousand_passes_needs_no_deep_stack():
    body = case_(field(leaf("Done?", schema=VERDICT), "done"), {True: "n", False: app("f", "n")})
    assert explained(app(fix(abs_("f", abs_("n", body)), 5000), literal(0))).calls == (1, 5000)


def test_a_tools_list_has_no_bound_until_it_is_capped():
    def over(xs):
        return explained(fmap(abs_("x", ASK), xs), {}, tools={"search": never})

    report = over(call("search"))
    assert (report.calls.most, report.as_dict()["calls"]["most"]) == (math.inf, None)
    assert "peek" in report.notes[0]
    assert over(peek(call("search"), 7)).calls == (0, 7)


def test_a_function_that_is_handed_to_itself_has_no_bound():
    omega = chain([("f", abs_("g", chain([("h", "g"), ("x", leaf("Go"))], app("h", "g"))))], "f")
    term = chain([("f", omega), ("k", "f")], app("f", "k"))
    assert explained(term, {}).calls.most == math.inf


def test_a_run_that_must_fail_is_said_to():
    report = explained(chain([("x", leaf("Go"))], case_(literal("a"), {"b": ASK})), {})
    assert (report.calls, report.notes) == (
        (1, 1),
        ["The run will fail, whatever the model answers."],
    )


@pytest.mark.parametrize(("n", "k", "calls", "depth"), [(1025, 2, 5, 3), (2304, 3, 9, 2)])
def test_an_earlier_recursion_is_counted_exactly(n, k, calls, depth):
    divided = reduce_("best", fmap("self", split("p", k)))
    body = case_(app("size_bucket", "p"), {"small": leaf("Read {p}")}, divided)
    term = app(fix(abs_("self", abs_("p", body))), "document")
    env = {"document": "x" * n, "size_bucket": make_size_bucket(256), "best": best_answer_op()}
    executor = Executor(FunctionOracle(lambda request: "NOT_FOUND"))
    assert executor.run(term, env) == "NOT_FOUND"
    (found,) = executor.plans
    assert (found.predicted_calls, found.k_star, found.depth) == (calls, k, depth)
    assert executor.oracle_calls == executor.cost_accumulator.total_calls == calls


def test_dollars_come_from_the_list_and_bound_the_real_cost():
    with ChatServer("Hello") as server:
        bot = Program.from_term(chain([("x", ASK)], ASK), model=MINI, api_base=server.url)
        result = bot.invoke(inputs={"x": "hi"}, explain=True)
    report, spent = result.explain, result.cost_accumulator
    assert report.dollars == pytest.approx(report.tokens_in * 0.15e-6 + 2000 * 0.6e-6)
    assert 0 < result.usage.dollars == pytest.approx(spent.total_cost)
    assert result.usage.dollars < report.dollars
    assert (spent.total_tokens_in, spent.total_tokens_out) == (2 * TOKENS_IN, 2 * TOKENS_OUT)
    assert spent.by_leaf()["leaf_002_say"]["calls"] == 1


def test_an_unknown_price_is_said_to_be_and_can_be_given():
    report = Program.from_term(ASK, model="openai/nobodys").explain(inputs={"x": "hi"})
    assert (report.dollars, report.notes) == (None, ["The price of openai/nobodys is unknown."])
    with ChatServer("Hello") as server:
        bot = Program.from_term(ASK, model="nobodys", api_base=server.url, price=(0, 2))
        assert bot.explain().dollars == pytest.approx(0.002)
        assert bot.invoke(inputs={"x": "hi"}).usage.dollars == pytest.approx(TOKENS_OUT * 2e-6)
    with pytest.raises(ConfigurationError, match="two numbers"):
        Program.from_term(ASK, model=MINI, price=3).explain()


def test_the_size_of_pieces_follows_the_window_and_the_prices():
    def tau(**settings):
        bot = Program.from_factory(niah_term, ["What?"], **{"model": "openai/nobodys", **settings})
        return bot.explain(n=10**7).plans[0].tau_star

    assert tau(context_window=2048) < tau(context_window=8192) < 8192 < tau(model=MINI)
    wide = {"context_window": 10**6}
    assert tau(price=(1, 1), **wide) < tau(price=(1, 20), **wide)
    with pytest.raises(PlanningError, match="leaves no room"):
        tau(context_window=200)


def test_the_closed_form():
    found = plan(PlanInputs(n=4096, K=8192, reduce_calls_per_node=1))
    assert (found.k_star, found.tau_star, found.d, found.predicted_calls) == (2, 512, 3, 15)
    assert (found.predicted_cost, found.accuracy_floor) == (4 * 4096, 0.9 * 0.95**3)
    assert plan(PlanInputs(n=125 * 512, K=512, alpha=2, max_k=5)).leaf_calls == 125
    assert plan(PlanInputs(n=512, K=8192)).predicted_calls == 1
    with pytest.raises(PlanningError, match="lower tau"):
        plan(PlanInputs(n=4096, K=100))


def test_a_machine_by_state():
    report = Program.from_fsm(shared("examples/bank.json"), model=MINI).explain()
    assert report.calls.most == 2
    assert all(each.calls.least == 1 for each in report.states.values())
    assert json.loads(json.dumps(report.as_dict()))["states"].keys() == report.states.keys()


def test_where_no_answer_matters_a_turn_is_exact():
    states = {"a": {"transitions": [to("b")]}, "b": {"transitions": [to("c")]}, "c": {"say": "Bye"}}
    report = Program.from_fsm(machine(states), model=MINI).explain()
    assert {name: each.calls for name, each in report.states.items()} == {"a": (1, 1), "b": (0, 0)}


def test_a_child_and_a_classifier_of_its_own_add_to_the_two():
    flow = machine({"buy": {"invoke": {"machine": shop()}, "transitions": [to("end")]}, "end": {}})
    assert Program.from_fsm(flow, model=MINI).explain().states["buy"].calls.most == 3
    intents = [{"name": name, "description": name} for name in ("calm", "cross")]
    mood = {"field_name": "mood", "intents": intents, "fallback_intent": "calm", "model": "local"}
    ask = {"required_context_keys": ["x"], "classification_extractions": [mood]}
    flow = machine({"ask": {**ask, "transitions": [to("end")]}, "end": {}}, repair=False)
    report = Program.from_fsm(flow, model=MINI).explain()
    assert report.states["ask"].calls == (3, 3)
    assert report.leaves["leaf_002_classify_ask_mood"].dollars == 0


def test_a_compiled_dialog_is_a_term_like_any_other():
    assert explained(compile_fsm(shop()), tools={"place": never}).calls == (0, 2)
