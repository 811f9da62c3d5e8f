from contextlib import ExitStack
from pathlib import Path

import pytest

from fsm_llm.oracles import connect
from fsm_llm.oracles.local.files import model_file
from tests.oracles.calls import SMALL_MODEL, WAYS, Caller
from tests.servers import ChatServer


@pytest.fixture(autouse=True)
def one_thread(request, monkeypatch):
    """Enough for the small model, and far steadier on a busy machine."""
    if not request.node.get_closest_marker("local"):
        monkeypatch.setenv("FSM_LLM_THREADS", "1")


@pytest.fixture(params=WAYS)
def ask(request):
    return Caller(request.param)


@pytest.fixture(params=["openai/x", "hosted_vllm/x"], ids=["sdk", "litellm"])
def model(request):
    return request.param


@pytest.fixture
def serve(model):
    """Starts a scripted server, and connects to it by each remote route."""
    with ExitStack() as servers:

        def start(*script, strict=False, rejects=(), **options):
            server = servers.enter_context(ChatServer(*script, strict=strict, rejects=rejects))
            return server, connect(model, api_base=server.url, **options)

        yield start


@pytest.fixture(scope="session")
def small_gguf():
    return model_file(SMALL_MODEL.removeprefix("local/"))


def pytest_collection_modifyitems(items):
    """LiteLLM's own use of Pydantic warns hundreds of times."""
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.filterwarnings("ignore::Warning:litellm"))
            item.add_marker(pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier"))
