"""Factories of fixed pipelines, whose prompts are the caller's."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import chain, leaf


class Stage(NamedTuple):
    name: str
    binds: str = ""  # the variable for its value, if that is not its name


def staged(name: str, *stages: Stage | str) -> Callable[..., Term]:
    """A factory that takes `x_prompt`, `x_input_vars=` and `x_schema_ref=` for each stage `x`."""
    listed = [Stage(each) if isinstance(each, str) else each for each in stages]
    prompts = [Parameter(f"{x.name}_prompt", Parameter.POSITIONAL_OR_KEYWORD) for x in listed]
    options = [
        Parameter(f"{each.name}_{suffix}", Parameter.KEYWORD_ONLY, default=default)
        for suffix, default in (("input_vars", ()), ("schema_ref", None))
        for each in listed
    ]
    signature = Signature([each.replace(annotation="str") for each in prompts] + options)

    def factory(*args: Any, **keywords: Any) -> Term:
        (given := signature.bind(*args, **keywords)).apply_defaults()
        parts = ("prompt", "input_vars", "schema_ref")
        steps = [
            (x.binds or x.name, leaf(*(given.arguments[f"{x.name}_{part}"] for part in parts)))
            for x in listed
        ]
        return chain(steps[:-1], steps[-1][1])

    bound = ", ".join(f"{{{each.binds or each.name}}}" for each in listed[:-1])
    factory.__doc__ = f"{len(listed)} calls, in order. A later prompt may name {bound}."
    factory.__name__ = factory.__qualname__ = name
    factory.__signature__ = signature  # type: ignore[attr-defined]
    return factory
