"""Small workflows as terms. They add no model call of their own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import (
    Expr,
    abs_,
    app,
    case_,
    chain,
    fix,
    fmap,
    literal,
    reduce_,
    rule,
    switch,
)
from fsm_llm.types import ConfigurationError, require_count

Named = tuple[str, Expr]


def linear_term(*pairs: Named) -> Term:
    """Bind each name to its term, in order. The value is the last one's."""
    _at_least_two(pairs)
    return chain(pairs[:-1], pairs[-1][1])


def branch_term(
    cond_var: str,
    then_term: Expr,
    else_term: Expr,
    *,
    input_var: str = "input",
    case_keys: tuple[str, str] = ("true", "false"),
) -> Term:
    """`then_term` if the function `cond_var` of the input gives True, or the first key."""
    return case_(app(cond_var, input_var), {case_keys[0]: then_term}, else_term)


def switch_term(
    classifier_var: str,
    branches: Mapping[str, Expr],
    default_term: Expr,
    *,
    input_var: str = "input",
) -> Term:
    """The branch that the function `classifier_var` of the input names."""
    if not branches:
        raise ConfigurationError("switch_term needs a branch")
    return case_(app(classifier_var, input_var), branches, default_term)


def parallel_term(
    branches: Sequence[Named],
    *,
    reduce_op_name: str = "concat_str",
    list_var: str = "branch_outputs",
    branch_list_builder_var: str = "",
) -> Term:
    """Run the branches at the same time, and fold their values. The last argument is ignored."""
    _at_least_two(branches)
    if len(by_name := dict(branches)) < len(branches):
        raise ConfigurationError("two branches have one name")
    values = fmap(abs_("$branch", case_("$branch", by_name)), literal(list(by_name)))
    return chain([(list_var, values)], reduce_(reduce_op_name, list_var))


def retry_term(
    body_var: str, success_var: str, *, input_var: str = "input", max_attempts: int = 3
) -> Term:
    """Apply the function `body_var` to the input until `success_var` of the result is true.

    The value is that result, or after `max_attempts`, the last one.
    """
    require_count("max_attempts", max_attempts, 1)
    left = rule({"-": [{"var": ""}, 1]}, "$left")
    again = switch("$left", {1: "$result"}, app("$again", left))
    checked = switch(app(success_var, "$result"), {True: "$result"}, again)
    attempt = chain([("$result", app(body_var, input_var))], checked)
    return app(fix(abs_("$again", abs_("$left", attempt)), max_attempts), literal(max_attempts))


def _at_least_two(pairs: Sequence[Named]) -> None:
    if len(pairs) < 2 or not all(
        isinstance(each, tuple | list) and len(each) == 2 for each in pairs
    ):
        raise ConfigurationError("give two or more pairs of a name and a term")
