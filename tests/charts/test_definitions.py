"""Writing a statechart: its mistakes, the builder, the diagrams and the commands."""

import json
from datetime import timedelta
from pathlib import Path

import jsonschema
import pytest
import yaml

from fsm_llm import Action, Chart, Program, leaf
from fsm_llm.formats import inspect_definition, json_schema, load_definition
from fsm_llm.machine.diagram import to_dot, to_mermaid, to_text
from fsm_llm.stdlib.charts import get
from fsm_llm.testing import ScriptedOracle, SimulatedClock
from tests.bots import ROOT, machine, to

ORDER = ROOT / "examples/workflows/order/order.yaml"
END = {"type": "final"}


@pytest.mark.parametrize(
    ("state", "path", "words"),
    [
        ({"on": {"GO": "edn"}}, "on.GO", "did you mean 'end'"),
        ({"on": {"GO": {"target": "end"}}}, "on.GO.target", "did you mean 'target_state'"),
        (
            {"on": {"GO": {"target_state": "end", "conditions": None}}},
            "on.GO.conditions",
            "no value",
        ),
        (
            {"on": {"GO": [{"target_state": "end", "conditons": []}]}},
            "on.GO[0].conditons",
            "'conditions'",
        ),
        (
            {"on": {"GO": to("end") | {"conditions": [{"description": "So"}]}}},
            "on.GO.conditions",
            "logic",
        ),
        ({"on": {"GO": 5}}, "on.GO", "must be"),
        ({"after": {"5 parsecs": "end"}}, "after.5 parsecs", "is no delay"),
        ({"after": {"0": "end"}}, "after.0", "above 0"),
        ({"entry": {"emit": "x", "call": "y"}}, "entry", "one thing"),
        ({"entry": {"emmit": "x"}}, "entry.emmit", "did you mean 'emit'"),
        ({"entry": [{"spawn": "kid"}]}, "entry[0].spawn", "no actor 'kid'"),
        ({"entry": {"send": "OG"}}, "entry.send", "no state here takes"),
        ({"entry": {"set": {"x": {"nope": 1}}}}, "entry.set.x", "not a JsonLogic operator"),
        ({"type": "parallel"}, "type", "needs `states`"),
        ({"states": {"x": {}}, "initial_state": "y"}, "initial_state", "no state 'y' within"),
        ({"states": {"x": {"on": {"N": "z"}}}}, "states.x.on.N", "no state 'z'"),
        ({"states": {"x": {}, "y": {}}}, "states.y", "no path leads"),
        ({"states": {"x": {}}, "say": "Hi"}, "", "says nothing itself"),
        ({"invoke": {"tool": "t", "timeout": "soon"}}, "invoke.timeout", "30s"),
        ({"invoke": {"term": leaf("{x}").model_dump()}}, "invoke.term", "'x' is not bound"),
        ({"invoke": {"term": "absent.json"}}, "invoke.term", "no such file"),
    ],
)
def test_a_mistake_is_located(state, path, words):
    first = {"on": {"GO": "end"}, **state}
    errors = inspect_definition(machine({"a": first, "end": END}, on={"OUT": "end"})).errors
    assert [each.path for each in errors] == [f"states.a.{path}".removesuffix(".")]
    assert words in str(errors[0])


def test_the_example_is_clean_and_fits_the_schema():
    assert inspect_definition(ORDER).problems == []
    written = yaml.safe_load(ORDER.read_text().replace(" on:", " 'on':"))
    jsonschema.validate(written, json_schema())


def test_a_term_and_an_actor_may_be_files_and_are_pinned():
    Path("greet.json").write_text(leaf("Greet").model_dump_json())
    work = {"invoke": {"term": "greet.json", "into": "text"}, "transitions": [to("end")]}
    Path("kid.json").write_text(json.dumps(machine({"work": work, "end": END}, name="kid")))
    flow = machine(
        {"a": {"entry": {"spawn": "kid"}, "on": {"X": "a"}}},
        actors={"kid": {"machine": "kid.json"}},
    )
    Program.from_fsm(flow, session="a.db", model="local").start(conversation_id="p")
    for name in ("greet.json", "kid.json"):
        Path(name).unlink()
    again = Program.from_run("p", "a.db", oracle=ScriptedOracle("Hi"), clock=SimulatedClock())
    again.clock.advance(5)
    assert Program.from_run("p/kid", "a.db", model="local").resume("p/kid").context == {
        "text": "Hi"
    }


def test_the_builder_makes_the_same_definition():
    def charge(amount): ...

    kid = Chart("kid")
    kid.state("idle").on("X", do=Action(emit="x"))
    chart = Chart("test", version="5")
    outer, end = chart.state("outer", entry=chart.actor("kid", kid, restarts=1)), chart.final("end")
    waiting, paying = outer.state("waiting"), outer.state("paying")
    waiting.on("PAY", paying, when=get("ok"), set={"n": 1}).after(timedelta(minutes=1), end)
    paying.invoke(charge, {"amount": get("n")}, retries=2, timeout="3s").then(end)
    work = {"tool": "charge", "args": {"amount": get("n")}, "retries": 2, "timeout": 3}
    inner = {
        "waiting": {
            "on": {"PAY": to("outer.paying", logic=get("ok"), set={"n": 1})},
            "after": {"60": "end"},
        },
        "paying": {"invoke": work, "transitions": [to("end")]},
    }
    own = {
        "name": "kid",
        "initial_state": "idle",
        "states": {"idle": {"on": {"X": {"do": {"emit": "x"}}}}},
    }
    states = {"outer": {"entry": {"spawn": "kid"}, "states": inner}, "end": END}
    written = machine(states, actors={"kid": {"machine": own, "restarts": 1}})
    assert chart.build() == load_definition(written)


@pytest.mark.parametrize("draw", [lambda flow: to_text(flow, width=200), to_mermaid, to_dot])
def test_diagrams_show_all_of_it(draw):
    picture = draw(load_definition(ORDER))
    for words in (
        "parallel",
        "on PAY",
        "after 30m",
        "emit reminder",
        "retries 2",
        "when done",
        "DELIVERED",
        "clear card",
    ):
        assert words in picture
    assert picture.count("subgraph") in (0, 4)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"on": {"*": "b"}}, "there are no wildcards"),
        ({"on": {"done.kidd": "b"}}, "did you mean 'kid'"),
        ({"on": {"GO": {"target_state": "b", "when": True}}}, "did you mean 'conditions'"),
        ({"on": {"GO": {"target_state": "b", "set": {"x": {"var": "_event.x"}}}}}, "_event.data.x"),
        ({"entry": [{"spawn": "kid"}, {"stop": "kidd"}], "on": {"GO": "b"}}, "no child is 'kidd'"),
        ({"states": {"x": {}}, "transitions": [{"target_state": "b"}]}, "`type: final`"),
    ],
)
def test_a_way_on_that_would_be_waited_for_in_vain_is_found(state, words):
    kid = {"name": "kid", "initial_state": "x", "states": {"x": {}}}
    chart = {"name": "c", "initial_state": "a", "states": {"a": state, "b": {}}}
    report = inspect_definition({**chart, "actors": {"kid": {"machine": kid}}})
    assert words in "\n".join(map(str, report.problems))
