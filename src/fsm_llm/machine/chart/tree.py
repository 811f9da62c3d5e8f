"""Which states a transition leaves and enters, and in what order, as SCXML has it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from fsm_llm.machine.nesting import TOP, ancestors, is_within, parent_of
from fsm_llm.types import Record


class Move(NamedTuple):
    source: str
    target: str  # empty if it leaves no state
    is_internal: bool = False
    actions: Sequence[int] = ()
    at: str = ""  # its place in the definition; a repair has none
    is_on_error: bool = False


class Tree:
    """`nodes` has each state's `type` and `initial` by path, in the order of the file."""

    def __init__(self, nodes: Record) -> None:
        self._nodes = nodes
        self._order = {path: number for number, path in enumerate(nodes)}
        self._inner: dict[str, list[str]] = {path: [] for path in nodes}
        for path in filter(None, nodes):
            self._inner[parent_of(path)].append(path)

    def ordered(self, paths: Iterable[str]) -> list[str]:
        return sorted(paths, key=self._order.__getitem__)

    def innermost(self, active: Iterable[str]) -> list[str]:
        return [path for path in active if not self._inner[path]]

    def is_done(self, path: str, active: Collection[str]) -> bool:
        if self._nodes[path]["type"] == "parallel":
            return all(
                self.is_done(each, active) or self._is_final(each) for each in self._inner[path]
            )
        return any(parent_of(each) == path and self._is_final(each) for each in active if each)

    def _is_final(self, path: str) -> bool:
        return bool(self._nodes[path]["type"] == "final")

    def _domain(self, move: Move) -> str:
        """The innermost state that the move stays within."""
        is_compound = self._nodes[move.source]["type"] == "compound"
        if move.is_internal and is_compound and is_within(move.target, move.source):
            return move.source
        around = (each for each in ancestors(move.source) if is_within(move.target, each))
        return next((each for each in around if self._nodes[each]["type"] == "compound"), TOP)

    def left_by(self, moves: Iterable[Move], active: Iterable[str]) -> list[str]:
        """Inner states before outer ones, and later regions before earlier ones."""
        domains = [self._domain(move) for move in moves if move.target]
        return [p for p in reversed(self.ordered(active)) if any(is_within(p, d) for d in domains)]

    def entered_by(self, moves: Iterable[Move]) -> list[str]:
        """Outer states before inner ones, and regions in the order of the file."""
        aims = ((self._domain(move), move.target) for move in moves if move.target)
        return self.ordered({path for domain, target in aims for path in self.way(domain, target)})

    def way(self, outer: str, target: str | None) -> Iterator[str]:
        """The states within `outer` that are active once `target` is; by default, its first."""
        node = self._nodes[outer]
        if node["type"] == "parallel":
            inner = self._inner[outer]
        elif target := target or node["initial"]:
            inner = [next(p for p in (target, *ancestors(target)) if parent_of(p) == outer)]
        else:
            return
        for path in inner:
            yield path
            yield from self.way(path, target if target and is_within(target, path) else None)

    def compatible(self, moves: Iterable[Move], active: Collection[str]) -> list[Move]:
        """Of two that would leave the same state, the inner wins, and else the earlier."""
        kept: list[Move] = []
        for move in moves:
            left = set(self.left_by([move], active)) if kept else set()
            rivals = [each for each in kept if left.intersection(self.left_by([each], active))]
            if all(is_within(move.source, each.source) for each in rivals):
                kept = [*(each for each in kept if each not in rivals), move]
        return kept
