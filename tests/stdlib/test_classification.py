import asyncio

import pytest

from fsm_llm import Program, abs_, fmap, load_term
from fsm_llm.stdlib.classification import (
    READERS,
    ClassificationPromptConfig,
    ClassificationResponseError,
    ClassificationSchema,
    Classifier,
    HierarchicalClassifier,
    HierarchicalSchema,
    IntentDefinition,
    SchemaValidationError,
    classify_hierarchical_term,
    classify_term,
)
from fsm_llm.testing import FunctionOracle, ScriptedOracle
from fsm_llm.types import InputError, ProviderError
from tests.servers import ChatServer
from tests.stdlib.intents import BANK, answering, schema_of, weighed

PAY = {"intent": "pay", "confidence": 0.9}
SHOP = HierarchicalSchema(
    domain_schema=schema_of("bills", "sales desk", "other"),
    intent_schemas={"bills": BANK, "sales desk": schema_of("buy", "browse")},
)


def test_a_plain_dict_is_an_answer():
    said = PAY | {"reasoning": "Says so.", "entities": {"sum": 40, "to": "Ann", "on": None}}
    classifier = Classifier(BANK, oracle=FunctionOracle(lambda request: said))
    result = classifier.classify("Pay Ann 40")
    assert result.model_dump() == {
        "intent": "pay",
        "confidence": 0.9,
        "confidence_source": "self_reported",
        "entities": {"sum": "40", "to": "Ann", "on": None},
        "out_of_scope": False,
        "reasoning": "Says so.",
    }
    assert asyncio.run(classifier.aclassify("Pay Ann 40")) == result


def test_the_prompt_is_fixed_and_the_message_is_a_turn_of_its_own():
    intents = [
        IntentDefinition(name="pay", description="Pay {a} bill", examples=["Settle {it}"]),
        IntentDefinition(name="other", description="The rest"),
    ]
    oracle = ScriptedOracle(PAY, PAY)
    classifier = Classifier({"intents": intents, "fallback_intent": "other"}, oracle=oracle)
    classifier.classify("one")
    classifier.classify(" {два}\n")
    first, second = oracle.requests
    assert second.messages == [first.messages[0], {"role": "user", "content": " {два}\n"}]
    assert "pay: Pay {a} bill" in first.messages[0]["content"]
    assert '"Settle {it}" -> pay' in first.messages[0]["content"]
    assert first.schema["properties"]["intent"]["enum"] == ["pay", "other"]
    assert list(first.schema["properties"]) == ["intent", "confidence", "entities", "reasoning"]


def test_settings_reach_the_provider():
    config = ClassificationPromptConfig(include_entities=False, include_reasoning=False)
    with ChatServer(PAY, strict=True) as server:
        for more in ({}, {"temperature": 0.3, "max_tokens": 20}):
            Classifier(BANK, "openai/x", api_base=server.url, config=config, **more).classify("Pay")
    assert [(b["temperature"], b["max_tokens"]) for b in server.requests] == [(0, 512), (0.3, 20)]
    asked = server.requests[0]["response_format"]["json_schema"]["schema"]
    assert list(asked["properties"]) == ["intent", "confidence"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ({"intent": "other", "confidence": 0.8}, ("other", 0.8, True)),
        ({"intent": "weather", "confidence": 0.8}, ("other", 0, True)),
        ({"intent": " PAY", "confidence": 0.8, "entities": []}, ("pay", 0.8, False)),
        ('```json\n{"intent": "pay", "confidence": 0.8}\n```', ("pay", 0.8, False)),
    ],
)
def test_labels(said, expected):
    result = answering(said).classify("Hm")
    assert (result.intent, result.confidence, result.out_of_scope) == expected


@pytest.mark.parametrize("method", ["classify", "classify_multi"])
@pytest.mark.parametrize("said", ["Pay, I think", '{"intent": ', {}, {"intents": 3}, ["pay"]])
def test_an_answer_without_an_intent_is_an_error(said, method):
    with pytest.raises(ClassificationResponseError):
        getattr(answering(said), method)("Hm")


def test_a_providers_failure_keeps_its_class():
    with pytest.raises(ProviderError):
        answering(ProviderError("down")).classify("Hm")


@pytest.mark.parametrize("message", [None, 3, "", " \n"])
def test_a_message_must_be_text(message):
    with pytest.raises(InputError, match="the message to classify"):
        answering().classify(message)


def test_the_threshold_is_the_schemas():
    classifier = Classifier(
        schema_of("pay", "other", confidence_threshold=0.95), oracle=ScriptedOracle(PAY)
    )
    result = classifier.classify("Pay")
    assert classifier.is_low_confidence(result)
    assert not result.is_low_confidence


def test_several_intents_are_ranked_merged_and_bounded():
    said = [
        {"intent": "bill_due", "confidence": 0.7},
        {"intent": "pay", "confidence": 0.5, "entities": {"to": "Ann"}},
        {"intent": "pay", "confidence": 0.9, "entities": {"sum": "4"}},
        {"intent": "other", "confidence": 0.1},
    ]
    classifier = answering(*[{"intents": said}] * 2, config={"max_intents": 2})
    result = classifier.classify_multi("Both")
    assert [(s.intent, s.confidence) for s in result.intents] == [("pay", 0.9), ("bill_due", 0.7)]
    assert result.primary.entities == {"to": "Ann", "sum": "4"}
    assert asyncio.run(classifier.aclassify_multi("Both")) == result


def test_no_intents_is_out_of_scope():
    assert answering({"intents": []}).classify_multi("Hm").primary.out_of_scope


def test_a_hierarchy_offers_only_the_domains_intents():
    oracle = ScriptedOracle({"intent": "sales desk"}, {"intent": "buy"})
    result = asyncio.run(HierarchicalClassifier(SHOP, oracle=oracle).aclassify("A hat"))
    assert (result.domain.intent, result.intent.intent) == ("sales desk", "buy")
    assert oracle.requests[1].schema["properties"]["intent"]["enum"] == ["buy", "browse"]


def test_the_fallback_domain_takes_one_call():
    result = HierarchicalClassifier(SHOP, oracle=ScriptedOracle({"intent": "other"})).classify("Hm")
    assert result.intent == result.domain
    assert result.intent.out_of_scope


def test_every_call_is_a_leaf():
    program = Program.from_term(classify_hierarchical_term(SHOP), oracle=ScriptedOracle())
    names = [name.split("_", 2)[2] for name in program.leaves]
    assert names == ["domain", "intent_bills", "intent_sales_desk"]


def test_a_term_maps_over_messages():
    oracle = FunctionOracle(lambda request: {"intent": request.messages[-1]["content"]})
    term = fmap(abs_("line", classify_term(BANK, message_var="line")), "lines")
    result = Program.from_term(term, oracle=oracle).invoke(inputs={"lines": ["pay", "bill_due"]})
    assert [each["intent"] for each in result.value] == ["pay", "bill_due"]
    assert result.oracle_calls == 2


def test_a_term_loads_from_json_with_its_reader():
    term = load_term(classify_term(BANK).model_dump_json())
    program = Program.from_term(term, oracle=ScriptedOracle(PAY), tools=READERS)
    assert program.invoke(inputs={"message": "Pay"}).value["intent"] == "pay"


def test_a_stored_run_keeps_its_confidence_and_replays():
    answer = weighed('{"intent": "', {"other": 0.75, "pay": 0.25}, '"}')
    program = answering(answer, session="sqlite:///runs.db").program
    for _ in range(2):
        result = program.invoke(inputs={"message": "Hm"}, conversation_id="one")
        assert result.value["confidence"] == pytest.approx(0.75)
    assert program.runs.replay("one", strict=True).matches


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: schema_of("only"), "2 to 15 intents, not 1"),
        (lambda: schema_of(*"abcdefghijklmnop"), "HierarchicalSchema"),
        (lambda: schema_of("pay", "Pay", "other"), "two intents are named 'pay'"),
        (lambda: schema_of('a"b', " "), r"(?s)intents\[0\].name.*quote.*intents\[1\].name"),
        (lambda: schema_of("a", "b", confidence_threshold=60), "confidence_threshold"),
        (lambda: ClassificationSchema(intents=BANK.intents, fallback_intent="othr"), "'other'"),
        (lambda: IntentDefinition(name="a", description="b", example=["c"]), "'examples'"),
        (lambda: IntentDefinition(name="a", description="b", examples="c"), "valid list"),
        (lambda: HierarchicalSchema(domain_schema=BANK, intent_schemas={}), "nothing for bill_due"),
        (lambda: HierarchicalSchema(domain_schema=BANK, intent_schemas={"py": BANK}), "'pay'"),
        (lambda: Classifier(SHOP), "expected a ClassificationSchema"),
        (lambda: ClassificationPromptConfig(max_intents=6), "max_intents"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(SchemaValidationError, match=words):
        make()
