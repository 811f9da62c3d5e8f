import json
import subprocess
import sys
import uuid

import pytest

import fsm_llm
from fsm_llm import (
    FSMError,
    HandlerBuilder,
    MemoryStore,
    Program,
    case_,
    leaf,
    let_,
    react_term,
    tool,
)
from fsm_llm.testing import FunctionOracle, ScriptedOracle
from fsm_llm.types import (
    ConfigurationError,
    InputError,
    OracleError,
    ProgramModeError,
    UnknownConversationError,
)
from tests.bots import Chat, shop
from tests.servers import TOKENS_IN, TOKENS_OUT, ChatServer, Fault

ECHO = FunctionOracle(lambda request: request.messages[-1]["content"])
PROMPTS = {"decide_prompt": "Pick a tool for {question}", "synth_prompt": "Got {observation}."}


def test_importing_loads_no_provider_and_opens_no_socket():
    script = (
        "import sys; sys.addaudithook(lambda e, a: e.startswith('socket.') and sys.exit(e))\n"
        "import fsm_llm; assert 'pydantic' not in sys.modules\n"
        "from fsm_llm import *; Program.from_term(leaf('Hi'), model='anthropic/x')\n"
        "assert not {'openai', 'litellm', 'xllamacpp', 'numpy', 'jsonschema'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_export_is_the_thing_that_its_name_says():
    for name in set(fsm_llm.__all__) - {"BUILTIN_OPS", "Term", "create_handler", "host_call"}:
        value = getattr(fsm_llm, name)
        assert value.__module__.startswith("fsm_llm")
        assert value.__name__ in name


def test_react_takes_two_calls_with_or_without_a_tool():
    agent, asked = (
        Program.from_factory(react_term, factory_kwargs=PROMPTS, oracle=ECHO),
        {"question": "q"},
    )
    assert (result := agent.invoke(inputs=asked)).oracle_calls == 2
    assert result.value == "Got Pick a tool for q."
    assert agent.invoke(inputs={**asked, "tool_dispatch": len}).value == "Got 17."
    bound = Program.from_term(
        react_term(**PROMPTS), oracle=ECHO, tools={"tool_dispatch": str.upper}
    )
    assert bound.invoke(inputs=asked).value == "Got PICK A TOOL FOR Q."


def test_without_an_id_every_message_begins_a_conversation():
    bot = Chat(shop(), start=False).bot
    first, second = bot.invoke(message="hi"), bot.invoke(message="hi")
    assert first.conversation_id != second.conversation_id
    assert (uuid.UUID(first.conversation_id).version, first.oracle_calls) == (4, 2)
    with pytest.raises(UnknownConversationError, match="'nope'"):
        bot.invoke(message="hi", conversation_id="nope")


def test_start_creates_a_named_conversation_once():
    chat = Chat(shop(), start=False)
    chat.turn = chat.bot.start(conversation_id="CA1")
    turn = chat.to_review()
    again = chat.bot.start(conversation_id="CA1")
    assert (again.value, again.state, again.oracle_calls) == (turn.value, "review", 0)


def test_the_same_message_id_gets_the_same_result_and_one_order():
    chat = Chat(shop())
    chat.to_review()
    chat.understood, chat.reply = {"ok": True}, OracleError("429")
    first, again = [chat.bot.invoke("yes", conversation_id=chat.id, message_id="m2") for _ in "12"]
    assert first == again
    assert (type(again.error), str(again.error), chat.placed) == (OracleError, "429", [("mugs", 2)])


def test_nobody_changes_a_conversation_behind_its_back():
    context = {"tags": ["a"]}
    chat = Chat(shop(), context=context)
    context["tags"].append("b")
    chat.turn.context["tags"].append("c")
    assert chat.say("hi").context["tags"] == ["a"]


def test_programs_share_conversations_through_a_store_that_holds_json():
    store = MemoryStore()
    one, other = Chat(shop(), session=store), Chat(shop(), session=store, start=False)
    other.turn = one.to_review()
    data = store.load(one.id).data
    assert json.loads(json.dumps(data)) == data
    assert other.say("yes", ok=True).state == "thanks"
    with pytest.raises(UnknownConversationError, match="program that began it"):
        Chat({**shop(), "name": "another"}, session=store).bot.history(one.id)


def test_history_in_prompts_is_bounded_in_turns_and_length():
    chat = Chat(shop(), max_history_size=1, max_message_length=5)
    for message in ("first", "second", "third one"):
        chat.say(message)
    contents = [message["content"] for message in chat.requests[-1].messages[1:-1]]
    assert contents == ["secon... [truncated]", "A rep... [truncated]", "third one"]


@pytest.mark.parametrize(
    ("use", "error", "words"),
    [
        (lambda: Chat(shop()).bot.invoke(inputs={}), ProgramModeError, "message="),
        (lambda: Program(leaf("x"), oracle=ECHO).invoke("hi"), ProgramModeError, "inputs="),
        (lambda: Program(leaf("x"), oracle=ECHO).start(), ProgramModeError, "inputs="),
        (lambda: Chat(shop()).say(7), InputError, "must be text"),
        (lambda: Chat(shop()).say("x" * 100_001), InputError, "limit is 100,000"),
        (lambda: Chat(shop(), handler=[]), ConfigurationError, "did you mean 'handlers'"),
        (lambda: Chat(shop(), session="redis://u:pw@h"), ConfigurationError, "no 'redis' store"),
        (lambda: Chat(shop(), tools=[lambda: 1]), ConfigurationError, "has no name"),
        (lambda: Program(leaf("x"), oracle=len), ConfigurationError, "FunctionOracle"),
        (lambda: Program("bank.json"), FSMError, "use from_fsm"),
    ],
)
def test_wrong_use_is_a_clear_error(use, error, words):
    with pytest.raises(error, match=words):
        use()


def test_a_blank_or_mangled_message_is_survived():
    chat = Chat(shop())
    assert chat.say(" \n").oracle_calls == 1
    chat.say("caf\ud83d")
    assert "caf\ufffd" in chat.prompt()


def test_tools_by_decorator():
    class Shop:
        @tool(name="place")
        def order(self, item: str, count: int = 1) -> str:
            """Place an order.

            More words.
            """
            return f"{count}x{item}"

    order = Shop().order
    assert (order("mug"), order.description) == ("1xmug", "Place an order.")
    assert order.parameter_schema["required"] == ["item"]
    chat = Chat(shop(), tools=[order])
    chat.to_review()
    assert chat.say("yes", ok=True).context["receipt"] == "2xmugs"


def test_an_oracle_of_the_earlier_protocol():
    class Old:
        def invoke(self, prompt, schema=None, *, model_override=None, env=None):
            return f"{prompt} by {model_override}"

    assert Program(leaf("Hi", model_override="m"), oracle=Old()).invoke().value == "Hi by m"


def test_a_script_that_runs_out_says_where():
    with pytest.raises(OracleError, match="no answer for call 1, leaf_001_hi"):
        Program(leaf("Hi"), oracle=ScriptedOracle()).invoke()


def test_settings_apply_to_every_call_and_usage_counts_retries():
    term = let_("a", leaf("One"), leaf("{a}", model_override="openai/other"))
    with ChatServer(Fault(429, retry_after=0), "Hi") as server:
        result = Program(term, model="openai/x", api_base=server.url, api_key="k").invoke()
    assert [body["model"] for body in server.requests] == ["x", "x", "other"]
    assert (result.oracle_calls, result.usage.requests) == (2, 3)
    assert result.usage.tokens == 2 * (TOKENS_IN + TOKENS_OUT)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_arguments_win_over_the_environment_and_that_over_dotenv(
    encoding, tmp_path, monkeypatch, caplog
):
    with ChatServer("Hi") as server:
        name = f"file-{encoding}"  # a process announces each model once
        lines = f"LLM_MODEL=openai/{name}\r\nOPENAI_BASE_URL={server.url}\r\nLLM_MAX_TOKENS=9\r\n"
        (tmp_path / ".env").write_bytes(lines.encode(encoding))
        Program(leaf("Go")).invoke()
        monkeypatch.setenv("LLM_MODEL", "openai/environment")
        Program(leaf("Go")).invoke()
        Program(leaf("Go"), model="openai/argument", max_tokens=5).invoke()
    sent = [(body["model"], body["max_tokens"]) for body in server.requests]
    assert sent == [(name, 9), ("environment", 9), ("argument", 5)]
    assert f"openai/{name}" in caplog.text


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Program.from_fsm(shop(), handlers=HandlerBuilder().do(lambda c: None)),
        lambda: Program.from_fsm(shop(), max_history_size="3"),
        lambda: Program.from_term(shop()),
        lambda: Program.from_factory(lambda size: None, factory_kwargs={"sise": 1}),
        lambda: HandlerBuilder().on_state(["a"]),
        lambda: HandlerBuilder().when_context_has(["a"]),
        lambda: HandlerBuilder().when(lambda context: True),
        lambda: HandlerBuilder().with_priority("1"),
        lambda: case_("x", ["a"]),
    ],
)
def test_a_wrong_argument_is_refused_at_once(mistake):
    with pytest.raises(FSMError):
        mistake()
