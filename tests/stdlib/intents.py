"""A schema, and answers with logprobs, for the classification tests."""

import math

from fsm_llm.stdlib.classification import ClassificationSchema, Classifier
from fsm_llm.testing import ScriptedOracle


def schema_of(*names, **more):
    """The last name is the fallback."""
    intents = [{"name": name, "description": f"About {name}"} for name in names]
    return ClassificationSchema(intents=intents, fallback_intent=names[-1], **more)


BANK = schema_of("bill_due", "bill_balance", "pay", "pay_later", "other")


def answering(*answers, **settings):
    return Classifier(BANK, oracle=ScriptedOracle(*answers), **settings)


def weighed(*tokens):
    """A token is text that the model was sure of, or a dict of chances with its choice first."""
    logprobs = []
    for token in tokens:
        chances = {token: 1} if isinstance(token, str) else token
        top = {text: math.log(chance) for text, chance in chances.items()}
        chosen = next(iter(top))
        logprobs.append({"token": chosen, "logprob": top[chosen], "top": top})
    return {"text": "".join(token["token"] for token in logprobs), "logprobs": logprobs}
