"""Machines of format 4.1, and a model that reads `key=value` from the message."""

import re

from fsm_llm import API, FieldExtractionResponse, LLMInterface, ResponseGenerationResponse
from fsm_llm.testing import FunctionOracle
from tests.bots import machine, to


def asking(name, *keys):
    """One state for each key, then `done`."""
    states = {
        key: {
            "required_context_keys": [key],
            "response_instructions": f"Ask for {key}",
            "transitions": [to(after, needs=[key])],
        }
        for key, after in zip(keys, [*keys[1:], "done"], strict=True)
    }
    return machine({**states, "done": {"response_instructions": "Bye"}}, name=name, version="4.1")


SIGNUP, ADDRESS = asking("signup", "name", "age"), asking("address", "town")


def values_in(text):
    return dict(re.findall(r"(\w+)=(\w+)", text))


def answer(request):
    last = request.messages[-1]["content"]
    return values_in(last) if request.schema else re.search(r"Ask for \w+|Bye", last)[0]


def signup(**settings):
    return API(SIGNUP, **{"oracle": FunctionOracle(answer), **settings})


class Parrot(LLMInterface):
    def generate_response(self, request):
        task = request.system_prompt.rpartition("Ask for ")[2]
        return ResponseGenerationResponse(message=f"{request.user_message}|{task}", reasoning="")

    def extract_field(self, request):
        value = values_in(request.user_message).get(request.field_name)
        sure = value != "maybe"
        return FieldExtractionResponse(field_name=request.field_name, value=value, confidence=sure)
