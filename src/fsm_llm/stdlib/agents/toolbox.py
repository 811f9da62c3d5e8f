"""The tools of one agent, and the term that makes a call which a model has proposed."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fsm_llm.runtime import Oracle, Term, dsl
from fsm_llm.runtime.dsl import Expr, attempt, chain, literal, primitive, switch
from fsm_llm.runtime.terms import Combinator, CombinatorOp, rewrite
from fsm_llm.stdlib.parts import TEXT, clipped, on, shape, when
from fsm_llm.tools import Tool, Tools, by_name
from fsm_llm.types import ConfigurationError, Record, require_count


class TermTool(Tool[..., str]):
    """A tool whose work is an agent's term, so that its model calls are leaves of the caller's.

    As a function it only hands its argument on, which is what a person may approve or edit.
    """

    def __init__(
        self,
        term: Term,
        name: str,
        description: str,
        requires_approval: bool = False,
        *,
        oracles: Mapping[str, Oracle] | None = None,
        agent: Any = None,
    ) -> None:
        def hand_on(task: str) -> str:
            return task

        schema = shape(task=TEXT)
        super().__init__(hand_on, name, description, schema, requires_approval, idempotent=True)
        self.term, self.oracles, self.agent = term, oracles or {}, agent

    def changed(self, **changes: Any) -> TermTool:
        own = {name: getattr(self, name) for name in ("name", "description", "requires_approval")}
        return TermTool(self.term, **{**own, **changes}, oracles=self.oracles, agent=self.agent)


@dataclass(frozen=True)
class Toolbox:
    tools: Mapping[str, Tool[..., Any]] = field(default_factory=dict)
    rounds: int = 10
    parallel: int = 8

    def __post_init__(self) -> None:
        require_count("max_iterations", self.rounds, 1)
        require_count("max_parallel_calls", self.parallel, 1)
        for name in self.tools:
            if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
                raise ConfigurationError(
                    f"no provider takes the name {name!r}; use up to 64 letters, digits, _ and -"
                )

    @classmethod
    def of(cls, tools: Toolbox | Tools | None, **limits: Any) -> Toolbox:
        if isinstance(tools, Toolbox):
            return tools
        table = by_name(tools)
        named = {k: v if v.name == k else v.changed(name=k) for k, v in table.items()}
        return cls(named, **limits)

    def plus(self, *tools: Callable[..., Any]) -> Toolbox:
        table = by_name([*self.tools.values(), *tools])
        return Toolbox(table, self.rounds, self.parallel)

    @property
    def specs(self) -> list[Record]:
        return [each.spec for each in self.tools.values()]

    def use(self, call: Expr) -> Term:
        """The step that comes of a call. No failure of the tool's escapes it."""
        routes = {name: self._route(each) for name, each in self.tools.items()}
        return chain(
            [("checked", primitive("calls.check", self.specs, call))],
            switch(dsl.field("checked", "route"), routes, _used(literal(None))),
        )

    def thread(self, thread: Expr, reply: Expr, uses: Expr) -> Term:
        longest = max(each.max_result_chars for each in self.tools.values())
        config = {"longest": longest, "parallel": self.parallel}
        return primitive("calls.thread", config, thread, reply, uses)

    def _route(self, tool: Tool[..., Any]) -> Term:
        # In the term, the gate holds even for a process that is given the tool without it.
        arguments = dsl.field("checked", "arguments")
        made = _used(attempt(dsl.use(tool, arguments, gated=tool.requires_approval)))
        if not isinstance(tool, TermTool):
            return made
        done = primitive(
            "calls.delegated", None, "use", on(clipped(dsl.field("use", "text")), tool.term)
        )
        return chain([("use", made)], when(dsl.field("use", "ok"), done, "use"))


def gated(term: Term) -> Term:
    """With every call that a model proposes waiting for a decision."""

    def gate(node: Term) -> Term:
        if not (isinstance(node, Combinator) and node.op is CombinatorOp.CALL):
            return node
        data = {**node.data, "gated": True}
        return node.model_copy(update={"data": data}) if "proposed" in data else node

    return rewrite(term, gate)


def _used(attempted: Expr) -> Term:
    return primitive("calls.used", None, "checked", attempted)


AnyTools = Toolbox | Tools | None
