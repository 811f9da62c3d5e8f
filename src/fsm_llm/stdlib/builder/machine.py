"""The builder itself. It takes what a person says as the event SAY."""

from __future__ import annotations

from fsm_llm.machine import FSMDefinition
from fsm_llm.runtime.dsl import case_, field
from fsm_llm.stdlib.builder import prompts
from fsm_llm.stdlib.charts import Chart, count, get, listed, one_more
from fsm_llm.types import Record

_SAID = get("_event.data.text")
_BAD_ANSWERS = ["LLMResponseError", "RefusalError", "TruncatedAnswerError", "EmptyAnswerError"]


def builder_machine(max_questions: int = 2, max_repairs: int = 3) -> FSMDefinition:
    """With `talks` in its context, it asks questions and takes changes. It calls `examine`."""
    chart, wish, tries = Chart("builder", ["wish", "talks"]), {"wish": get("wish")}, max_repairs + 1
    opening, listening, sorting = map(chart.state, ("opening", "listening", "sorting"))
    questioning, asking = map(chart.state, ("questioning", "asking"))
    drafting, checking = (chart.state(x, max_visits=tries) for x in ("drafting", "checking"))
    unread, judging = (chart.state(x, max_visits=tries) for x in ("unread", "judging"))
    reviewing, done = chart.state("reviewing"), chart.final("done")
    failed = chart.final("failed", error=get("_error.message"))

    opening.then(sorting, when=get("wish")).then(listening)
    listening.on("SAY", sorting, set={"wish": _SAID})
    sorting.invoke(prompts.sorting(), wish, into="kind")
    may_ask = {"and": [get("talks"), {"<": [count("asked"), max_questions]}]}
    sorting.then(questioning, when=may_ask).then(drafting)
    questioning.invoke(field(prompts.questioning(), "question"), wish, into="question")
    questioning.then(asking, when=get("question"), set=one_more("asked")).then(drafting)
    answer = {"wish": {"cat": [get("wish"), "\n", get("question"), " ", _SAID]}}
    asking.on("GO", drafting).on("SAY", questioning, when=may_ask, set=answer)
    asking.on("SAY", drafting, set=answer)

    draft = case_("kind", {kind: prompts.drafting(kind) for kind in prompts.KINDS})
    args = {**wish, "kind": get("kind"), "thread": listed("thread")}
    drafting.invoke(draft, args, into="blueprint", on_error=unread).then(checking)
    is_bad = {"in": [get("_error.type"), _BAD_ANSWERS]}
    unread.then(judging, when=is_bad, set={"errors": [get("_error.message")]}).then(failed)
    given = {"kind": get("kind"), "blueprint": get("blueprint")}
    found = {key: get(f"found.{key}") for key in ("definition", "errors", "thread")}
    checking.invoke("examine", given, into="found").then(judging, set={**found, "found": None})
    may_repair = {"and": [get("errors"), {"<": [count("repairs"), max_repairs]}]}
    judging.then(drafting, when=may_repair, set=one_more("repairs"))
    judging.then(reviewing, when=get("talks")).then(done)

    change: Record = {"wish": {"cat": [get("wish"), "\nAlso: ", _SAID]}, "repairs": 0}
    reviewing.on("GO", done).on("SAY", drafting, set={**change, "thread": None})
    return chart.build()
