"""A statechart's moves, as a term: a function from `run` to `run`, as `machine.compile` makes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from fsm_llm.handlers import HandlerTiming, hook
from fsm_llm.machine.chart.step import MAX_EVENTS
from fsm_llm.machine.chart.table import table_of
from fsm_llm.machine.compile import by_state
from fsm_llm.machine.definition import FSMDefinition, Invoke
from fsm_llm.runtime.dsl import (
    Expr,
    abs_,
    app,
    attempt,
    call,
    case_,
    chain,
    field,
    fix,
    fmap,
    literal,
    primitive,
    switch,
    wait,
)
from fsm_llm.runtime.terms import INPUTS, Leaf, Term, rewrite
from fsm_llm.types import Record


def compile_chart(
    definition: FSMDefinition,
    clears: Mapping[str, Sequence[str]],
    passes: Mapping[str, Record],
    children: Mapping[str, Term],
) -> Term:
    """`children` has, for a state that invokes a machine, the term that takes a step of that."""
    table, states = table_of(definition, clears, passes), definition.states
    invokes = {name: state.invoke for name, state in states.items() if state.invoke}
    work = {name: _work(each) for name, each in invokes.items() if not each.machine}
    calls = ((number, each) for number, each in enumerate(table["actions"]) if "call" in each)
    work |= {f"action_{n}": _call(each["call"], each.get("args", {})) for n, each in calls}
    effects: dict[str, Expr] = {
        "leave": primitive("chart.checked", None, hook(HandlerTiming.PRE_TRANSITION)),
        "arrive": hook(HandlerTiming.POST_TRANSITION),
    }
    if work:
        one = attempt(case_(field("job", "key"), work), seconds=field("job", "seconds"))
        results = fmap(
            abs_("job", chain([("args", field("job", "args"))], one)), field("run", "jobs")
        )
        has_timers = definition.after or any(each.after for each in states.values())
        # A timer that is set after long work must count from its end.
        now = (
            wait(0)
            if has_timers or any(each.backoff for each in invokes.values())
            else literal(None)
        )
        effects["work"] = primitive("chart.worked", None, "run", results, now)
    if children:
        effects["child"] = by_state(children)
    loop = chain(
        [("run", primitive("chart.advance", table, "run"))],
        switch(
            field("run", "next"),
            {"rest": "run"},
            app("again", switch(field("run", "next"), effects)),
        ),
    )
    opened = primitive("chart.open", None, "run", "event")
    moved = app(fix(abs_("again", abs_("run", loop)), _bound(definition, len(work))), "run")
    return abs_(
        "run", chain([("run", opened)], switch(field("run", "next"), {"rest": "run"}, moved))
    )


def _bound(definition: FSMDefinition, calls: int) -> int:
    """`max_visits` and `MAX_EVENTS` stop a cycle before this does."""
    states = definition.states.values()
    visits = sum(
        each.max_visits * (3 + (each.invoke.retries if each.invoke else 0)) for each in states
    )
    return (visits + MAX_EVENTS) * (calls + 3)


def _work(invoke: Invoke) -> Term:
    if not invoke.term:
        return _call(str(invoke.tool), invoke.args)
    inputs: list[tuple[str, Expr]] = [
        (INPUTS, "args"),
        *((k, field(INPUTS, k)) for k in invoke.args),
    ]
    return chain(inputs, on_model(invoke.term, invoke.model))


def _call(tool: str, args: Record) -> Term:
    return call(tool, **{key: field("args", key) for key in args})


def on_model(term: Term, model: str | None) -> Term:
    """With this model for the leaves that name none."""

    def aimed(node: Term) -> Term:
        is_open = isinstance(node, Leaf) and not node.model_override
        return node.model_copy(update={"model_override": model}) if is_open else node

    return rewrite(term, aimed) if model else term
