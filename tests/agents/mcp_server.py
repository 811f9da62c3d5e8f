"""A real MCP server: over stdio, or with a port as its argument, over streamable HTTP."""

import os
import sys

from mcp.server import MCPServer

server, notes = MCPServer("notes", log_level="CRITICAL"), []


@server.tool(name="notes.add")
def add(text: str) -> int:
    """Keep a note, and say how many there are."""
    notes.append(text)
    return len(notes)


@server.tool()
def fail() -> str:
    raise ValueError("no")


@server.tool()
def die() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
