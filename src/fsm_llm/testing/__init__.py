"""Conversation tests, and fakes for testing programs without a model.

Names load when they are first used, since pytest imports the plug-in at every start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fsm_llm.program.covering import covering_tests
    from fsm_llm.program.simulated import SimulatedClock
    from fsm_llm.runtime import Request
    from fsm_llm.testing.export import export_test
    from fsm_llm.testing.junit import junit_xml
    from fsm_llm.testing.oracles import FunctionOracle, ScriptedOracle, tool_calls
    from fsm_llm.testing.outcomes import Outcome, Report, Trial
    from fsm_llm.testing.suite import run_tests
    from fsm_llm.testing.writing import dump_tests

__all__ = [
    "FunctionOracle",
    "Outcome",
    "Report",
    "Request",
    "ScriptedOracle",
    "SimulatedClock",
    "Trial",
    "covering_tests",
    "dump_tests",
    "export_test",
    "junit_xml",
    "run_tests",
    "tool_calls",
]
_HOMES = (
    ".oracles",
    "..program.simulated",
    ".writing",
    ".outcomes",
    ".junit",
    ".suite",
    ".export",
    "..program.covering",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if name in vars(module := import_module(home, __name__)):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
