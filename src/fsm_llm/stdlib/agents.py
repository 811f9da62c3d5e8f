"""Agent patterns, as terms."""

from __future__ import annotations

from collections.abc import Sequence

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import Schema, call_if_given, chain, leaf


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
