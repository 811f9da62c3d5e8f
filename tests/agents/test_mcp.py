"""The tools of a real MCP server, which the test starts."""

import asyncio
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fsm_llm import MCPToolProvider, ReactAgent, ToolRegistry
from fsm_llm.testing import tool_calls
from fsm_llm.types import ConfigurationError, ToolError
from tests.agents.helpers import Stage

pytestmark = pytest.mark.skipif(sys.version_info < (3, 11), reason="the SDK needs Python 3.11")
SERVER = str(Path(__file__).with_name("mcp_server.py"))


def stdio(**options):
    return MCPToolProvider.from_stdio(sys.executable, [SERVER], **options)


@pytest.fixture(params=["stdio", "http"])
def provider(request):
    if request.param == "stdio":
        with stdio() as provider:
            yield provider
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, SERVER, str(port)]) as server:
        try:
            while server.poll() is None and not is_open(port):
                time.sleep(0.1)
            with MCPToolProvider.from_url(
                f"http://127.0.0.1:{port}/mcp", {"X-Key": "k"}
            ) as provider:
                yield provider
        finally:
            server.kill()


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def texts(result):
    return [each["text"] for each in result.trace.steps]


def test_an_agent_uses_them_from_blocking_and_async_code(provider):
    found, registry = asyncio.run(provider.discover_tools()), ToolRegistry()
    assert found[0].spec["description"] == "Keep a note, and say how many there are."
    assert (provider.register_tools(registry), registry.tool_names[0]) == (3, "notes_add")

    def agent():
        calls = tool_calls(("notes_add", {"text": "hi"}), ("fail", {}), ("notes_add", {}))
        return ReactAgent(registry, oracle=Stage(think=[calls, "Done."]))

    first, failed, unfit = texts(agent().run("Go"))
    assert (first, failed[:6], "'text' is a required" in unfit) == ("1", "Error:", True)
    assert texts(asyncio.run(agent().arun("Go")))[0] == "2"


def test_a_server_that_dies_in_a_call_leaves_it_in_doubt_and_is_started_again():
    with stdio() as provider:
        calls = [tool_calls(("die", {})), tool_calls(("notes_add", {"text": "hi"})), "Done."]
        died, added = texts(ReactAgent(provider.tools, oracle=Stage(think=calls)).run("Go"))
    assert ("may or may not" in died, added) == (True, "1")


def test_its_tools_can_need_approval():
    with stdio(requires_approval=["die"], prefix="n_") as provider:
        agent = ReactAgent(provider.tools, oracle=Stage(think=tool_calls(("n_die", {}))))
        assert agent.run("Go").status == "waiting"
    with stdio(requires_approval=["dye"]) as provider, pytest.raises(ConfigurationError):
        provider.register_tools(ToolRegistry())


@pytest.mark.parametrize("words", [["no-such-program"], [sys.executable, ["-c", "pass"]]])
def test_a_server_that_does_not_start_is_named(words):
    with pytest.raises(ToolError, match=r"the MCP server .* cannot be reached"):
        MCPToolProvider.from_stdio(*words).register_tools(ToolRegistry())
