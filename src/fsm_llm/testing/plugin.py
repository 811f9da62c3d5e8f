"""The pytest plug-in: each test in a `*.test.yaml` is an item.

pytest imports this at every start, so the package itself is imported only for such a file.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from fsm_llm.types import FSMError

if TYPE_CHECKING:
    from fsm_llm.testing.suite import Options, Suite

_OPTIONS: pytest.StashKey[Options] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("fsm-llm", "conversation tests").addoption
    add("--fsm-model", metavar="NAME", help="Run them on this model.")
    add("--fsm-repeat", metavar="N", type=int, default=1, help="Try each this often on the model.")
    add("--fsm-min-pass-rate", metavar="PERCENT", type=float, default=100, help="Of those tries.")
    add("--fsm-record", action="store_true", help="Keep the model's answers beside each file.")
    add("--fsm-replay", action="store_true", help="Answer from the recordings.")
    patterns = ["*.test.yaml", "*.test.yml"]
    parser.addini("fsm_llm_files", "The files of conversation tests.", "args", patterns)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "conversation: a test from an fsm-llm test file")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if any(map(file_path.match, parent.config.getini("fsm_llm_files"))):
        return ConversationFile.from_parent(parent, path=file_path)
    return None


class ConversationFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from fsm_llm.testing.suite import Options, Suite

        config, path = self.config, self.path
        names = ("model", "repeat", "min_pass_rate", "record", "replay")
        try:
            options = Options(**{name: config.getoption(f"fsm_{name}") for name in names})
            config.stash.setdefault(_OPTIONS, options)  # one for all files, with its model
            suite = Suite(path)
        except FSMError as error:
            raise self.CollectError(str(error)) from None
        for index, case in enumerate(suite.cases):
            yield Conversation.from_parent(self, name=case.name, suite=suite, index=index)


class Conversation(pytest.Item):
    def __init__(self, *, suite: Suite, index: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._suite, self._index = suite, index
        self.add_marker("conversation")

    def runtest(self) -> None:
        try:
            outcome = self._suite.run(self._index, self.config.stash[_OPTIONS])
        except FSMError as error:
            raise _Failed(str(error)) from None
        if outcome.status == "skipped":
            pytest.skip(outcome.skipped)
        if outcome.status == "failed":
            tries = len(outcome.trials)
            rate = [f"{outcome.passes} of {tries} tries passed"] * (tries > 1)
            raise _Failed(
                "\n".join([outcome.failures[0].message, *rate, "", *outcome.explanation()])
            )
        for note in outcome.notes:
            self.warn(pytest.PytestWarning(outcome.located(note)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, _Failed):
            from fsm_llm.machine.diagram.lettering import printable

            return printable(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self._suite.file.line_of(("tests", self._index)) or 1) - 1, self.name


class _Failed(Exception):
    pass
