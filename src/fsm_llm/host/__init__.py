"""The host performs effects: drivers, the models and tools behind them, journals and leases."""

from fsm_llm.host.drivers import Job, run_async, run_blocking
from fsm_llm.host.models import Models
from fsm_llm.host.settings import connect, load_dotenv
from fsm_llm.host.step import Chunk, Step, World
from fsm_llm.host.streams import AsyncStream, Stream

__all__ = [
    "AsyncStream",
    "Chunk",
    "Job",
    "Models",
    "Step",
    "Stream",
    "World",
    "connect",
    "load_dotenv",
    "run_async",
    "run_blocking",
]
