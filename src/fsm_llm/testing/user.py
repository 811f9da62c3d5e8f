"""A simulated user: a model that is given a goal, and writes the user's next message."""

from __future__ import annotations

from fsm_llm.program import Program, Result
from fsm_llm.runtime import Oracle
from fsm_llm.runtime.dsl import leaf

_ROLE = (
    "You play a person who is chatting with a company's bot. You are the customer, never the bot. "
    "Write only the person's next message: one short line, with no name before it and no quotes. "
    "Answer what the bot has just asked. Give names, numbers and codes exactly as your goal has "
    "them, and make up nothing else."
)
_TASK = "Your goal: {goal}\n\nThe chat so far:\n{chat}\n\nWrite your next message."


class SimulatedUser:
    def __init__(self, goal: str, oracle: Oracle, model: str | None) -> None:
        term = leaf(_TASK, system=_ROLE, model_override=model, name="simulated_user")
        self._goal, self._program = goal, Program.from_term(term, oracle=oracle)

    def speak(self, chat: list[tuple[str, str]]) -> Result:
        """The chat is given as text: a small model that is given turns takes the bot's side."""
        lines = (f"{'Bot' if who == 'bot' else 'You'}: {text}" for who, text in chat)
        text = "\n".join(lines) or "(Nobody has written yet.)"
        return self._program.invoke(inputs={"goal": self._goal, "chat": text})
