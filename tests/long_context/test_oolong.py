"""Records in the shape of OOLONG's, made up for these tests."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from fsm_llm import FSMError, Program
from fsm_llm.stdlib.long_context.oolong import load_and_convert, score, score_answer, term_for
from fsm_llm.testing import FunctionOracle
from tests.long_context.test_reading import labelling

LINES = [
    f"Date: May {n}, 2024 || User: 7 || Instance: {'WIN é' if n % 4 else 'hi'}"
    for n in range(1, 21)
]
FORM = (
    "Give your final answer in the form 'Label: answer' "
    "where answer is one of the labels: ham, spam."
)


def row(number, **more):
    return {
        "id": number,
        "context_window_text": "\n".join(LINES),
        "question": f"In the above data, which of the labels is the most common? {FORM}",
        "answer": "['spam']",
        "answer_type": "ANSWER_TYPE.LABEL",
        "task_group": "counting",
        "task": "MOST" if number % 2 else "LEAST",
        "context_len": 1024 * number,
        **more,
    }


def saved(rows, encoding="utf-8", end="\n"):
    lines = (json.dumps(each, ensure_ascii=False) + end for each in rows)
    Path("rows.jsonl").write_bytes("".join(lines).encode(encoding))
    return "rows.jsonl"


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n")]
)
def test_a_record_is_loaded_answered_and_scored(encoding, end):
    path = saved([row(1), row(2, answer=""), row(3, question=None)], encoding, end)
    (record,) = load_and_convert("synth", "test", path=path)
    assert (record["id"], record["task"]) == ("oolong-synth-test-counting-MOST-1", "aggregate")
    model = FunctionOracle(labelling(lambda text: "spam" if "WIN é" in text else "ham"))
    result = Program.from_term(term_for(record, tau=300), oracle=model).invoke(inputs=record)
    assert (result.value, score(result.value, record), len(result.sources)) == ("spam", 1, 15)
    assert load_and_convert("synth", "test", path=saved([record])) == [record]


def test_each_task_is_drawn_by_the_seed():
    path = saved(map(row, range(40)))

    def ids(**how):
        records = load_and_convert("synth", "test", path=path, **how)
        return [each["metadata"]["oolong_id"] for each in records]

    assert sorted(n % 2 for n in ids(limit_per_task=3)) == [0, 0, 0, 1, 1, 1]
    assert ids(limit_per_task=3) == ids(limit_per_task=3) != ids(limit_per_task=3, seed=1)
    assert ids(max_context_len=2048) == [0, 1, 2]


def test_the_hub_is_asked_through_datasets(monkeypatch):
    asked = []

    def load_dataset(*args, **keywords):
        asked.append((args, keywords))
        return [row(5, question_type="rolls", campaign="two", answer="12")]

    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(load_dataset=load_dataset))
    (record,) = load_and_convert("real", "test", limit_per_task=1)
    assert asked == [(("oolongbench/oolong-real", "dnd"), {"split": "test", "streaming": True})]
    assert record["id"] == "oolong-real-test-rolls-5"
    assert (score("So \\boxed{11}", record), score("12", record)) == (0.75, 0)
    assert score("\\boxed{\\text{a, c}}", {**record, "answer": "a, b"}) == 0.5
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(FSMError, match="'oolong' extra"):
        load_and_convert("real", "test")


def test_a_broken_line_is_located():
    Path("rows.jsonl").write_text('{}\n{"id": }\n')
    with pytest.raises(FSMError, match=r"rows.jsonl: line 2, column 8: .*one JSON object a line"):
        load_and_convert("synth", "test", path="rows.jsonl")


@pytest.mark.parametrize(
    ("output", "gold", "kind", "points"),
    [
        ("Answer: **[47]**", "[47]", "NUMERIC", 1),
        ("45", "[47]", "NUMERIC", 0.5625),
        ("After counting them all I get 46", "[47]", "NUMERIC", 0.75),
        ("many", "[47]", "NUMERIC", 0),
        ("Label: Spam", "['spam']", "LABEL", 0),
        ("Answer: ham is more common than spam", "['more common than']", "COMPARISON", 1),
        ("less common than", "['more common than']", "COMPARISON", 0),
        ("Date: 01/05/2020", "[datetime.date(2020, 1, 5)]", "DATE", 1),
        ("Date: soon", "[datetime.date(2020, 1, 5)]", "DATE", 0),
    ],
)
def test_the_benchmarks_scores(output, gold, kind, points):
    record = {"answer": gold, "metadata": {"oolong_answer_type": f"ANSWER_TYPE.{kind}"}}
    assert score(output, record) == points


def test_the_plainer_scores():
    assert score_answer(" Spam ", "spam")
    assert [score_answer("it is spam", "spam", mode=m) for m in ("exact", "substring")] == [0, 1]
    assert score_answer("it is spam", "spam", mode="f1_token")
    assert not score_answer("it is surely spam", "spam", mode="f1_token")
