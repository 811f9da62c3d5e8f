"""What the patterns are written with, beside the DSL."""

from __future__ import annotations

from collections.abc import Mapping

from fsm_llm.dialog.masking import Veil
from fsm_llm.machine.definition import is_internal
from fsm_llm.runtime import Combinator, CombinatorOp, Leaf, Term, walk
from fsm_llm.runtime.dsl import (
    Expr,
    abs_,
    app,
    chain,
    concat,
    field,
    fix,
    literal,
    primitive,
    record,
    reduce_,
    rule,
    switch,
)
from fsm_llm.runtime.template import Template, as_text
from fsm_llm.runtime.terms import rewrite
from fsm_llm.tools import Tool, by_name
from fsm_llm.types import Json, Record

NOTHING = literal([])
TEXT: Record = {"type": "string"}
DIGEST = 12_000  # characters of earlier steps that one prompt shows


def loop(times: int, state: Mapping[str, Expr], body: Expr, *, spent: Expr | None = None) -> Term:
    """`body`, which may go round `again`; after so many `times`, `spent`.

    Both see the names in `state`, and `round`, which counts from 0.
    """
    names = [(name, field("$state", name)) for name in (*state, "round")]
    step = abs_("$state", chain(names, body if spent is None else on_round(times, spent, body)))
    return app(fix(abs_("again", step), times + 1), record(**state, round=literal(0)))


def again(**state: Expr) -> Term:
    return app("again", record(**state, round=rule({"+": [{"var": ""}, 1]}, "round")))


def on_round(number: int, then: Expr, otherwise: Expr) -> Term:
    return switch("round", {number: then}, otherwise)


def item(items: Expr, index: Expr) -> Term:
    """Null, past the list's end."""
    return rule({"var": {"cat": ["items.", {"var": "n"}]}}, record(items=items, n=index))


def when(value: Expr, then: Expr, otherwise: Expr) -> Term:
    """By whether the value is true: not null, zero or empty."""
    return switch(rule({"var": ""}, value, guard=True), {True: then, False: otherwise})


def at(value: Expr, path: str) -> Term:
    """A part of a value, by a dotted path; null if it has none."""
    return rule({"var": path}, value)


def text(template: str) -> Term:
    """A template, filled in from variables."""
    return primitive("notes.text", template, *Template(template).names)


def shape(**properties: Json) -> Record:
    """The schema of an object with just these properties."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def several(item: Record, least: int = 1) -> Record:
    """No upper limit: a longer list is cut in the term, where it would fail the call."""
    return {"type": "array", "items": item, "minItems": least}


def note(kind: str, value: Expr) -> Term:
    """A list of one step, for a trace."""
    return rule([{"var": ""}], record(kind=literal(kind), text=value))


def flat(lists: Expr) -> Term:
    return reduce_("concat_list", concat(literal([[]]), lists))


def digest(steps: Expr, *kinds: str, last: int = 1000) -> Term:
    """The steps of these kinds, as text of bounded length."""
    return primitive("notes.digest", {"limit": DIGEST, "kinds": kinds, "last": last}, steps)


def clipped(value: Expr) -> Term:
    """As text, of a length that the planner can count on."""
    return primitive("notes.clip", DIGEST, value)


def outcome(answer: Expr, success: Expr | bool, steps: Expr, **more: Expr) -> Term:
    """The value of an agent's term."""
    success = literal(success) if isinstance(success, bool) else success
    return record(answer=answer, success=success, steps=steps, **more)


def on(task: Expr, agent: Term) -> Term:
    """An agent's term, on another task, and as a part whose answer is not the last word."""
    return chain([("task", task)], with_leaves(agent, streaming=False))


def functions_in(term: Term) -> dict[str, Tool[..., Json]]:
    """Those that it brings along. Within a machine it keeps only their names."""
    calls = (x.data for x in walk(term) if isinstance(x, Combinator) and x.op is CombinatorOp.CALL)
    return by_name([each["name"].fn for each in calls if hasattr(each["name"], "fn")])


def with_leaves(term: Term, **changes: Json) -> Term:
    return rewrite(term, lambda x: x.model_copy(update=changes) if isinstance(x, Leaf) else x)


def instructed(term: Term, prompt: str | None) -> Term:
    """With this ahead of each leaf's own system prompt, but for those of an agent within it."""

    def told(node: Term) -> Term:
        if not isinstance(node, Leaf) or "." in (node.name or ""):
            return node
        return node.model_copy(update={"system": "\n\n".join(filter(None, [prompt, node.system]))})

    return rewrite(term, told) if prompt else term


def with_context(task: str, context: Record) -> str:
    """A task as the model reads it. The host's own keys, and secrets, are left out."""
    veil = Veil({})
    shown = {
        key: x for key, x in context.items() if not (is_internal(key) or veil.secrets({key: x}))
    }
    return f"{task}\n\nContext: {as_text(shown)}" if shown else task
