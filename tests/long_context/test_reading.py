"""The long-context terms, on models that read by rule."""

import asyncio
import re
import subprocess
import sys
import threading
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsm_llm import (
    ConfigurationError,
    FSMError,
    Program,
    ReduceOp,
    aggregate_term,
    count_term,
    leaf,
    let_,
    load_term,
    multi_hop_dynamic_term,
    multi_hop_term,
    niah_padded_term,
    niah_term,
    pairwise_term,
    pieces,
    record,
)
from fsm_llm.stdlib.long_context import (
    aggregate_op,
    aligned_size,
    best_answer_op,
    make_pad_callable,
    make_size_bucket,
    not_found_gate,
)
from fsm_llm.testing import FunctionOracle
from tests.planner.strategies import dice

FILLER = "The tide came in slowly. Gulls stood on the wall, and nobody minded them. "
FIXED = [niah_term, niah_padded_term, aggregate_term, pairwise_term, multi_hop_term, count_term]


def part_in(request):
    return request.messages[-1]["content"].partition("\n\n")[0]


def finding(pattern):
    return lambda request: " ".join(re.findall(pattern, part_in(request))) or "NOT_FOUND"


def run(term, document, answer, **inputs):
    bot = Program.from_term(term, oracle=FunctionOracle(answer), concurrency=1)
    return bot.invoke(inputs={"document": document, **inputs})


def cut(text, tau, **how):
    return list(Program.from_term(pieces("text", tau, **how)).invoke(inputs={"text": text}).value)


@settings(max_examples=200)
@given(st.sampled_from(FIXED), st.integers(0, 700), st.integers(4, 200), st.integers(2, 9))
def test_the_calls_are_known_at_every_length_and_every_k(factory, length, tau, k):
    bot = Program.from_term(factory("What {is} it?", tau=tau, k=k), oracle=dice(length))
    inputs = {"document": (FILLER * 10)[:length]}
    report, result = bot.explain(inputs=inputs), bot.invoke(inputs=inputs)
    assert report.calls == bot.explain(n=length).calls == (result.oracle_calls,) * 2
    assert sum(each.predicted_calls for each in report.plans) == result.oracle_calls
    assert report.tokens_in <= 4000 * result.oracle_calls
    assert (result.plan.k_star, result.plan.tau_star, type(result.value)) == (k, tau, str)
    if factory is niah_padded_term and length:
        assert result.oracle_calls == k**result.plan.depth


@settings(max_examples=200)
@given(st.text("ab .\n語。", max_size=300), st.integers(1, 80), st.sampled_from([None, 2, 7]))
def test_any_quarter_of_tau_is_whole_in_some_piece(text, tau, power):
    found = cut(text, tau, power_of=power)
    assert all(each["text"] == text[each["start"] : each["end"]] for each in found)
    assert all(len(each["text"]) <= tau for each in found)
    for start in range(len(text)):
        end = min(start + max(1, tau // 4), len(text))
        assert any(each["start"] <= start and end <= each["end"] for each in found)


@settings(max_examples=200)
@given(st.lists(st.text("ab .", max_size=9), max_size=60), st.integers(1, 120))
def test_without_overlap_each_character_is_in_one_piece(lines, tau):
    text = "\n".join(lines)
    found = cut(text, tau, overlap=False)
    assert "".join(each["text"] for each in found) == text
    assert all(0 < len(each["text"]) <= tau for each in found)
    assert tau < 44 or not any(each["midline"] for each in found)


def test_pieces_keep_to_sentences_where_they_can_and_else_to_words():
    text = FILLER * 200
    assert all(re.fullmatch(r"[A-Z].*\. ?", each["text"]) for each in cut(text, 512))
    words = set(text.split())
    assert all(words.issuperset(each["text"].split()) for each in cut(text, 64))


@pytest.mark.parametrize("k", [2, 5])
def test_a_needle_is_found_at_every_offset(k):
    needle, hay = "The code is 4-1-7-9.", FILLER * 4
    bot = Program.from_factory(
        niah_term, ["Code?"], {"tau": 80, "k": k}, oracle=FunctionOracle(finding(re.escape(needle)))
    )
    for at in range(len(hay) + 1):
        document = hay[:at] + needle + hay[at:]
        result = bot.invoke(inputs={"document": document})
        assert result.value == needle
        assert result.sources
        assert all(needle in document[start:end] for start, end in result.sources)


@pytest.mark.parametrize("said", ["NOT_FOUND", "not found.", "It does not say: NOT\\_FOUND"])
def test_nothing_found(said):
    result = run(niah_term("Code?", tau=64), FILLER * 3, lambda request: said)
    assert (result.value, result.sources) == ("NOT_FOUND", ())


def test_an_answer_in_its_pieces_words_beats_a_longer_invention():
    def answer(request):
        return "4179" if "4179" in part_in(request) else "Probably something like 1234 or so"

    assert (
        run(niah_term("Code?", tau=100), f"{FILLER * 3}Use 4179. {FILLER}", answer).value == "4179"
    )


def test_findings_are_gathered_once_each_and_in_order():
    document = "".join(f"Ship S{n} docked. {FILLER * 3}" for n in range(5))
    result = run(aggregate_term("Which ships?", tau=100), document, finding(r"S\d"))
    assert result.value == "S0\n- S1\n- S2\n- S3\n- S4"


def test_a_judge_compares_only_real_rivals():
    def answer(request):
        if not request.schema:
            return finding(r"bid \d+")(request)
        a, b = map(int, re.findall(r"bid (\d+)", request.messages[-1]["content"]))
        return {"better": "A" if a > b else "B"}

    document = "".join(f"One bid {n}. {FILLER * 3}" for n in (7, 9, 8))
    term = pairwise_term("Highest?", tau=100, k=3, judge=True)
    result = Program.from_term(term, oracle=FunctionOracle(answer)).invoke(
        inputs={"document": document}, explain=True
    )
    least, most = result.explain.calls
    assert (result.value, result.oracle_calls, most) == ("bid 9", least + 2, 2 * least - 1)


def hopper(request):
    part, _, rest = request.messages[-1]["content"].partition("Known so far")
    if "Ana lives in Turin" in part:
        return "LEAD: Ana lives in Turin"
    return "the Po" if "Turin is on the Po" in part and "Turin" in rest else "NOT_FOUND"


@pytest.mark.parametrize(
    ("term", "sweeps", "value"),
    [
        (multi_hop_term("Ana's river?", 3, tau=120), 3, "the Po"),
        (multi_hop_dynamic_term("Ana's river?", max_hops=5, tau=120), 2, "the Po"),
        (
            multi_hop_dynamic_term("Ana's?", max_hops=5, tau=120, confidence_gate=not_found_gate()),
            1,
            "Ana lives in Turin",
        ),
    ],
)
def test_a_later_sweep_builds_on_an_earlier_one(term, sweeps, value):
    document = f"Turin is on the Po. {FILLER * 5}Ana lives in Turin. {FILLER}"
    result = run(term, document, hopper)
    assert (result.value, result.oracle_calls) == (value, sweeps * len(cut(document, 120)))
    assert any("Ana lives" in document[start:end] for start, end in result.sources)


def labelling(label):
    def answer(request):
        lines = re.findall(r"^(\d+)\. (.*)", part_in(request), re.MULTILINE)
        return "\n".join(f"{number}: {label(text)}" for number, text in lines)

    return answer


LOG = [f"Seen a {'heron' if n % 3 else 'crane'} at post {n}." for n in range(100)]


@pytest.mark.parametrize("tau", [120, 333, 5000])
@pytest.mark.parametrize("joint", ["\n", " ", "\r\n\r\n"])
def test_each_line_or_sentence_is_counted_once(tau, joint):
    document, model = joint.join(LOG), labelling(lambda text: "Yes." if "crane" in text else "no")
    result = run(aggregate_term("How many cranes were seen?", tau=tau), document, model)
    assert result.value == "34"
    assert [document[start:end] for start, end in result.sources] == LOG[::3]


@pytest.mark.parametrize(
    ("question", "labels", "value"),
    [
        ("Which bird is most common?", (), "heron"),
        ("Which is least common?", ("heron", "crane", "stork"), "stork"),
        ("How many are 'heron'?", ("heron", "crane"), "66"),
        ("Is 'crane' more common than 'heron'?", (), "less common than"),
        ("Tally the birds", (), "heron: 66\ncrane: 34"),
        ("How many more heron than crane?", ("heron", "crane"), "heron: 66\ncrane: 34"),
        ("Which is the second most common?", (), "heron: 66\ncrane: 34"),
    ],
)
def test_code_answers_from_the_labels(question, labels, value):
    model = labelling(lambda text: text.split()[2])
    assert run(count_term(question, labels, tau=300), "\n".join(LOG), model).value == value


def test_lines_without_a_label_are_warned_of(caplog):
    assert run(count_term("How many?", tau=99), "a\nb\nc", lambda request: "1: yes").value == "1"
    assert "2 of the lines" in caplog.text


def test_the_inputs_of_earlier_programs_are_taken():
    document = f"S1. {FILLER * 3}S22. {FILLER * 3}"
    given = {"size_bucket": make_size_bucket(100), "best": best_answer_op()}
    assert run(niah_term("?", tau=100), document, finding(r"S\d+"), **given).value == "S22"
    own = aggregate_op(separator=" & ")
    assert (
        run(aggregate_term("?", tau=400), document, finding(r"S\d+"), merge=own).value
        == "S1 S22 & S22"
    )
    first = ReduceOp("first", lambda a, b: a)
    term = niah_term("?", tau=100, reduce_op_name="first")
    assert run(term, document, finding(r"S\d+"), first=first).value == "S1"
    bot = Program.from_term(niah_padded_term("?", tau=100), oracle=FunctionOracle(finding(r"S22")))
    padded = {"raw_document": document, "pad_to_aligned": make_pad_callable(100, 2)}
    assert bot.invoke(inputs=padded).value == "S22"
    assert len(padded["pad_to_aligned"](document)) == aligned_size(len(document), 100, 2) == 800


def test_it_is_a_term_like_any_other():
    term = let_("code", niah_term("Code?", tau=80), leaf("Spell {code}"))
    loaded = load_term(term.model_dump_json())
    result = run(loaded, f"{FILLER}4179", lambda request: finding(r"(?:Spell )?4179")(request))
    assert result.value == "Spell 4179"


@pytest.mark.parametrize("document", [b"bytes", None, ["a"]])
def test_a_document_must_be_text(document):
    with pytest.raises(FSMError, match="must be text"):
        run(niah_term("?"), document, finding("x"))


@pytest.mark.parametrize("slip", [{"tau": 0}, {"k": 1}, {"tau": "9"}, {"question": " "}])
def test_a_slip_in_the_arguments(slip):
    with pytest.raises(ConfigurationError, match=next(iter(slip))):
        niah_term(**{"question": "?", **slip})


def test_pieces_are_read_at_the_same_time_and_progress_is_told():
    meeting, told = threading.Barrier(8, timeout=20), []
    model = FunctionOracle(lambda request: (meeting.wait(), "NOT_FOUND")[1])
    bot = Program.from_term(niah_padded_term("?", tau=100), oracle=model)
    given = {"inputs": {"document": FILLER * 4}, "progress": lambda *counts: told.append(counts)}
    bot.invoke(**given)
    asyncio.run(bot.ainvoke(**given))
    assert told == [(done, 8) for done in range(9)] * 2


def test_a_long_text_is_never_copied():
    document = FILLER * 100_000
    bot = Program.from_term(niah_term("?", tau=8000), oracle=FunctionOracle(finding("4179")))
    bot.invoke(inputs={"document": FILLER})
    tracemalloc.start()
    try:
        assert bot.invoke(inputs={"document": document}).oracle_calls > 1000
        assert tracemalloc.get_traced_memory()[1] < len(document) / 3
    finally:
        tracemalloc.stop()


JOB = """
import os, sys
from fsm_llm import Program, niah_term
from fsm_llm.testing import FunctionOracle

def answer(request):
    part = request.messages[-1]["content"]
    if sys.argv[1] == "die" and "w300" in part:
        os._exit(9)
    print(repr(part), flush=True)
    return "w007" if "w007" in part else "NOT_FOUND"

bot = Program.from_term(
    niah_term("?", tau=100), oracle=FunctionOracle(answer), session="job.db", concurrency=1
)
document = " ".join(f"w{n:03}" for n in range(500))
result = bot.invoke(inputs={"document": document}, conversation_id="job")
assert (result.value, result.sources[0].start) == ("w007", 0)
assert result == bot.resume("job") and bot.runs.replay("job", strict=True).matches
"""


def test_a_killed_job_goes_on_where_it_was():
    first, second = (
        subprocess.run([sys.executable, "-c", JOB, how], capture_output=True, text=True)
        for how in ("die", "live")
    )
    assert (first.returncode, second.returncode) == (9, 0), second.stderr
    asked = (first.stdout + second.stdout).splitlines()
    assert len(first.stdout.splitlines()) > 20
    assert len(asked) == len(set(asked)) == 50


def test_a_long_input_is_stored_whole():
    inputs = {"document": 'a "é\\\n😀 \ud800 ' * 120_000, "n": 1, "other": "b" * 1_100_000}
    bot = Program.from_term(record(a="document", b="other", n="n"), session="a.db", model="local")
    first = bot.invoke(inputs=inputs, conversation_id="job")
    assert bot.invoke(inputs=inputs, conversation_id="job") == first
    assert bot.runs.replay("job").matches
