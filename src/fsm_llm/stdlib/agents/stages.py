"""Agent steps of a fixed shape, with the caller's prompts."""

from __future__ import annotations

from collections.abc import Sequence

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import Schema, call_if_given, chain, leaf
from fsm_llm.stdlib.staging import Stage, staged


def react_term(
    decide_prompt: str,
    synth_prompt: str,
    *,
    decide_input_vars: Sequence[str] = (),
    synth_input_vars: Sequence[str] = (),
    decide_schema_ref: Schema | None = None,
    synth_schema_ref: Schema | None = None,
    tool_dispatch_var: str = "tool_dispatch",
) -> Term:
    """Decide, use a tool once, and answer: two calls.

    `synth_prompt` may name `{decision}` and `{observation}`, which is `tool_dispatch(decision)`.
    That function is an input or a tool; without one, the observation is the decision itself.
    """
    return chain(
        [
            ("decision", leaf(decide_prompt, decide_input_vars, decide_schema_ref)),
            ("observation", call_if_given(tool_dispatch_var, "decision")),
        ],
        leaf(synth_prompt, synth_input_vars, synth_schema_ref),
    )


def rewoo_term(
    plan_prompt: str,
    synth_prompt: str,
    *,
    plan_input_vars: Sequence[str] = (),
    synth_input_vars: Sequence[str] = (),
    plan_schema_ref: Schema | None = None,
    synth_schema_ref: Schema | None = None,
    plan_exec_var: str = "plan_exec",
) -> Term:
    """Plan, and answer: two calls. `synth_prompt` may name `{plan}` and `{evidence}`.

    The evidence is `plan_exec(plan)`; without such a function, it is the plan itself.
    """
    return chain(
        [
            ("plan", leaf(plan_prompt, plan_input_vars, plan_schema_ref)),
            ("evidence", call_if_given(plan_exec_var, "plan")),
        ],
        leaf(synth_prompt, synth_input_vars, synth_schema_ref),
    )


reflexion_term = staged(
    "reflexion_term",
    Stage("solve", "attempt1"),
    Stage("eval", "evaluation"),
    Stage("reflect", "reflection"),
    "resolve",
)
memory_term = staged("memory_term", "context", "answer")
