"""A machine as a graph of formulas, which can do all that a real run can."""

from __future__ import annotations

from fsm_llm.check.model.flat import Flat
from fsm_llm.check.model.graph import Graph
from fsm_llm.check.model.marks import can_rewind
from fsm_llm.check.model.playing import START
from fsm_llm.check.model.subject import Subject
from fsm_llm.check.model.waiting import Chart


def graphs_of(subject: Subject) -> list[Graph]:
    """The smaller first. The last follows corrections exactly."""
    kind = Chart if subject.definition.is_chart else Flat
    exact = Graph(START, lambda draft: kind(subject, draft, is_exact=True).play())
    if not (subject.remembers and can_rewind(subject)):
        return [exact]
    return [Graph(START, lambda draft: kind(subject, draft, is_exact=False).play()), exact]
