"""Small machines, and a puppet model to steer them with."""

import json
from pathlib import Path

import pytest

from fsm_llm import Program
from fsm_llm.testing import FunctionOracle

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is absent")
    return SHARED / path


def var(name):
    return {"var": name}


def to(target, *, logic=None, needs=None, **keys):
    """A transition."""
    conditions = [{"logic": logic}] * (logic is not None)
    conditions += [{"requires_context_keys": needs}] * (needs is not None)
    return {"target_state": target, "conditions": conditions, **keys}


def machine(states, **keys):
    """A format 5 machine that starts in its first state."""
    return {
        "name": "test",
        "version": "5",
        "initial_state": next(iter(states)),
        "states": states,
        **keys,
    }


def shop():
    """Item and count, an email address, a confirmation, and an order."""
    return machine(
        {
            "basket": {
                "required_context_keys": ["item", "count"],
                "response_instructions": "BASKET",
                "transitions": [to("contact", needs=["item", "count"])],
            },
            "contact": {
                "required_context_keys": ["email"],
                "response_instructions": "CONTACT",
                "transitions": [
                    to("review", needs=["email"], set={"total": {"*": [var("count"), 5]}})
                ],
            },
            "review": {
                "required_context_keys": ["ok"],
                "say": "{count} {item} for {total}?",
                "transitions": [
                    to("order", logic={"==": [var("ok"), True]}),
                    to("dropped", logic={"==": [var("ok"), False]}),
                ],
            },
            "order": {
                "invoke": {
                    "tool": "place",
                    "args": {"item": var("item"), "count": var("count")},
                    "into": "receipt",
                    "on_error": "failed",
                },
                "transitions": [to("thanks")],
            },
            "thanks": {"response_instructions": "THANKS"},
            "dropped": {"say": "Dropped."},
            "failed": {"say": "Failed."},
        },
        fields={
            "item": {"type": "string"},
            "count": {"type": "integer", "minimum": 1, "maximum": 10},
            "email": {"type": "string", "format": "email"},
            "ok": {"type": "boolean", "confirms": ["item", "count"]},
            "total": {"type": "number", "source": "host"},
            "receipt": {"type": "string", "source": "host"},
        },
    )


class Chat:
    """A conversation in which the test dictates what the model understands and writes."""

    def __init__(self, definition, *, start=True, context=None, **settings):
        self.requests, self.placed = [], []
        self.understood, self.reply = {}, "A reply."
        settings.setdefault("tools", {"place": self._place})
        self.bot = Program.from_fsm(definition, oracle=FunctionOracle(self._answer), **settings)
        self.turn = self.bot.start(context) if start else None

    def _place(self, item, count):
        self.placed.append((item, count))
        return "R-1"

    def _answer(self, request):
        self.requests.append(request)
        answer = self.understood if request.schema else self.reply
        if isinstance(answer, Exception):
            raise answer
        return answer

    @property
    def id(self):
        return self.turn and self.turn.conversation_id

    def say(self, message, understood=None, /, **values):
        self.understood = values if understood is None else understood
        self.turn = self.bot.invoke(message=message, conversation_id=self.id)
        return self.turn

    def to_review(self):
        return self.say("2 mugs, al@x.org", item="mugs", count=2, email="al@x.org")

    def prompt(self, index=-1):
        return "\n".join(message["content"] for message in self.requests[index].messages)

    def offered(self):
        """The properties of the last understanding call."""
        return [each for each in self.requests if each.schema][-1].schema["properties"]

    def everything_since(self, index):
        """All that a model, a log reader or a transcript reader has seen from that call on."""
        seen = [request.messages for request in self.requests[index:]]
        return json.dumps([seen, self.bot.history(self.id), repr(self.turn)], ensure_ascii=False)
