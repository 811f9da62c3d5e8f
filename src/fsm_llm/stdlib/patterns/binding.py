"""A chart keeps only the names of its terms' functions, so its program is given them."""

from __future__ import annotations

from collections.abc import Iterable

from fsm_llm.program import Program
from fsm_llm.stdlib.agents.toolbox import TermTool
from fsm_llm.stdlib.charts import Chart
from fsm_llm.stdlib.parts import functions_in
from fsm_llm.tools import Tool, by_name
from fsm_llm.types import Json, Record, refuse_misspelt

_KEYWORDS = ("max_rounds", "max_repairs", "critic", "critiques")


def bound(chart: Chart, tools: Iterable[Tool[..., Json]], settings: Record) -> Program:
    refuse_misspelt(settings, _KEYWORDS)
    own, oracles = list(tools), dict(settings.get("oracles") or {})
    for agent in [each for each in own if isinstance(each, TermTool)]:
        own += functions_in(agent.term).values()
        oracles |= agent.oracles
    table = by_name([*own, *by_name(settings.get("tools")).values()])
    return Program.from_fsm(
        chart.needs("task").build(), **{**settings, "tools": table, "oracles": oracles}
    )
