"""From a description to a file that validates and runs."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from fsm_llm import MetaBuilderAgent, Program
from fsm_llm.formats import inspect_definition
from fsm_llm.testing import ScriptedOracle, SimulatedClock
from fsm_llm.types import ProviderError
from tests.agents.helpers import Stage, adding
from tests.servers import ChatServer


def bot(to="Too young"):
    age = [{"name": "Your age", "type": "number"}]
    jumps = [{"when": "your_age < 18", "to": to}]
    steps = [
        {"name": "ask", "kind": "ask", "question": "Age? :-}", "fields": age, "jumps": jumps},
        {"name": "in", "kind": "end", "say": "Welcome, at {your age}."},
        {"name": "Too young", "kind": "end", "say": "No."},
    ]
    return {"name": "../Bar door", "steps": steps}


def test_it_asks_drafts_repairs_shows_and_takes_a_change():
    model = Stage(
        sort={"kind": "dialog"},
        question=[{"question": "From what age?"}, {"question": ""}],
        draft_fsm=[bot("yuong"), "{broken", bot()],
    )
    builder = MetaBuilderAgent(oracle=model)
    assert builder.start().startswith("Describe")
    assert builder.send("A door bot").startswith("From what age?")
    assert "if has your_age and your_age < 18" in builder.send("18")
    assert "there is no state 'yuong'" in model.prompts("draft_fsm")[1]
    builder.send("Be kinder")
    assert model.prompts("draft_fsm")[-1].endswith("From what age? 18\nAlso: Be kinder")
    assert (builder.send("Yes!"), builder.is_complete()) == ("Done.", True)

    result = builder.get_result()
    assert (result.is_valid, result.artifact_type, result.conversation_turns) == (True, "fsm", 4)
    door = Program.from_fsm(
        result.artifact, oracle=ScriptedOracle({"your_age": 9}, {"your_age": 30})
    )
    assert [door.invoke(x).value for x in ("9", "30")] == ["No.", "Welcome, at 30."]


def test_a_draft_that_stays_wrong_is_given_up_within_the_bound():
    builder = MetaBuilderAgent(oracle=(model := Stage(sort={"kind": "dialog"}, draft_fsm=bot("x"))))
    result = asyncio.run(builder.arun("A bot"))
    assert (result.is_valid, len(model.requests)) == (False, 5)
    assert builder.explain().calls.most >= 5


def test_a_provider_that_is_down_is_no_bad_draft():
    with pytest.raises(Exception, match="down"):
        MetaBuilderAgent(oracle=ScriptedOracle({"kind": "dialog"}, ProviderError("down"))).run(
            "A bot"
        )


def test_a_workflow_waits_and_times_out():
    steps = [
        {
            "name": "a",
            "kind": "tool",
            "tool": "Send bill",
            "arguments": [{"name": "to", "value": "{who}"}],
            "jumps": [],
        },
        {
            "name": "b",
            "kind": "wait",
            "event": "paid",
            "on_event": "c",
            "timeout": "3 days",
            "on_timeout": "d",
            "jumps": [{"when": "sum < 5", "to": "d"}],
        },
        {"name": "c", "kind": "end", "say": "paid"},
        {"name": "d", "kind": "end", "say": "{who} owes"},
    ]
    model = Stage(sort={"kind": "workflow"}, draft_workflow={"name": "bills", "steps": steps})
    result, clock = MetaBuilderAgent(oracle=model).run("Bills"), SimulatedClock()
    flow = Program.from_fsm(result.artifact, tools={"send_bill": lambda to: to}, clock=clock)
    runs = [flow.start({"who": "Ada"}).conversation_id for _ in range(3)]
    flow.send(runs[0], "PAID", {"sum": 9})
    flow.send(runs[1], "PAID", {"sum": 1})
    clock.advance("3d")
    assert [flow.resume(run).output["answer"] for run in runs] == ["paid", "Ada owes", "Ada owes"]
    assert result.tools == ["send_bill"]


def test_an_agent_is_a_bot_that_uses_the_tools_it_names():
    numbers = [{"name": name, "type": "number"} for name in "ab"]
    tools = [{"name": "add", "description": "Adds.", "parameters": numbers}]
    draft = {"name": "sums", "instructions": "Be exact.", "tools": tools}
    result = MetaBuilderAgent(oracle=Stage(sort={"kind": "assistant"}, draft_agent=draft)).run(
        "Sums"
    )
    model = ScriptedOracle({"task": "1+2"}, adding(), "It is 3.")
    sums = Program.from_fsm(result.artifact, tools={"add": lambda a, b: a + b}, oracle=model)
    assert sums.start().value == "What can I do for you?"
    assert (sums.invoke("1+2").value, model.requests[-1].messages[-1]["content"]) == (
        "It is 3.",
        "3",
    )


@pytest.mark.parametrize(
    ("words", "typed", "file"),
    [(["A door"], "", "bar_door.yaml"), (["-o", "d.json"], "A door\nbuild\nsave\n", "d.json")],
)
def test_the_command_writes_a_new_file_that_validates(words, typed, file):
    def answer(body):
        wanted = body["response_format"]["json_schema"]["schema"]["properties"]
        return next(
            x for x in ({"kind": "dialog"}, {"question": "Why?"}, bot()) if {*x} == {*wanted}
        )

    with ChatServer(answer, strict=True) as server:
        command = [sys.executable, "-m", "fsm_llm", "meta", "-m", "openai/x", *words]
        command += ["--api-base", server.url]
        done = subprocess.run(command, input=typed, capture_output=True, text=True)
        assert (done.returncode, "too_young (final)" in done.stdout) == (0, True), done.stderr
        assert not inspect_definition(file).problems
        before = Path(file).read_text()
        again = subprocess.run([*command, "-o", file], input=typed, capture_output=True, text=True)
    assert (again.returncode, Path(file).read_text()) == (2, before)


def test_a_timeout_cannot_stand_in_for_the_event():
    wait = {"name": "wait", "kind": "wait", "event": "approved", "timeout": "3d", "jumps": []}
    ends = [{"name": name, "kind": "end", "say": name} for name in ("pay", "lapse")]
    drafts = [
        {"name": "claim", "steps": [{**wait, "on_event": "pay", "on_timeout": late}, *ends]}
        for late in ("pay", "lapse")
    ]
    model = Stage(sort={"kind": "workflow"}, draft_workflow=drafts)
    result = MetaBuilderAgent(oracle=model).run("Pay a claim once it is approved")
    assert "even if 'approved' never comes" in model.prompts("draft_workflow")[1]
    assert result.artifact["states"]["wait"]["after"] == {"3d": "lapse"}


@pytest.mark.parametrize(("rule", "is_valid"), [("score < 7", False), ("tip < 0", True)])
def test_a_step_may_jump_to_itself_only_on_what_it_can_change(rule, is_valid):
    def ask(name, *jumps):
        fields = [{"name": name, "type": "number"}]
        step = {"name": f"get_{name}", "kind": "ask", "question": "?", "fields": fields}
        return {**step, "jumps": list(jumps)}

    steps = [ask("score"), ask("tip", {"when": rule, "to": "get_tip"})]
    model = Stage(sort={"kind": "dialog"}, draft_fsm={"name": "survey", "steps": steps})
    result = MetaBuilderAgent(oracle=model).run("A survey")
    assert result.is_valid == is_valid
    assert any("jumps to itself" in each for each in result.validation_errors) != is_valid


def test_a_branch_that_is_written_first_is_still_only_a_branch():
    age = {
        "name": "ask",
        "kind": "ask",
        "question": "Age?",
        "fields": [{"name": "age", "type": "number"}],
    }
    steps = [
        {**age, "jumps": [{"when": "age < 18", "to": "young"}]},
        {"name": "young", "kind": "end", "say": "No."},
        {"name": "welcome", "kind": "end", "say": "Come in."},
    ]
    model = Stage(sort={"kind": "dialog"}, draft_fsm={"name": "gym", "steps": steps})
    flow = MetaBuilderAgent(oracle=model).run("A gym's door").artifact
    for years, reply in ((12, "No."), (30, "Come in.")):
        bot = Program.from_fsm(flow, oracle=ScriptedOracle({"age": years}))
        assert bot.invoke(str(years), conversation_id=bot.start().conversation_id).value == reply
