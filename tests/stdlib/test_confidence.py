import pytest

from tests.stdlib.intents import answering, weighed

OPEN = '{"intent": "'


@pytest.mark.parametrize(
    ("tokens", "confidence"),
    [
        pytest.param([OPEN, {"other": 0.7, "pay": 0.3}, '"}'], 0.7, id="first token"),
        pytest.param(
            [OPEN, {"bill": 0.8, "pay": 0.2}, {"_due": 0.5, "_bal": 0.5}, '"}'],
            0.4,
            id="labels that begin alike",
        ),
        pytest.param([OPEN, "pay", {'"}': 0.6, "_l": 0.4}], 0.6, id="a label that begins another"),
        pytest.param(
            [OPEN, {"other": 0.3, "weather": 0.6, "pay": 0.1}, '"}'], 0.75, id="not a label"
        ),
        pytest.param([OPEN, {"other": 0.5, "oth": 0.3, "p": 0.2}, '"}'], 0.8, id="two spellings"),
        pytest.param([OPEN, {"other": 0.4}, '"}'], 0.4, id="weight that is not listed"),
        pytest.param(
            ['{"intent":', {'"other': 0.6, '"pay': 0.2, " ": 0.2}, '"}'], 0.75, id="with its quote"
        ),
        pytest.param(
            [OPEN, "oth", {"er": 0.1}, '", "confidence": ', {"1": 0.2}, "}"], 1, id="once decided"
        ),
        pytest.param(
            ["<think>", OPEN, "other", '"}</think>', OPEN, {"other": 0.7, "pay": 0.3}, '"}'],
            0.7,
            id="after a draft",
        ),
    ],
)
def test_confidence_is_measured(tokens, confidence):
    result = answering(weighed(*tokens)).classify("Hm")
    assert (result.confidence, result.confidence_source) == (pytest.approx(confidence), "logprobs")


def test_tokens_that_do_not_spell_the_label_leave_the_models_word():
    answer = weighed("\ufffd") | {"text": '{"intent": "pay", "confidence": 0.8}'}
    result = answering(answer).classify("Hm")
    assert (result.confidence, result.confidence_source) == (0.8, "self_reported")


@pytest.mark.parametrize(
    ("said", "confidence"),
    [(1, 1), ("0.5", 0.5), (85, 0.85), ("5%", 0.05), (1.2, 1), (-1, 0)],
)
def test_the_models_word_is_brought_into_range(said, confidence):
    result = answering({"intent": "pay", "confidence": said}).classify("Hm")
    assert (result.confidence, result.confidence_source) == (confidence, "self_reported")


@pytest.mark.parametrize("said", [None, "high", "nan", True])
def test_no_figure_is_low_confidence(said):
    result = answering({"intent": "pay", "confidence": said}).classify("Hm")
    assert (result.intent, result.confidence, result.confidence_source) == ("pay", 0, "none")


def test_in_a_list_order_is_no_doubt_but_ending_sooner_is():
    answer = weighed(
        '{"intents": [' + OPEN,
        {"other": 0.5, "bill": 0.4, "pay": 0.1},
        {'"},': 0.6, '"}]}': 0.4},
        " " + OPEN,
        "bill_due",
        '"}]}',
    )
    scores = answering(answer).classify_multi("Both").intents
    assert {s.intent: s.confidence for s in scores} == pytest.approx(
        {"other": 0.9, "bill_due": 0.6}
    )
