"""What one call of a leaf may cost, and what is known of its answer."""

from __future__ import annotations

from collections.abc import Callable

from fsm_llm.runtime.answers import MAX_CALLS
from fsm_llm.runtime.oracle import ModelFacts, framing, least_tokens, most_tokens
from fsm_llm.runtime.planner.cost import Cost, of_call
from fsm_llm.runtime.planner.operators import at_path
from fsm_llm.runtime.planner.values import (
    ANY,
    Fields,
    Items,
    Unknown,
    Value,
    answer_to,
    is_known,
    size_of,
)
from fsm_llm.runtime.template import Template, as_text
from fsm_llm.runtime.terms import Leaf

# The facts of the model that a leaf names, or of the program's own.
Models = Callable[[str | None], ModelFacts]
_WIDEST_SPEC = 1400  # a padding of three digits, and the largest float in full


class Prompt:
    def __init__(self, leaf: Leaf, models: Models) -> None:
        self.model, self.template = models(leaf.model_override), Template(leaf.template)
        texts = [leaf.system or "", *(text for _, text in leaf.examples), self.template.fixed]
        self.characters = sum(map(len, texts))
        added = framing(len(texts), leaf.json_schema, [each.model_dump() for each in leaf.tools])
        self.tokens = sum(map(most_tokens, texts)) + added
        self.chats = [name for name in (leaf.history_var, leaf.messages_var) if name]
        self.answer = _answer(leaf, self.model.max_tokens)

    def cost(self, lookup: Callable[[str], Value]) -> Cost:
        characters, most = self.characters, float(self.tokens)
        for hole in self.template.holes:
            if is_known(root := lookup(hole.name)):
                text = hole.fill(root, as_text)
                characters, most = characters + len(text), most + most_tokens(text)
                continue
            value = at_path(root, hole.path)
            characters += value.characters if isinstance(value, Unknown) and not hole.spec else 0
            size = size_of(value)
            most += (4 * size + 4 if hole.quoted else size) + _WIDEST_SPEC * bool(hole.spec)
        # As JSON, a message takes more than its framing does.
        most += sum(size_of(lookup(name)) for name in self.chats)
        return of_call(self.model, least_tokens(characters), most)


def _answer(leaf: Leaf, tokens: int) -> Value:
    if leaf.tools:
        calls = Items(0, MAX_CALLS, Unknown(2 * tokens + 100), 2 * tokens + 100 * MAX_CALLS)
        return Fields({"text": Unknown(tokens, is_text=True), "calls": calls}, None, calls.size)
    if leaf.json_schema is None:
        value: Value = Unknown(tokens, is_text=True)
    elif leaf.lenient:
        value = Unknown(2 * tokens)
    else:
        value = answer_to(leaf.json_schema, leaf.json_schema, tokens)
    return Fields({"value": value, "logprobs": ANY}) if leaf.logprobs else value
