from fsm_llm import Program
from fsm_llm.testing import ScriptedOracle, SimulatedClock
from tests.bots import machine


def chart(states, top=None, **settings):
    """A program on a simulated clock, with a model that has nothing to say."""
    settings = {"clock": SimulatedClock(), "oracle": ScriptedOracle(), **settings}
    return Program.from_fsm(machine(states, **top or {}), **settings)


def emitted(result):
    return [each.name for each in result.emitted]


def logged(name, **keys):
    """A state that tells of its entry and its exit."""
    return {"entry": {"emit": f"+{name}"}, "exit": {"emit": f"-{name}"}, **keys}
