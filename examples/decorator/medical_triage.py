"""An `ImmediateStateChange` that cuts the questions short. A demonstration, not medical advice."""

import asyncio
import sys

from pydantic import BaseModel, Field

from fsm_llm import FSMError, ImmediateStateChange, LLMStateMachine

triage = LLMStateMachine(initial_state="LISTEN")


class Findings(BaseModel):
    symptom: str | None = Field(description="The main complaint, if the user has named one")
    days: int | None = Field(description="For how many days, if the user has said")
    danger: bool = Field(description="Chest pain, trouble breathing, heavy bleeding or fainting")


@triage.define_state(
    "LISTEN",
    "Note what the patient has said so far: the symptom, for how many days, and whether there "
    "is chest pain, trouble breathing, heavy bleeding or fainting. Never guess.",
    temperature=0,
    response_model=Findings,
)
async def listen(
    fsm: LLMStateMachine, response: Findings, will_transition: bool
) -> str | ImmediateStateChange:
    if response.danger:  # in fixed words, and with no second call that could fail
        fsm.set_next_state("END")
        return "Call your emergency number now."
    fsm.set_context_data_dict(response.model_dump(exclude_none=True))
    if not fsm.get_context_data("symptom"):
        return "What is troubling you?"
    if fsm.get_context_data("days") is None:
        return "For how many days?"
    return ImmediateStateChange("ADVISE", input="What should I do?")


@triage.define_state(
    "ADVISE",
    "The patient has had {{ symptom }} for {{ days }} days. In two kind sentences, tell them to "
    "{% if days >= 3 %}see their doctor this week{% else %}rest, and call if it worsens{% endif %}."
    " Name no diagnosis and no medicine.",
)
async def advise(fsm: LLMStateMachine, response: str, will_transition: bool) -> str:
    fsm.set_next_state("END")
    return response


async def main() -> None:
    print("bot> What is troubling you?", flush=True)
    for line in sys.stdin:
        run = await triage.run_state_machine(user_input=line.strip())
        print("bot>", run.response, flush=True)
        if triage.is_completed():
            break


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except FSMError as error:
        sys.exit(f"error: {error}")
