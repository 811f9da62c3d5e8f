"""Patterns that divide a task."""

from __future__ import annotations

from collections.abc import Callable

from fsm_llm.primitives.notes import FAILED
from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import (
    Expr,
    abs_,
    app,
    chain,
    concat,
    field,
    fix,
    fmap,
    leaf,
    literal,
    peek,
    primitive,
    record,
    rule,
    switch,
)
from fsm_llm.runtime.signatures import signature
from fsm_llm.stdlib.agents.acting import react
from fsm_llm.stdlib.agents.toolbox import AnyTools, Toolbox
from fsm_llm.stdlib.parts import (
    NOTHING,
    TEXT,
    again,
    clipped,
    digest,
    flat,
    item,
    loop,
    note,
    on,
    on_round,
    outcome,
    several,
    shape,
    text,
    when,
)
from fsm_llm.types import require_count

_ADMIT = f"If your work cannot be done, begin your answer with {FAILED}, and say why."
# The step comes last, or a small model goes on until it has done the whole task.
_WITHIN = "For background, others are working on this: {task}\n\nDone so far:\n{so_far}"


def plan_execute(tools: AnyTools = None, max_replans: int = 2, max_steps: int = 5) -> Term:
    """Plan-and-execute (Wang et al., 2023): a step at a time, and a new plan if one fails."""
    require_count("max_replans", max_replans, 0)
    require_count("max_steps", max_steps, 1)
    box = Toolbox.of(tools)
    first = _planner(box, "plan", "Task: {task}\n\nWrite the steps, in order.", max_steps)
    anew = "Task: {task}\n\nSo far:\n{so_far}\n\nThe last step failed. Write the steps from here."
    planned = when("round", _planner(box, "replan", anew, max_steps), first)
    attempt = chain(
        [
            ("so_far", _so_far("steps")),
            ("plan", peek(field(planned, "steps"), max_steps)),
            ("steps", concat("steps", note("plan", text("{plan}")))),
            ("run", _in_order(max_steps, lambda task: on(task, react(box)), literal(True))),
        ],
        when(field("run", "success"), "run", on_round(max_replans, "run", _replan)),
    )
    run = loop(max_replans + 1, {"steps": NOTHING}, attempt)
    return chain([("run", run)], _summed_up(field("run", "success"), field("run", "steps")))


_replan = again(steps=field("run", "steps"))


def adapt(tools: AnyTools = None, max_depth: int = 3, max_subtasks: int = 3) -> Term:
    """ADaPT (Prasad et al., 2023): try the task, and divide it only if that fails; and so on down.

    The parts of a plan must all succeed (AND), or are alternatives (OR).
    """
    require_count("max_depth", max_depth, 1)
    require_count("max_subtasks", max_subtasks, 1)
    box = Toolbox.of(tools)
    divide = _planner(
        box,
        "decompose",
        "Task: {task}\n\nA direct try failed: {try.answer}\n\nDivide it into simpler steps. "
        'The logic is "AND" if all are needed, or "OR" if they are alternatives.',
        max_subtasks,
        logic={"enum": ["AND", "OR"]},
    )
    deeper = rule({"+": [{"var": ""}, 1]}, "depth")
    parts = _in_order(
        max_subtasks,
        lambda task: app("solve", record(task=task, depth=deeper)),
        rule({"==": [{"var": "logic"}, "AND"]}, "division"),
    )
    divided = chain(
        [
            ("division", divide),
            ("plan", peek(field("division", "steps"), max_subtasks)),
            ("steps", concat(field("try", "steps"), note("plan", text("{plan}")))),
            ("run", parts),
        ],
        on("task", _summed_up(field("run", "success"), field("run", "steps"))),
    )
    failed = outcome(field("try", "answer"), False, field("try", "steps"))
    solve = chain(
        [
            ("task", field("job", "task")),
            ("depth", field("job", "depth")),
            ("try", on(text(f"{{task}}\n\n{_ADMIT}"), react(box))),
        ],
        when(_worked("try"), "try", switch("depth", {max_depth: failed}, divided)),
    )
    whole = record(task="task", depth=literal(1))
    return app(fix(abs_("solve", abs_("job", solve)), max_depth), whole)


def orchestrator(worker: Term | None = None, tools: AnyTools = None, max_workers: int = 5) -> Term:
    """Orchestrator and workers: divide the task, do the parts together, and merge the results.

    `worker` is an agent's term; by default, ReAct with these tools.
    """
    require_count("max_workers", max_workers, 1)
    box = Toolbox.of(tools)
    ask = (
        "Task: {task}\n\nDivide it among workers, a step each. They work at the same time, and "
        "each sees its own step alone, so give it all the facts that it needs."
    )
    work = chain(
        [("done", on("part", worker or react(box)))],
        record(success=field("done", "success"), steps=_reported("done")),
    )
    plan = peek(field(_planner(box, "delegate", ask, max_workers), "steps"), max_workers)
    own = flat(fmap(abs_("each", field("each", "steps")), "parts"))
    return chain(
        [("plan", plan), ("parts", fmap(abs_("part", work), "plan"))],
        _summed_up(
            rule({"all": [{"var": ""}, {"var": "success"}]}, "parts"),
            concat(note("plan", text("{plan}")), own),
        ),
    )


def _planner(box: Toolbox, name: str, prompt: str, most: int, **more: object) -> Term:
    system = (
        f"You plan work for others. Use as few steps as will do, at most {most}. Each step is "
        'one plain sentence that says what to do. Reply in JSON: {"steps": ["...", "..."]}'
    )
    tools = ["They have these tools:", *map(signature, box.specs)] * bool(box.tools)
    schema = shape(steps=several(TEXT), **more)
    return leaf(prompt, system="\n".join([system, *tools]), schema=schema, temperature=0, name=name)


def _in_order(most: int, do: Callable[[Term], Term], needs_all: Expr) -> Term:
    """The steps of `plan`: until one fails, or unless it `needs_all`, until one works."""
    told = text(f"{_WITHIN}\n\n{_ADMIT}\nDo only this step, and report its result: {{part}}")
    is_as_needed = rule({"==": [{"var": "a"}, {"var": "b"}]}, record(a="worked", b="needs_all"))
    one = chain(
        [
            ("so_far", _so_far("steps")),
            ("done", do(told)),
            ("worked", _worked("done")),
            ("steps", concat("steps", _reported("done"))),
        ],
        when(is_as_needed, again(steps="steps"), record(success="worked", steps="steps")),
    )
    through = record(success="needs_all", steps="steps")
    each = chain([("part", clipped(item("plan", "round")))], when("part", one, through))
    return chain([("needs_all", needs_all)], loop(most, {"steps": "steps"}, each, spent=through))


def _reported(done: str) -> Term:
    return concat(field(done, "steps"), note("step", text(f"{{part}}\nResult: {{{done}.answer}}")))


def _so_far(steps: Expr) -> Term:
    return digest(steps, "step")


def _worked(done: Expr) -> Term:
    return primitive("notes.worked", None, done)


def _summed_up(success: Expr, steps: Expr) -> Term:
    merge = leaf(
        "Task: {task}\n\nWhat was done:\n{so_far}\n\nAnswer the task from these results.",
        streaming=True,
        name="synthesise",
    )
    return chain([("steps", steps), ("so_far", _so_far("steps"))], outcome(merge, success, "steps"))
