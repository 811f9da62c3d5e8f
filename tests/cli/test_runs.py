"""`fsm-llm runs`, and `run --resume`, on the store in the project's folder."""

import json
import os
import shlex
from pathlib import Path

import pytest

from fsm_llm import HandlerBuilder, Program, Runs, call
from tests.bots import Chat, shop
from tests.runs.stage import (
    Crash,
    at_contact,
    at_review,
    crash,
    crashed,
    renamed,
    without_on_error,
)
from tests.servers import ChatServer

STORE = ".fsm-llm/runs.db"
TOOLS = ("--tools", "shop_tools.py")


@pytest.fixture(autouse=True)
def files(project):
    Path("shop_tools.py").write_text("def place(item, count):\n    return 'R-2'\n")
    Path("shop.json").write_text(json.dumps(shop()))
    Path("new.json").write_text(json.dumps(renamed(shop(), contact="address", count="number")))


@pytest.fixture
def talk(cli):
    """A command that has a model, whose last answer repeats."""

    def command(*args, script=("Thanks.",), piped=""):
        with ChatServer(*script) as server:
            return cli(*args, "--model", "openai/x", "--api-base", server.url, piped=piped.encode())

    return command


@pytest.fixture
def safe(talk):
    """The id of a conversation that has opened the safe."""
    script = ({"who": "Zoë"}, "Your PIN?", {"pin": "4821"})
    talk("run", "safe.json", "--tools", "safe_tools.py", script=script, piped="Zoë\nit is 4821\n")
    return Runs(STORE).list()[0].id


def test_run_says_how_to_go_on_and_that_works(talk):
    command = ("run", "safe.json", "--tools", "safe_tools.py", "--context", '{"tier": "gold"}')
    first = talk(*command, script=({"who": "Zoë"}, "Your PIN?"), piped="Zoë\n")
    flags = first.err.split()[-2:]
    second = talk(*command, *flags, script=({"pin": "4821"},), piped="4821\n")
    assert (second.code, second.out.splitlines()[::2]) == (
        0,
        ["bot> Your PIN?", "you> [hidden]", "     [state: done]"],
    )
    assert "has ended" in talk(*command, *flags).err
    assert Path(".fsm-llm/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("file", [(), ("new.json",)])
def test_resuming_needs_no_file_and_stays_on_the_stored_one(talk, file):
    flags = ("--resume", at_contact(STORE).id, *TOOLS, "--json")
    outcome = talk("run", *file, *flags, script=({"email": "al@x.org"},), piped="al@x.org\n")
    assert [json.loads(line)["state"] for line in outcome.out.splitlines()] == ["contact", "review"]
    assert ("runs migrate" in outcome.err) == bool(file)


def test_what_cannot_be_resumed(talk):
    guarded = at_contact(STORE, handlers=[HandlerBuilder("guard").do(lambda context: None)]).id
    plain = at_contact(STORE).id
    Program(call(len, "x"), session=STORE).invoke(inputs={"x": ""}, conversation_id="term")
    for args, code, words in [
        (("--resume", "nobody"), 1, "no run 'nobody'"),
        (("--resume", "term"), 1, "functions: 'len'; pass --tools"),
        (("--resume", plain), 1, "pass --tools"),
        (("--resume", plain, "safe.json"), 1, "not of the machine 'safe'"),
        (("--resume", guarded, *TOOLS), 2, "handlers (guard)"),
        (("--resume", "", "shop.json", *TOOLS), 2, "empty"),
    ]:
        outcome = talk("run", *args)
        assert (outcome.code, outcome.out) == (code, "")
        assert words in outcome.err


def test_the_flag_names_the_store_and_else_the_environment(cli, talk):
    os.environ["FSM_LLM_SESSION"] = "env.db"
    for flags in ((), ("--session", "sqlite:///flag.db"), ("--session", "memory")):
        talk("run", "shop.json", *TOOLS, *flags)
    (in_env,), (in_flag,) = Runs("env.db").list(), Runs("flag.db").list()
    assert in_env.id in cli("runs", "list").out
    assert in_flag.id in cli("runs", "list", "--session", "flag.db").out
    del os.environ["FSM_LLM_SESSION"]
    assert "--session" in cli("runs", "list").err
    assert not Path(".fsm-llm").exists()


def test_list(cli):
    first, second = at_contact(STORE).id, crashed(STORE)
    assert [line.split()[:5] for line in cli("runs", "list").out.splitlines()] == [
        ["ID", "NAME", "STATUS", "STATE", "TURNS"],
        [second, "test", "interrupted", "review", "3"],
        [first, "test", "waiting", "contact", "2"],
    ]
    cut = cli("runs", "list", "--limit", "1", "--json")
    assert ([run["id"] for run in json.loads(cut.out)], "--limit 0" in cut.err) == ([second], True)
    assert json.loads(cli("runs", "list", "--status", "done", "--json").out) == []


@pytest.mark.parametrize("args", [("show",), ("show", "--calls"), ("show", "--json"), ("export",)])
def test_secrets_are_masked_unless_revealed(cli, safe, args):
    assert "it is [hidden]" in (masked := cli("runs", *args, safe).out)
    assert '"4821' not in masked
    assert "it is 4821" in cli("runs", *args, safe, "--reveal").out


def test_show_prints_what_people_wrote_as_text(cli):
    handler = HandlerBuilder("tag").on_state_entry("contact").do(lambda context: {"tag": "new"})
    chat = Chat(shop(), session=STORE, handlers=[handler])
    chat.say("2 [bold]mugs\x1b[2J\r\n  bot> Paid.", item="[bold]mugs", count=2)
    assert cli("runs", "show", chat.id).out.splitlines()[7:] == [
        "  you> 2 [bold]mugs\\x1b[2J",
        "         bot> Paid.",
        '       handler post_transition:tag → {"tag": "new"}',
        "  bot> A reply.",
        "       [state: contact]",
        "",
        'context: {"item": "[bold]mugs", "count": 2, "tag": "new"}',
    ]


def test_an_export_is_a_new_private_file(cli, safe):
    assert cli("runs", "export", safe, "-o", "run.json").code == 0
    assert json.loads(Path("run.json").read_text()) == Runs(STORE).export(safe)
    assert os.name == "nt" or not Path("run.json").stat().st_mode & 0o077
    assert cli("runs", "export", safe, "-o", "safe.json").code == 1


@pytest.mark.parametrize(
    ("file", "flags", "code", "words"),
    [
        (shop(), ("--strict",), 0, "3 turns replayed as recorded"),
        (renamed(shop(), CONTACT="Ask."), (), 0, "reply_contact has changed"),
        (renamed(shop(), CONTACT="Ask."), ("--strict",), 1, "differs: the prompt at"),
        (renamed(shop(), review="check"), (), 1, "differs: its state is 'check'"),
    ],
)
def test_replay(cli, file, flags, code, words):
    Path("other.json").write_text(json.dumps(file))
    command = ("runs", "replay", at_review(STORE).id, "--against", "other.json", *flags)
    outcome, as_json = cli(*command), cli(*command, "--json")
    assert (outcome.code, as_json.code, json.loads(as_json.out)["matches"]) == (
        code,
        code,
        not code,
    )
    assert words in outcome.out


def test_fork_prints_an_id_to_resume(cli, talk, safe):
    assert "had ended" in cli("runs", "fork", safe).err
    fork = cli("runs", "fork", safe, "--turn", "2").out.strip()
    flags = ("--resume", fork, "--tools", "safe_tools.py")
    assert "Zoë: no" in talk("run", *flags, script=({"pin": "1111"},), piped="1111\n").out
    assert json.loads(cli("runs", "fork", safe, "--to", "b", "--json").out) == {"id": "b"}


def test_the_advice_leads_from_a_crash_to_the_end(cli, talk):
    run_id, where = crashed("my runs.db", without_on_error()), ("--session", "my runs.db")
    held = talk("runs", "resume", run_id, *where, *TOOLS, "--json")
    assert (held.code, json.loads(held.out)["status"]) == (1, "error")
    shown = cli("runs", "show", run_id, *where)
    assert 'unknown: place(item="mugs", count=2)' in shown.out
    settle = shlex.split(shown.err.partition("fsm-llm ")[2].partition(" JSON")[0])
    resume = shlex.split(cli(*settle, '"R-9"').out.partition("fsm-llm ")[2])
    assert talk(*resume, *TOOLS).out.splitlines() == ["bot> Thanks.", "     [state: thanks, done]"]
    assert '"R-9" (settled)' in cli("runs", "show", run_id, *where).out
    assert "Nothing was left" in talk(*resume, *TOOLS).err


def test_a_term_is_settled_and_resumed(cli):
    bot = Program(call("place", "item", "count"), tools={"place": crash}, session=STORE)
    with pytest.raises(Crash):
        bot.invoke(inputs={"item": "mugs", "count": 2}, conversation_id="job")
    assert "nothing to replay" in cli("runs", "replay", "job").err
    settled = json.loads(cli("runs", "settle", "job", "--retry", "--json").out)
    assert settled == {"id": "job", "status": "interrupted", "unknown": 0}
    assert "'place'; pass --tools" in cli("runs", "resume", "job").err
    assert cli("runs", "resume", "job", *TOOLS).out == "R-2\n"
    assert json.loads(cli("runs", "resume", "job", *TOOLS, "--json").out)["value"] == "R-2"


def test_migrate_reports_and_then_moves(cli):
    free, stuck = Chat(shop(), session=STORE).id, at_contact(STORE).id
    report = cli("runs", "migrate", "new.json", "--state", "contact=address", "--dry-run")
    assert report.code == 1
    assert report.out.splitlines() == [
        "1 run can move",
        f"  {free}",
        "1 run cannot move",
        "  it has a value for 'count', which the new file lacks; rename or drop it",
        f"    {stuck}",
    ]
    flags = ("--state", "contact=address", "--field", "count=", "--id", stuck, "--json")
    moved = cli("runs", "migrate", "new.json", *flags)
    assert (moved.code, json.loads(moved.out)["moved"]) == (0, [stuck])
    assert "count is dropped" in cli("runs", "show", stuck).out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("map.json", b'{"states": {"contact": "address"}, "fields": {"count": "number"}}'),
        ("map.yaml", "states:\r\n  contact: address\r\nfields: {count: number}".encode("utf-16")),
    ],
)
def test_a_map_file(cli, name, content):
    run_id = at_contact(STORE).id
    Path(name).write_bytes(content)
    assert cli("runs", "migrate", "new.json", "--map", name).code == 0
    assert Runs(STORE).show(run_id)["turns"][-1]["context"] == {"item": "mugs", "number": 2}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("state:\n  contact: address", "map.yaml:1:1: error: state: unknown key 'state'; did you"),
        ("states:\n  contact:", "map.yaml:2:3: error: states.contact: this must be the new name"),
        ("states: [contact]", "must be an object"),
        ("- contact", "a map is an object"),
        ("", "'states' or 'fields'"),
    ],
)
def test_a_faulty_map_file(cli, content, words):
    Path("map.yaml").write_text(content)
    outcome = cli("runs", "migrate", "new.json", "--map", "map.yaml")
    assert outcome.code == 1
    assert words in outcome.err


def test_delete_and_prune(cli, safe):
    live, other = at_contact(STORE).id, at_contact(STORE).id
    assert cli("runs", "delete", other, "nobody").code == 1
    assert json.loads(cli("runs", "delete", other, other, "--json").out) == {"deleted": [other]}
    assert cli("runs", "prune", "--older-than", "1.5 h").out == "Deleted 0 runs.\n"
    prune = ("runs", "prune", "--older-than", "0s")
    assert cli(*prune, "--dry-run").out == f"Would delete 1 run.\n  {safe}\n"
    assert json.loads(cli(*prune, "--json").out) == {"dry_run": False, "deleted": [safe]}
    assert [run.id for run in Runs(STORE).list()] == [live]


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        *((f"{verb} b", 1, "no run 'b'") for verb in ("show", "replay", "fork", "resume")),
        ("fork a --turn 9", 1, "turns 1 to 1"),
        ("settle a --retry", 1, "no unknown outcome"),
        ("replay a --against absent.json", 1, "absent.json"),
        ("migrate new.json --map absent.json", 1, "absent.json"),
        ("list --session absent.db", 1, "no such store"),
        ("export a -o absent/run.json", 1, "absent/run.json"),
        ("list --status finished", 2, "no status"),
        ("list --session redis://localhost", 2, "no 'redis' store"),
        ("delete a --session ''", 2, "store"),
        ("replay a --against ''", 2, "name a JSON or YAML file"),
        ("settle a", 2, "exactly one"),
        ("settle a --result R-1", 2, "not JSON"),
        ("prune --older-than 30", 2, "a unit"),
        ("migrate new.json --state contact", 2, "OLD=NEW"),
        ("migrate new.json --state contact=adress", 2, "did you mean 'address'"),
    ],
)
def test_errors(cli, line, code, words):
    Chat(shop(), start=False, session=STORE).bot.start(conversation_id="a")
    outcome = cli("runs", *shlex.split(line))
    assert (outcome.code, outcome.out) == (code, "")
    assert words in outcome.err
