import asyncio

import pytest

from fsm_llm import Program, leaf, literal
from fsm_llm.stdlib.classification import (
    ClassificationError,
    ClassificationResult,
    IntentRouter,
    IntentScore,
    MultiClassificationResult,
    SchemaValidationError,
    intent_router_term,
)
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import ConfigurationError, InputError
from tests.stdlib.intents import BANK

WAYS = [("pay", 0.6, "paid"), ("bill_due", 0.9, "fell back"), ("pay", 0.59, "asked")]


def saying(text):
    return lambda message, entities: text


def several(**confidences):
    scores = [IntentScore(intent=name, confidence=each) for name, each in confidences.items()]
    return MultiClassificationResult(intents=scores)


@pytest.fixture
def router():
    router = IntentRouter(BANK, clarification_handler=saying("asked"))
    return router.register_many({"pay": saying("paid"), "other": saying("fell back")})


@pytest.mark.parametrize(("intent", "confidence", "expected"), WAYS)
def test_route(router, intent, confidence, expected):
    assert (
        router.route("Hm", ClassificationResult(intent=intent, confidence=confidence)) == expected
    )


@pytest.mark.parametrize(("intent", "confidence", "expected"), WAYS)
def test_the_term_goes_the_same_ways(intent, confidence, expected):
    branches = {"pay": literal("paid"), "other": literal("fell back")}
    term = intent_router_term(BANK, branches, clarify=literal("asked"))
    oracle = ScriptedOracle({"intent": intent, "confidence": confidence})
    assert Program.from_term(term, oracle=oracle).invoke(inputs={"message": "Hm"}).value == expected


def test_a_branch_reads_the_classification():
    branches = {"pay": leaf("Thank {classification.entities.to}"), "other": literal("Sorry")}
    said = {"intent": "pay", "confidence": 1, "entities": {"to": "Ann"}}
    oracle = ScriptedOracle(said, "Done", said | {"confidence": 0.1})
    program = Program.from_term(intent_router_term(BANK, branches), oracle=oracle)
    assert [program.invoke(inputs={"message": "Pay"}).value for _ in "12"] == ["Done", "Sorry"]
    assert oracle.requests[1].messages[-1]["content"] == "Thank Ann"


def test_route_multi_skips_low_confidence(router):
    assert router.route_multi("Hm", several(pay=0.9, other=0.8, bill_due=0.2)) == [
        "paid",
        "fell back",
    ]


def test_async_handlers_are_awaited(router):
    async def due(message, entities):
        return message, entities

    router.register("bill_due", due)
    routed = router.aroute_multi("Hm", several(bill_due=0.9, pay=0.8))
    assert asyncio.run(routed) == [("Hm", {}), "paid"]


def test_validate_lists_intents_without_a_handler(router):
    assert router.validate() == ["bill_due", "bill_balance", "pay_later"]


def test_without_a_clarification_handler_it_asks_again():
    assert IntentRouter(BANK).route("Hm", several(pay=0.1).primary).endswith("?")


def test_a_missing_handler_is_found_before_any_acts():
    acted = []
    router = IntentRouter(BANK).register("pay", lambda *args: acted.append(args))
    with pytest.raises(ClassificationError, match="'bill_due' or the fallback 'other'"):
        router.route_multi("Hm", several(pay=0.9, bill_due=0.9))
    assert not acted


def test_mistakes_are_named(router):
    with pytest.raises(SchemaValidationError, match="did you mean 'pay'"):
        router.register("pya", print)
    with pytest.raises(ConfigurationError, match="must be a function"):
        router.register("pay", "paid")
    with pytest.raises(InputError, match="takes a ClassificationResult"):
        router.route("Hm", several(pay=1))
    with pytest.raises(SchemaValidationError, match="needs a branch"):
        intent_router_term(BANK, {"pay": literal("paid")})
