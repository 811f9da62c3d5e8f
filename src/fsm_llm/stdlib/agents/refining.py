"""Patterns that better an answer without tools."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from fsm_llm.runtime import Term
from fsm_llm.runtime.dsl import (
    Expr,
    abs_,
    attempt,
    case_,
    chain,
    concat,
    field,
    fmap,
    leaf,
    literal,
    primitive,
    record,
    rule,
)
from fsm_llm.runtime.template import as_text, escape
from fsm_llm.stdlib.agents.hosted import hosted, seen, verdict
from fsm_llm.stdlib.agents.models import ChainStep
from fsm_llm.stdlib.parts import (
    NOTHING,
    TEXT,
    again,
    clipped,
    digest,
    flat,
    loop,
    note,
    on_round,
    outcome,
    shape,
    text,
    when,
)
from fsm_llm.types import ConfigurationError, Record, require_count


def prompt_chain(steps: Sequence[ChainStep]) -> Term:
    """Fixed stages, each on what the earlier ones wrote. A gate that fails ends the chain."""
    ids = [each.step_id if isinstance(each, ChainStep) else None for each in steps]
    if not ids or None in ids or len(set(ids)) < len(ids):
        raise ConfigurationError("a chain is a list of ChainStep, each with a step_id of its own")
    stages = {}
    for number, step in enumerate(steps):
        todo = "\n".join(filter(None, [step.extraction_instructions, step.response_instructions]))
        earlier = "{so_far}\n\n" * bool(number)
        prompt = f"Task: {{task}}\n\n{earlier}" + escape(f"Now do only this: {todo or step.name}")
        write = leaf(prompt, name=step.step_id, streaming=step is steps[-1])
        onward = again(answer="answer", steps="steps")
        if step.validation_fn:
            args = "context", "task", "answer", "steps"
            gate = hosted(f"gate_{step.step_id}", step.validation_fn, _chained, bool, *args)
            onward = when(gate, onward, outcome("answer", False, "steps"))
        own = [("so_far", digest("steps")), ("answer", write)]
        stages[number] = chain(
            [*own, ("steps", concat("steps", note(step.step_id, "answer")))], onward
        )
    state = {"answer": literal(""), "steps": NOTHING}
    return loop(len(steps), state, case_("round", stages), spent=outcome("answer", True, "steps"))


def _chained(context: Record, task: str, answer: str, steps: list[Record]) -> tuple[Record]:
    return ({**seen(context, task, answer, steps), **{x["kind"]: x["text"] for x in steps}},)


def self_consistency(
    num_samples: int = 5, aggregation_fn: Callable[[list[str]], Any] | None = None
) -> Term:
    """Self-consistency (Wang et al., 2022): reason several times apart, and vote on the answers."""
    require_count("num_samples", num_samples, 1)
    samples = {
        number: leaf(
            "{task}",
            system="Reason step by step, briefly. Then give the answer alone: a number, a name or "
            'a few words. Reply in JSON: {"reasoning": "...", "answer": "..."}',
            schema=shape(reasoning=TEXT, answer=TEXT),
            temperature=round(0.5 + 0.5 * number / max(num_samples - 1, 1), 2),
            name="sample",
        )
        for number in range(num_samples)
    }
    tries = fmap(abs_("n", attempt(case_("n", samples))), literal(list(samples)))
    vote: Term = primitive("notes.vote", None, "answers")
    if aggregation_fn:
        vote = hosted("aggregation_fn", aggregation_fn, lambda all: (all,), as_text, "answers")
    told = note("sample", text("{each.reasoning}\nAnswer: {each.answer}"))
    return chain(
        [
            ("samples", primitive("notes.readable", None, tries)),
            ("answers", fmap(abs_("each", field("each", "answer")), "samples")),
        ],
        outcome(vote, True, flat(fmap(abs_("each", told), "samples"))),
    )


def debate(
    num_rounds: int = 3,
    proposer_persona: str = "",
    critic_persona: str = "",
    judge_persona: str = "",
) -> Term:
    """Multi-agent debate (Liang et al., 2023): two sides argue, until a judge finds it settled."""
    require_count("num_rounds", num_rounds, 1)
    for_it = proposer_persona or "You argue for the best answer that you can find."
    against = critic_persona or "You are a sceptic. You look for what is wrong with an argument."
    asked = "Question: {task}\n\nThe debate:\n{so_far}\n\n"
    speeches: list[tuple[str, Expr]] = []
    for kind, persona, prompt in (
        ("proposal", for_it, "Propose an answer, with your reasons, in a few sentences."),
        ("criticism", against, "Give your strongest objection to the proposal, briefly."),
        ("rebuttal", for_it, "Meet that criticism, briefly. Concede what is right in it."),
    ):
        speech = leaf(asked + prompt, system=persona, name=kind)
        speeches += [("so_far", digest("steps")), ("steps", concat("steps", note(kind, speech)))]
    judge = leaf(
        asked + "Give the answer that the debate supports, and say whether that is settled. "
        'Reply in JSON: {{"answer": "...", "settled": true or false}}',
        system=judge_persona or "You judge a debate fairly.",
        schema=shape(answer=TEXT, settled={"type": "boolean"}),
        temperature=0,
        name="judge",
    )
    answer = field("ruling", "answer")
    ruled = [("so_far", digest("steps")), ("ruling", judge)]
    ended = outcome(answer, True, "steps")
    one_round = chain(
        [*speeches, *ruled, ("steps", concat("steps", note("ruling", answer)))],
        when(
            field("ruling", "settled"), ended, on_round(num_rounds - 1, ended, again(steps="steps"))
        ),
    )
    return loop(num_rounds, {"steps": NOTHING}, one_round)


def evaluator_optimizer(
    evaluation_fn: Callable[[str, Record], object], max_refinements: int = 3
) -> Term:
    """Write, and revise until `evaluation_fn(output, context)` accepts it."""
    require_count("max_refinements", max_refinements, 0)
    return _revising(None, verdict(evaluation_fn, "draft", NOTHING, leads=True), max_refinements)


def maker_checker(
    maker_instructions: str,
    checker_instructions: str,
    max_revisions: int = 3,
    quality_threshold: float = 0.7,
) -> Term:
    """One role drafts, and another scores. Code, not the checker, says whether that is enough."""
    require_count("max_revisions", max_revisions, 0)
    if type(quality_threshold) not in (int, float) or not 0 <= quality_threshold <= 1:
        raise ConfigurationError("quality_threshold is a number from 0 to 1")
    check = leaf(
        "Task: {task}\n\nDraft:\n{draft}\n\nSay briefly what must change, if anything. "
        "Then score the draft, from 0 (useless) to 10 (flawless). "
        'Reply in JSON: {{"feedback": "...", "score": ...}}',
        system=checker_instructions,
        schema=shape(feedback=TEXT, score={"enum": list(range(11))}),
        temperature=0,
        name="check",
    )
    enough = rule({">=": [{"var": "score"}, round(10 * quality_threshold, 9)]}, "review")
    judged = chain([("review", check)], record(passed=enough, feedback=field("review", "feedback")))
    return _revising(maker_instructions, judged, max_revisions)


def _revising(system: str | None, judge: Term, revisions: int) -> Term:
    revise = leaf(
        "{task}\n\nYour last draft:\n{draft}\n\nIt was rejected: {feedback}\n\n"
        "Write a new draft that meets this. Give the draft alone, with no comment on it.",
        system=system,
        name="revise",
    )
    ended = outcome("draft", field("verdict", "passed"), "steps")
    rejected = concat("steps", note("feedback", field("verdict", "feedback")))
    retry = again(draft="draft", feedback=clipped(field("verdict", "feedback")), steps=rejected)
    one_round = chain(
        [
            ("draft", when("round", revise, leaf("{task}", system=system, name="draft"))),
            ("verdict", judge),
            ("steps", concat("steps", note("draft", "draft"))),
        ],
        when(field("verdict", "passed"), ended, on_round(revisions, ended, retry)),
    )
    state = {"draft": literal(""), "feedback": literal(""), "steps": NOTHING}
    return loop(revisions + 1, state, one_round)
