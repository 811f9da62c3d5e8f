"""The strict form, and the steps down from it."""

import json
from typing import Any, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from fsm_llm.oracles import connect
from fsm_llm.types import ProviderError
from tests.oracles.calls import CITY, Caller
from tests.servers import ChatServer, Fault


class Stop(BaseModel):
    kind: Literal["stop"] = "stop"
    title: str = Field(min_length=1, description="A property named like a keyword")
    nights: int = Field(1, ge=0)


class Flight(BaseModel):
    kind: Literal["flight"]
    cabin: Literal["economy", "business"] = "economy"


class Trip(BaseModel):
    home: Stop = Field(Stop(title="Home"), description="Where it starts")
    legs: list[Stop | Flight]
    last: Stop | Flight = Field(discriminator="kind")
    then: "Trip | None" = None


class Tagged(BaseModel):
    tags: dict[str, str]


class Anything(BaseModel):
    value: Any


class Pair(BaseModel):
    point: tuple[int, str]


def forms(server):
    """How each request asked for JSON."""
    wanted = [body.get("response_format", {"type": "prompt"}) for body in server.requests]
    return ["strict" if w.get("json_schema", {}).get("strict") else w["type"] for w in wanted]


def sent_schema(server):
    return server.requests[-1]["response_format"]["json_schema"]["schema"]


def test_a_nested_model_passes_a_strict_server_with_optional_parts_nullable(serve):
    stop = {"kind": None, "title": "Rome", "nights": None}
    trip = {"home": None, "legs": [stop], "last": {"kind": "flight", "cabin": None}, "then": None}
    server, oracle = serve(trip, strict=True)
    Caller()(oracle, schema=Trip.model_json_schema())
    assert forms(server) == ["strict"]
    validator = jsonschema.Draft202012Validator(sent_schema(server))
    assert validator.is_valid(trip | {"then": trip})
    assert not validator.is_valid(trip | {"legs": None})
    assert not validator.is_valid(trip | {"legs": [stop | {"title": None}]})


def test_a_dialogs_schema_passes_a_strict_server(serve):
    scalar = {"type": ["string", "number", "boolean", "null"]}
    fact = {"type": "object", "properties": {"name": {"type": "string"}, "value": scalar}}
    properties = {
        "day": {"type": ["string", "null"], "format": "date", "examples": ["2030-01-01"]},
        "move": {"enum": ["pay", None]},
        "other": {"type": ["array", "null"], "items": fact, "maxItems": 5},
    }
    server, oracle = serve({}, strict=True)
    Caller()(oracle, schema={"type": "object", "properties": properties})
    assert forms(server) == ["strict"]
    jsonschema.validate(dict.fromkeys(properties), sent_schema(server))


@pytest.mark.parametrize(
    "schema",
    [
        *(kind.model_json_schema() for kind in (Tagged, Anything, Pair)),
        {"type": "object"},
        {"type": "array", "items": {"type": "string"}},
    ],
    ids=["free-dict", "any", "tuple", "any-object", "array"],
)
def test_a_schema_without_a_strict_form_goes_as_it_is_and_alone(serve, schema):
    server, oracle = serve({}, strict=True)
    Caller()(oracle, schema=schema)
    assert sent_schema(server) == schema
    Caller()(oracle, schema=CITY)
    assert forms(server) == ["json_schema", "strict"]


@pytest.mark.parametrize(
    ("rejected", "tried"),
    [
        ("strict", ["strict", "json_schema"]),
        ("json_schema", ["strict", "json_schema", "json_object"]),
        ("response_format", ["strict", "json_schema", "json_object", "prompt"]),
    ],
)
def test_steps_down_and_remembers(serve, ask, rejected, tried):
    server, oracle = serve({"city": "Rome"}, rejects=[rejected], retries=0)
    assert json.loads(ask(oracle, schema=CITY)) == {"city": "Rome"}
    ask(oracle, "To Rome", Flight.model_json_schema())
    assert forms(server) == [*tried, tried[-1]]
    assert ask.requests == len(server.requests)
    *rules, said = server.requests[-1]["messages"]
    assert said == {"role": "user", "content": "To Rome"}
    assert ("cabin" in str(rules)) == (tried[-1] != "json_schema")


def test_one_invalid_schema_steps_down_alone(serve):
    server, oracle = serve(Fault(400, "Invalid schema for response_format: too many enums"), {})
    for schema in (CITY, Flight.model_json_schema(), CITY):
        Caller()(oracle, schema=schema)
    assert forms(server) == ["strict", "json_schema", "strict", "json_schema"]


def test_a_rejection_that_no_step_cures_is_forgotten(serve):
    server, oracle = serve(*[Fault(400, "no model called schema-7b")] * 4, {})
    with pytest.raises(ProviderError, match="schema-7b"):
        Caller()(oracle, schema=CITY)
    Caller()(oracle, schema=CITY)
    assert forms(server)[-2:] == ["prompt", "strict"]


def test_rejected_parameters_are_adapted_and_remembered(serve):
    server, oracle = serve("Rome", rejects=["temperature", "max_tokens", "stream_options"])
    ask = Caller("blocking-stream")
    assert ask(oracle) == ask(oracle) == "Rome"
    assert ask.requests == len(server.requests) == 5
    assert server.requests[-1]["max_completion_tokens"] == 1000


def test_system_messages_become_user_turns_for_a_template_that_rejects_them(serve):
    server, oracle = serve(Fault(400, "System message must be at the beginning."), "Rome")
    roles = ["system", "user", "assistant", "system", "user"]
    Caller()(oracle, [{"role": role, "content": str(n)} for n, role in enumerate(roles)])
    turns = [(message["role"], message["content"]) for message in server.requests[-1]["messages"]]
    assert turns == [("user", "0\n\n1"), ("assistant", "2"), ("user", "3\n\n4")]


def test_ollama_gets_the_schema_as_it_is():
    with ChatServer({}) as server:
        Caller()(connect("ollama/x", api_base=server.origin), schema=CITY)
    assert (forms(server), sent_schema(server)) == (["json_schema"], CITY)
