import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from fsm_llm import Program, leaf
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import EmptyAnswerError, LLMResponseError, RefusalError


class Trip(BaseModel):
    city: str
    nights: int = 1
    note: str | None = None


def ask(answer, schema=Trip):
    oracle = ScriptedOracle(answer)
    return Program.from_term(leaf("Go", schema=schema), oracle=oracle).invoke().value


@pytest.mark.parametrize(
    "answer",
    [
        {"city": "Rome"},
        '\n{"city": "Rome", "nights": null, "note": null}',
        '```json\n{"city": "Rome"}\n```',
        'Sure [1]! Using {braces}: {"city": "Rome"} Hope that helps.',
        'Maybe {"city": "Oslo"}? No: {"city": "Rome"}',
        '<think>{"city": "Oslo"} or {"city": </think>{"city": "Rome"}',
        'draft {"city": "Oslo"}</think>\n{"city": "Rome"}',
        'Like {"city": ...}, so: {"city": "Rome"}',
    ],
)
def test_the_final_json_is_read(answer):
    assert ask(answer) == {"city": "Rome", "nights": 1, "note": None}


def test_a_tag_inside_a_value_is_text():
    assert ask('{"city": "</think><think>"}')["city"] == "</think><think>"


@pytest.mark.parametrize(
    ("answer", "error", "words"),
    [
        ("I'm sorry, I can't help with that.", RefusalError, "prose"),
        ("", EmptyAnswerError, "empty"),
        (None, EmptyAnswerError, "empty"),
        ('<think>{"city": "Oslo"}', EmptyAnswerError, "empty"),
        ('{"was": {"city": "Oslo"}, "city": "Ro', LLMResponseError, "broken JSON"),
        ('Draft {"city": "Oslo"}. Final: {"city": "Ro', LLMResponseError, "broken JSON"),
        ("[" * 100_000, LLMResponseError, "broken JSON"),
        ('{"city": 7}', LLMResponseError, r"\$.city"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_answer_yields_no_value(answer, error, words):
    with pytest.raises(error, match=words):
        ask(answer)


def test_a_schema_may_be_named_by_its_path():
    assert leaf("Go", schema_ref="fsm_llm.machine.Transition").json_schema["required"] == [
        "target_state"
    ]


class Pieces:
    def __init__(self, pieces):
        self.pieces = pieces

    def ask(self, request, watcher):
        for piece in self.pieces:
            watcher.text(piece)
        return "".join(self.pieces)

    async def aask(self, request, watcher):
        return self.ask(request, watcher)


@given(st.lists(st.integers(0, 70), max_size=20))
def test_thoughts_never_reach_the_reader_however_the_stream_is_cut(cuts):
    text = "\n<think>secret plan</think>\nIs 1 < 2? <thinking>more</thinking>Yes <b>\n"
    cuts = [0, *sorted(cuts), len(text)]
    pieces = [text[a:b] for a, b in itertools.pairwise(cuts)]
    stream = Program.from_term(leaf("Go"), oracle=Pieces(pieces)).stream()
    assert "".join(stream) == stream.result.value == "Is 1 < 2? Yes <b>"
