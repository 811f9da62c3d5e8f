import pytest

from fsm_llm import BaseHandler, HandlerBuilder, HandlerTiming, Program, compose, leaf
from fsm_llm.testing import FunctionOracle, ScriptedOracle
from fsm_llm.types import ConfigurationError, HandlerExecutionError, OracleError
from tests.bots import Chat, shop

ECHO = FunctionOracle(lambda request: request.messages[-1]["content"])


def boom(context):
    raise ValueError("no")


def spy(builder, seen):
    return builder.do(
        lambda **kw: seen.append((kw["timing"].value, kw["current_state"], kw["target_state"]))
    )


def test_the_timings_fall_in_order():
    seen = []
    chat = Chat(shop(), handlers=[spy(HandlerBuilder(), seen).build()])
    chat.say("2 mugs", item="mugs", count=2)
    chat.reply = OracleError("down")
    chat.say("hm")
    for _ in range(2):
        chat.bot.end(chat.id)
    assert seen == [
        ("start_conversation", "basket", "basket"),
        ("pre_processing", "basket", None),
        ("context_update", "basket", None),
        ("pre_transition", "basket", "contact"),
        ("post_transition", "contact", "contact"),
        ("post_processing", "contact", None),
        ("pre_processing", "contact", None),
        ("post_processing", "contact", None),
        ("error", "contact", None),
        ("end_conversation", "contact", None),
    ]


@pytest.mark.parametrize(
    ("builder", "moments"),
    [
        (HandlerBuilder().on_state_entry("review", "thanks"), ["review", "thanks"]),
        (HandlerBuilder().on_state_exit("contact").on_state_exit("order"), ["contact", "order"]),
        (HandlerBuilder().on_context_update("ok"), ["review"]),
        (HandlerBuilder().at("pre_processing").not_on_state("basket"), ["review"]),
        (HandlerBuilder().at("pre_transition").on_target_state("order"), ["review"]),
        (
            HandlerBuilder()
            .at("post_transition")
            .not_on_target_state("contact", "order", "thanks"),
            ["review"],
        ),
        (HandlerBuilder().at("post_processing").when_context_has("item", "receipt"), ["thanks"]),
        (HandlerBuilder().when(lambda t, s, target, c, keys: "email" in keys), ["basket"]),
        (HandlerBuilder().at(HandlerTiming.END_CONVERSATION), ["thanks"]),
    ],
)
def test_conditions(builder, moments):
    seen = []
    chat = Chat(shop(), handlers=[spy(builder, seen)])
    chat.to_review()
    chat.say("yes", ok=True)
    assert [state for _, state, _ in seen] == moments


def test_results_merge_in_order_of_priority_into_a_copy():
    class Late(BaseHandler):
        def should_execute(self, timing, *rest):
            return timing is HandlerTiming.START_CONVERSATION

        async def execute(self, context):
            context["list"].append("lost")
            return {"seen": context["first"] + context["_current_state"], "gone": None}

    early = HandlerBuilder().at("start_conversation").with_priority(1).do(lambda: {"first": "in "})
    turn = Chat(shop(), handlers=[Late(), early], context={"list": [], "gone": 1}).turn
    assert turn.context == {"list": [], "first": "in ", "seen": "in basket"}


def test_a_handler_that_returns_a_key_outside_its_writes_fails_and_writes_nothing(caplog):
    class Noting(BaseHandler):
        writes = ("note",)

        async def execute(self, context):
            return {"note": 1, "total": 0}

    def returning(*keys):
        builder = HandlerBuilder("noting").at("start_conversation").writes(*keys)
        return builder.do(lambda: {"note": 1, "total": 0})

    assert Chat(shop(), handlers=[returning("note", "total", "x")]).turn.context["total"] == 0
    assert Chat(shop(), handlers=[returning("note")]).turn.context == {}
    assert "it returned 'total'; add that key to its `writes`" in caplog.text
    for handler in (returning(), Noting()):
        with pytest.raises(HandlerExecutionError, match="`writes`"):
            Chat(shop(), handlers=[handler], handler_error_mode="raise")


def test_by_default_a_failure_is_logged_and_the_turn_goes_on(caplog):
    chat = Chat(shop(), handlers=[HandlerBuilder("audit").on_state_entry("review").do(boom)])
    assert chat.to_review().state == "review"
    assert "handler 'audit' raised ValueError: no" in caplog.text


@pytest.mark.parametrize(
    "timing", ["pre_processing", "context_update", "post_transition", "post_processing"]
)
@pytest.mark.parametrize("critical", [True, False])
def test_a_raised_failure_leaves_the_conversation_as_it_was(timing, critical):
    handler = HandlerBuilder("audit").at(timing).critical(critical).do(boom)
    chat = Chat(shop(), handlers=[handler], handler_error_mode="continue" if critical else "raise")
    with pytest.raises(HandlerExecutionError) as caught:
        chat.to_review()
    assert (caught.value.handler_name, type(caught.value.original_error)) == ("audit", ValueError)
    assert chat.bot.start(conversation_id=chat.id).context == {}


@pytest.mark.parametrize("mode", ["continue", "raise"])
def test_a_failing_pre_transition_handler_blocks_the_move(mode):
    checks = iter([boom])
    gate = HandlerBuilder().at("pre_transition").on_target_state("order")
    chat = Chat(shop(), handlers=[gate.do(lambda c: next(checks, id)(c))], handler_error_mode=mode)
    chat.to_review()
    if mode == "raise":
        with pytest.raises(HandlerExecutionError):
            chat.say("yes", ok=True)
    else:
        assert chat.say("yes", ok=True).state == "review"
    # The yes does not linger until the gate opens.
    assert (chat.say("hello?").state, chat.placed) == ("review", [])


def test_a_state_whose_entry_handler_fails_does_not_act():
    acts = HandlerBuilder().on_state_exit("review").do(lambda context: {"left": True})
    fails = HandlerBuilder().on_state_entry("order").critical().do(boom)
    chat = Chat(shop(), handlers=[acts, fails])
    chat.to_review()
    turn = chat.say("yes", ok=True)
    assert turn.path == ()
    assert (turn.state, turn.context["left"], chat.placed) == ("review", True, [])
    assert isinstance(turn.error, HandlerExecutionError)


def test_a_failure_after_the_tool_never_repeats_it():
    checks = iter([boom])
    flaky = HandlerBuilder().on_state_entry("thanks").critical().do(lambda c: next(checks, id)(c))
    chat = Chat(shop(), handlers=[flaky])
    chat.to_review()
    assert chat.say("yes", ok=True).error
    assert (chat.say("yes", ok=True).state, chat.placed) == ("thanks", [("mugs", 2)])


def test_a_blocked_error_path_does_not_turn_into_success():
    block = HandlerBuilder().at("pre_transition").on_target_state("failed").do(boom)
    chat = Chat(shop(), handlers=[block], tools={"place": lambda item, count: 1 / 0})
    chat.to_review()
    assert chat.say("yes", ok=True).status == "failed"


def test_onlookers_do_not_count_as_acting():
    seen = []
    handlers = [
        HandlerBuilder().at("pre_processing").do(lambda c: {"x": 1}),
        HandlerBuilder().at("error").do(seen.append),
    ]
    chat = Chat(shop(), handlers=handlers)
    with pytest.raises(OracleError):
        chat.say("hi", OracleError("down"))
    assert (seen[0]["_error"], "OracleError" in seen[0]["_traceback"]) == ("down", True)


def test_on_a_term_the_context_is_the_inputs_and_then_the_result():
    before = HandlerBuilder().at("pre_processing").do(lambda c: {"who": c["run"].title()})
    after = HandlerBuilder().at("post_processing").do(lambda c: {"result": c["result"] + "!"})
    term = leaf("Hi {who} ({run})")
    assert compose(term, []) is term
    for program in (
        Program(term, handlers=[before, after], oracle=ECHO),
        Program(compose(compose(term, [before]), [after]), oracle=ECHO),
    ):
        result = program.invoke(inputs={"run": "ada"})
        assert (result.value, result.oracle_calls) == ("Hi Ada (ada)!", 1)


def test_a_terms_failures():
    seen = []
    program = Program(
        leaf("Hi"),
        handlers=[spy(HandlerBuilder(), seen)],
        oracle=ScriptedOracle(OracleError("down")),
    )
    with pytest.raises(OracleError):
        program.invoke()
    assert [timing for timing, *_ in seen] == ["pre_processing", "error"]
    failing, oracle = [HandlerBuilder().at("pre_processing").do(boom)], ScriptedOracle("Hello")
    with pytest.raises(HandlerExecutionError):
        Program(leaf("Hi"), handlers=failing, handler_error_mode="raise", oracle=oracle).invoke()
    assert Program(leaf("Hi"), handlers=failing, oracle=oracle).invoke().value == "Hello"


def test_mistakes_show_at_construction(caplog):
    with pytest.raises(ConfigurationError, match="did you mean 'pre_processing'"):
        HandlerBuilder().at("preprocessing")
    with pytest.raises(ConfigurationError, match="takes the context"):
        HandlerBuilder().do(lambda context, other: None)
    with pytest.raises(ConfigurationError, match=r"\.do\(fn\)"):
        Chat(shop(), handlers=[HandlerBuilder()])
    Chat(shop(), handlers=[HandlerBuilder().on_state_entry("ordr").do(print)])
    assert "did you mean 'order'" in caplog.text
