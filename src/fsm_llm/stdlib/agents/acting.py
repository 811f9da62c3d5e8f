"""Patterns that use tools. Each term reads `task`, and gives `answer`, `success` and `steps`."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from fsm_llm.machine.chart.compile import on_model
from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import (
    abs_,
    chain,
    concat,
    field,
    fmap,
    leaf,
    literal,
    peek,
    primitive,
    rule,
)
from fsm_llm.runtime.signatures import signature
from fsm_llm.runtime.terms import ToolChoice
from fsm_llm.stdlib.agents.hosted import verdict
from fsm_llm.stdlib.agents.toolbox import AnyTools, TermTool, Toolbox
from fsm_llm.stdlib.parts import (
    NOTHING,
    TEXT,
    again,
    at,
    clipped,
    digest,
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
from fsm_llm.stdlib.reasoning.strategies import reasoning
from fsm_llm.tools import Tool
from fsm_llm.types import ConfigurationError, Record, require_count

VERDICT = shape(feedback=TEXT, passed={"type": "boolean"})
_LESSONS = 3  # that Reflexion keeps in mind


def react(tools: AnyTools = None, *, handoffs: Mapping[str, str] | None = None) -> Term:
    """ReAct (Yao et al., 2022): think, act and observe, until the model answers.

    Out of rounds, it is asked to answer with what it has. `handoffs` says what other agents are
    for; the value then has the one that it has passed the task to as `next`.
    """
    ways_out = {f"transfer_to_{name}": name for name in handoffs or ()}
    box = Toolbox.of(tools).plus(*(_transfer(k, (handoffs or {})[v]) for k, v in ways_out.items()))
    stays = {"next": literal(None)} if handoffs is not None else {}
    if not box.tools:
        return outcome(leaf("{task}", streaming=True, name="answer"), True, NOTHING, **stays)

    def think(name: str, choice: ToolChoice) -> Term:
        offer: Record = {"tools": box.specs, "tool_choice": choice, "messages_var": "thread"}
        return leaf("{task}", streaming=True, name=name, **offer)

    said, calls = field("reply", "text"), field("reply", "calls")
    go_on = again(thread=box.thread("thread", "reply", "uses"), steps="steps")
    if ways_out:
        passed = outcome(at("handoff", "note"), True, "steps", next=at("handoff", "to"))
        handoff = primitive("calls.handoff", ways_out, "uses")
        go_on = chain([("handoff", handoff)], when("handoff", passed, go_on))
    act = chain(
        [
            ("uses", fmap(abs_("call", box.use("call")), peek(calls, box.parallel))),
            ("steps", concat("steps", when(said, note("thought", said), NOTHING), "uses")),
        ],
        go_on,
    )
    answered = outcome(said, True, "steps", **stays)
    last = when(said, said, literal(f"No answer was reached in {box.rounds} rounds of tools."))
    return loop(
        box.rounds,
        {"thread": NOTHING, "steps": NOTHING},
        chain([("reply", think("think", "auto"))], when(calls, act, answered)),
        spent=chain([("reply", think("conclude", "none"))], outcome(last, False, "steps", **stays)),
    )


def _transfer(name: str, description: str) -> Tool[..., str]:
    def transfer(note: str = "") -> str:
        return note

    return Tool(transfer, name, f"Hand the task over. {description}".strip(), idempotent=True)


def reason_tool(model: str | None = None) -> TermTool:
    """With it, ReAct can put a question through one of the reasoning strategies."""
    what = "Think a hard question or a calculation through. Give it with all the facts it needs."
    return TermTool(on_model(reasoning(), model), "reason", what)


def rewoo(tools: AnyTools) -> Term:
    """ReWOO (Xu et al., 2023): plan every call unseen, make them, and answer. Two model calls."""
    if not (box := Toolbox.of(tools)).tools:
        raise ConfigurationError("ReWOO plans the use of tools; give it at least one")
    planner = leaf(
        "{task}",
        system="\n".join(["Tools:", *map(signature, box.specs), "", _PLANNING]),
        schema=shape(steps=several({"anyOf": list(map(_planned, box.specs))}, 0)),
        temperature=0,
        name="plan",
    )
    made = box.use(primitive("calls.evidence", None, "step", "uses"))
    more = again(uses=concat("uses", rule([{"var": ""}], made)))
    work = loop(
        box.rounds,
        {"uses": NOTHING},
        chain([("step", item("plan", "round"))], when("step", more, "uses")),
        spent="uses",
    )
    solver = leaf(
        "Task: {task}\n\nEvidence:\n{evidence}\n\nAnswer the task from this evidence.",
        streaming=True,
        name="solve",
    )
    return chain(
        [("plan", field(planner, "steps")), ("uses", work), ("evidence", digest("uses"))],
        outcome(solver, True, concat(note("plan", text("{plan}")), "uses")),
    )


_PLANNING = (
    "Plan all the tool calls that the task needs, in order, and no others. You will not see their "
    "results. Never guess a value that a tool can give: plan a step that gets it. As an argument, "
    "#E1 stands for the result of the first step, #E2 for that of the second, and so on. "
    'Reply in JSON: {"steps": [{"plan": "why", "tool": "TOOL", "arguments": {...}}]}'
)


def _planned(spec: Record) -> Record:
    """A call whose arguments may be the results of earlier ones."""
    parameters, earlier = spec["parameters"], {"type": "string", "pattern": "^#E[0-9]+$"}
    either = {name: {"anyOf": [own, earlier]} for name, own in parameters["properties"].items()}
    arguments = {**parameters, "properties": either}
    return shape(plan=TEXT, tool={"const": spec["name"]}, arguments=arguments)


def reflexion(
    tools: AnyTools = None,
    evaluation_fn: Callable[[Record], object] | None = None,
    max_reflections: int = 3,
) -> Term:
    """Reflexion (Shinn et al., 2023): try, be judged, put the lesson in words, and start afresh.

    `evaluation_fn(context)` judges; without one, the model does.
    """
    require_count("max_reflections", max_reflections, 0)
    told = "Task: {task}\n\nWhat was done:\n{done}\n\nAnswer: {trial.answer}\n\n"
    judge: Term = leaf(
        told + "Is the answer right and complete? Say why in a sentence, then give your verdict. "
        'Reply in JSON: {{"feedback": "...", "passed": true or false}}',
        schema=VERDICT,
        temperature=0,
        name="evaluate",
    )
    if evaluation_fn:
        judge = verdict(evaluation_fn, field("trial", "answer"), field("trial", "steps"))
    reflect = leaf(
        told + "This was rejected: {feedback}\n"
        "In two sentences, say what went wrong, and what to do differently in the next try.",
        name="reflect",
    )
    task = when("round", text("{task}\n\nFrom your earlier tries:\n{lessons}"), "task")
    retry = again(steps=concat("steps", note("reflection", reflect)))
    ended = outcome(field("trial", "answer"), field("verdict", "passed"), "steps")
    trial = chain(
        [
            ("lessons", digest("steps", "reflection", last=_LESSONS)),
            ("trial", on(task, react(tools))),
            ("done", digest(field("trial", "steps"))),
            ("verdict", judge),
            ("feedback", clipped(field("verdict", "feedback"))),
            ("steps", concat("steps", field("trial", "steps"), note("try", at("trial", "answer")))),
        ],
        when(field("verdict", "passed"), ended, on_round(max_reflections, ended, retry)),
    )
    return loop(max_reflections + 1, {"steps": NOTHING}, trial)
