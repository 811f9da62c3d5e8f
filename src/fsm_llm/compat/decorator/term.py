"""One turn of an `LLMStateMachine` as a term."""

from __future__ import annotations

from collections.abc import Iterable

from pydantic import BaseModel

from fsm_llm.compat.decorator.models import FSMState
from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import abs_, app, call, case_, chain, field, fix, leaf, literal

MAX_JUMPS = 25


def turn_term(states: Iterable[tuple[FSMState, type[BaseModel]]]) -> Term:
    """Ask the state's leaf, hand the answer to `act`, and go on if that returns a question.

    A question has a `state` and its `messages`. The inputs are the `first` one, and `act`.
    """
    leaves = {
        state.key: leaf(
            "", messages_var="messages", schema=shape, temperature=state.temperature, name="turn"
        )
        for state, shape in states
    }
    exchange = chain(
        [
            ("messages", field("question", "messages")),
            ("answer", case_(field("question", "state"), leaves)),
            ("acted", call("act", "answer")),
        ],
        case_(field("acted", "jumps"), {True: app("ask", "acted"), False: literal(None)}),
    )
    return app(fix(abs_("ask", abs_("question", exchange)), bound=MAX_JUMPS + 1), "first")
