import pytest

from fsm_llm.stores import MemoryStore, SQLiteStore


@pytest.fixture(params=["memory", "sqlite"])
def store(request):
    return request.getfixturevalue("disk") if request.param == "sqlite" else MemoryStore()


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.delenv("FSM_LLM_SECRET", raising=False)
    store = SQLiteStore(tmp_path / "runs.db")
    yield store
    store.close()
