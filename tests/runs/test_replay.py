import pytest

from fsm_llm import (
    HandlerBuilder,
    HarnessProfile,
    Program,
    Runs,
    abs_,
    app,
    attempt,
    call,
    call_if_given,
    fmap,
    leaf,
    let_,
    record,
)
from fsm_llm.testing import FunctionOracle
from fsm_llm.types import InputError, OracleError, ReplayMismatchError, UnknownConversationError
from tests.bots import Chat, shop, to, var
from tests.runs.stage import at_confirm, at_contact, at_review, joined, renamed

ECHO = FunctionOracle(lambda request: request.messages[-1]["content"])
ORDER = shop()["states"]["order"]["invoke"]


def assert_replays(chat):
    """`Runs` has no model, tool or handler to call."""
    replay = Runs(chat.bot.store).replay(chat.id, strict=True)
    said = [m["content"] for m in chat.bot.history(chat.id) if m["role"] == "assistant"]
    assert replay.matches
    assert [turn.value for turn in replay.turns if turn.value] == said


def fail(*args, **keywords):
    raise ValueError("no")


def test_the_bank_flow_with_a_wrong_pin_and_a_correction(store):
    chat = at_confirm(store)
    assert chat.say("yes", confirmed=True).state == "sent"
    assert_replays(chat)


def test_a_replay_calls_nothing_and_writes_nothing(store):
    chat = at_review(store)
    chat.say("yes", ok=True)
    before = (len(chat.requests), chat.placed[:], chat.bot.runs.export(chat.id))
    assert chat.bot.runs.replay(chat.id).matches
    assert (len(chat.requests), chat.placed, chat.bot.runs.export(chat.id)) == before


@pytest.mark.parametrize("mode", ["continue", "raise"])
def test_handlers_that_write_that_fail_and_that_pass(store, mode):
    handlers = [
        HandlerBuilder("vip").on_state_entry("review").do(lambda context: {"total": 1}),
        HandlerBuilder("vip").on_context_update("email").do(lambda context: {"_seen": True}),
        HandlerBuilder("never").when(lambda *args: False).do(fail),
        HandlerBuilder("audit").on_state_entry("thanks").do(fail),
        HandlerBuilder("alarm").at("error", "end_conversation").do(lambda context: None),
    ]
    chat = at_review(store, handlers=handlers, handler_error_mode=mode)
    assert chat.turn.value == "2 mugs for 1?"
    chat.say("yes", ok=True)
    assert_replays(chat)


def test_each_turn_has_the_profile_and_the_history_size_that_it_ran_with(store):
    leaf_id = next(key for key in Chat(shop()).bot.leaves if "understand_contact" in key)
    profile = HarnessProfile("Be brief.", leaf_template_overrides={leaf_id: "Find the address."})
    chat = at_review(store, profile=profile, max_history_size=1)
    chat = joined(chat.id, shop(), store)
    chat.say("yes", ok=True)
    assert_replays(chat)


@pytest.mark.parametrize("place", [fail, lambda item, count: "R-1"], ids=["tool", "reply"])
def test_failures(store, place):
    chat = at_review(store, tools={"place": place})
    with pytest.raises(OracleError):
        chat.say("dropped", OracleError("down"))
    chat.say("3, not 2", '```json\n{"count": 3}\n```')
    chat.reply = OracleError("down")
    assert chat.say("yes", ok=True).status != "waiting"
    assert_replays(chat)


def test_a_long_conversation_with_no_greeting_that_the_host_ends(store):
    chat = Chat(shop(), start=False, session=store)
    for number in range(270):
        chat.reply = f"Reply {number}"
        chat.say(f"{number % 9 + 1}", count=number % 9 + 1)
    chat.bot.end(chat.id)
    assert_replays(chat)
    fork = joined(chat.bot.runs.fork(chat.id, turn=130), shop(), store)
    assert (fork.turn.value, fork.turn.context) == ("Reply 129", {"count": 4})
    assert_replays(fork)


def test_a_term_with_parallel_branches_and_every_kind_of_function(store):
    steps = let_("text", leaf("On {x}"), record(size=call(len, "text"), loud=app("loud", "text")))
    term = record(
        each=fmap(abs_("x", steps), "xs"),
        tried=attempt(call("broken")),
        absent=call_if_given("absent", "xs"),
        present=call_if_given("present", "xs"),
    )
    tools = {"broken": fail, "present": lambda xs: xs[0]}
    bot = Program.from_term(term, oracle=ECHO, tools=tools, session=store)
    result = bot.invoke(inputs={"xs": list("abcdef"), "loud": lambda text: text.upper()})
    replay = Runs(store).replay(result.conversation_id, strict=True)
    assert [turn.value for turn in replay.turns] == [result.value]
    with pytest.raises(InputError, match="only a conversation"):
        bot.runs.replay(result.conversation_id, against=shop())


def test_a_reworded_prompt_is_noted_and_under_strict_is_a_difference(store):
    chat, new = at_review(store), renamed(shop(), CONTACT="Ask for the address.")
    replay = chat.bot.runs.replay(chat.id, against=new)
    assert replay.matches
    assert [len(turn.changed_prompts) for turn in replay.turns] == [0, 1, 0]
    with pytest.raises(ReplayMismatchError, match=r"turn 2 .* the prompt at .* has changed"):
        chat.bot.runs.replay(chat.id, against=new, strict=True)


@pytest.mark.parametrize(
    ("state", "changes", "turn", "difference"),
    [
        ("review", {"say": "Sure?"}, 3, "its reply is 'Sure?', and was '2 mugs for 10?'"),
        ("review", {"say": None, "response_instructions": "Ask."}, 3, "needs a model's answer"),
        (
            "order",
            {"transitions": [to("dropped", priority=0), to("thanks")]},
            4,
            "its state is 'dropped'",
        ),
        ("order", {"invoke": ORDER | {"args": {"item": var("email")}}}, 4, "arguments"),
        ("order", {"invoke": ORDER | {"tool": "buy"}}, 4, "a call of 'buy'"),
    ],
)
def test_against_another_file_it_stops_at_the_first_difference(
    store, state, changes, turn, difference
):
    chat, new = at_review(store), shop()
    chat.say("yes", ok=True)
    new["states"][state] |= changes
    replay = chat.bot.runs.replay(chat.id, against=new)
    assert (replay.matches, replay.turns[-1].turn) == (False, turn)
    assert difference in replay.turns[-1].difference


def test_against_a_file_a_fork_replays_as_its_source_would(store):
    fork = joined(Runs(store).fork(at_contact(store).id), shop(), store)
    fork.say("al@x.org", email="al@x.org")
    new = shop()
    new["fields"]["price"] = {"type": "integer", "source": "host", "default": 5}
    new["states"]["contact"]["transitions"][0]["set"]["total"]["*"][1] = var("price")
    assert fork.bot.runs.replay(fork.id, against=new).matches


def test_an_unknown_id(store):
    with pytest.raises(UnknownConversationError, match="no run 'nobody'"):
        Runs(store).replay("nobody")
