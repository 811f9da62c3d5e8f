"""`Program` and `Result`."""

from fsm_llm.program.facade import Program
from fsm_llm.program.jobs import Context
from fsm_llm.program.result import CostAccumulator, LeafCall, Result
from fsm_llm.program.worker import Worker

__all__ = ["Context", "CostAccumulator", "LeafCall", "Program", "Result", "Worker"]
