"""What every reader gives back, and the limits that they all keep."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from fsm_llm.types import DefinitionError, Json, Place, Problem

MAX_BYTES = 10_000_000
MAX_DEPTH = 200
MAX_VALUES = 500_000

TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
TOO_MANY = f"there are more than {MAX_VALUES:,} values"

P = TypeVar("P", bound=Problem)
Position = tuple[int, int]
Marks = dict[Place, Position]


@dataclass(frozen=True)
class Document:
    """Parsed data, with the mistakes that did not stop the parser."""

    data: Json
    problems: list[Problem] = field(default_factory=list)
    marks: Callable[[], Marks] = dict
    """Finds where each key and item starts. A second pass, which a sound file never needs."""

    def locate(self, problems: list[P]) -> list[P]:
        """The problems with their lines and columns, in the order of the file."""
        marks = self.marks() if problems else {}
        located = [problem if problem.line else _mark(problem, marks) for problem in problems]
        return sorted(located, key=_order)


def _mark(problem: P, marks: Marks) -> P:
    # What is missing has no position, so it borrows that of the nearest thing around it.
    for length in range(len(problem.at), -1, -1):
        if position := marks.get(problem.at[:length]):
            return replace(problem, line=position[0], column=position[1])
    return problem


def _order(problem: Problem) -> tuple[int, int, list[tuple[bool, str | int]]]:
    steps = [(isinstance(step, str), step) for step in problem.at]
    return problem.line or 0, problem.column or 0, steps


def position_of(text: str, offset: int) -> Position:
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def unreadable(message: str, hint: str = "", position: Position | None = None) -> DefinitionError:
    """The error for a mistake that nothing can be read past."""
    line, column = position or (None, None)
    return DefinitionError([Problem((), message, hint, line=line, column=column)])


def repeated_key(at: Place, first: Position, second: Position) -> Problem:
    return Problem(
        at,
        f"{at[-1]!r} is given twice, first on line {first[0]}",
        "merge the two, or one of them would be lost",
        line=second[0],
        column=second[1],
    )
