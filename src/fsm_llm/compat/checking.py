"""Loading, checking and drawing a definition, under the earlier names."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field

from fsm_llm.formats import Source, inspect_definition, load_definition
from fsm_llm.machine import FSMDefinition
from fsm_llm.machine.diagram import Style, to_text
from fsm_llm.types import Record


@dataclass
class FSMValidationResult:
    is_valid: bool
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def as_dict(self) -> Record:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(
            [
                "valid" if self.is_valid else "not valid",
                *(f"error: {error}" for error in self.errors),
                *(f"warning: {warning}" for warning in self.warnings),
            ]
        )


class FSMValidator:
    def __init__(self, fsm_data: Source) -> None:
        self.fsm_data = fsm_data

    def validate(self) -> FSMValidationResult:
        """Everything that `fsm-llm validate` would report. It never raises."""
        report = inspect_definition(self.fsm_data)
        errors, warnings = list(map(str, report.errors)), list(map(str, report.warnings))
        return FSMValidationResult(report.is_valid, errors, warnings)


def validate_fsm_from_file(path: str | os.PathLike[str]) -> FSMValidationResult:
    return FSMValidator(path).validate()


def load_fsm_from_file(path: str | os.PathLike[str]) -> FSMDefinition:
    return load_definition(path)


def visualize_fsm_ascii(fsm_data: Source, style: Style = "full") -> str:
    return to_text(load_definition(fsm_data), style)


def visualize_fsm_from_file(path: str | os.PathLike[str], style: Style = "full") -> str:
    return visualize_fsm_ascii(path, style)
