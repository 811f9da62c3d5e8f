"""Why an invariant is neither proved nor shown to be broken."""

from __future__ import annotations

from collections.abc import Iterator

from fsm_llm.check.logic.formulas import Formula, Node, parts_of, variables
from fsm_llm.check.logic.schemas import OPAQUE
from fsm_llm.check.model.subject import Subject
from fsm_llm.check.search.walk import Path
from fsm_llm.machine.diagram.infix import infix

_SHOWN = 60  # characters of a rule


def doubts(subject: Subject, invariant: Formula, path: Path) -> Iterator[str]:
    """What the model leaves open, in the invariant and on the way to it; the likeliest first."""
    guards = [each for edge in path for each in (*edge.guard, *edge.sets.values())]
    for formulas in ([invariant], guards):
        yield from _in_formulas(subject, formulas)
    for note in (note for edge in path for note in edge.notes):
        if note.kind in ("ended", "handed"):
            yield "an invoked machine is taken to return anything; guard what it returns"
            break
        work = subject.states[note.name].invoke if note.name in subject.states else None
        if note.kind == "returned" and work and work.term:
            yield "an invoked term is taken to return anything, or nothing; guard what it returns"
            break


def _in_formulas(subject: Subject, formulas: list[Formula]) -> Iterator[str]:
    read = {each for formula in formulas for each in variables(formula)}

    def is_read(parts: tuple[Formula, ...]) -> bool:
        return any(not read.isdisjoint(variables(each)) for each in parts)

    if any(x.op in "*/" and isinstance(x.args[1], Node) for x in parts_of(formulas)):
        yield "a rule multiplies or divides two unknown values"
    for view in subject.memory.views.values():
        if view.role != "path" and is_read(view.value[1:]):
            rule = infix(view.subject)[:_SHOWN]
            if view.role == "rounding":
                yield f"it depends on how floating point rounds `{rule}`; count in whole numbers"
            else:
                yield f"the checker cannot follow `{rule}`; use the very same rule as a guard"
    for key, schema in subject.schemas.items():
        if (limits := schema.keys() & OPAQUE) and is_read(subject.memory.cells[key][2:]):
            yield f"the checker cannot follow the `{min(limits)}` of {key!r}"
