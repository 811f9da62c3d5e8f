import os

import pytest

from tests.durability.workers import Worker


@pytest.fixture(autouse=True)
def _no_secret_of_the_developer(monkeypatch):
    monkeypatch.delenv("FSM_LLM_SECRET", raising=False)


@pytest.fixture
def spawn():
    """`spawn(function, ...)` calls it in a new process, which ends with the test."""
    if not hasattr(os, "fork"):
        pytest.skip("this system cannot fork")
    workers = []

    def start(function, *args, **keywords):
        workers.append(Worker(function, args, keywords))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
