"""A scriptable OpenAI-compatible server on a loopback port, with the faults of real ones.

    with ChatServer(Fault(429, retry_after=0), {"city": "Rome"}, "Which day?") as server:
        bot = Program.from_fsm(FLOW, model="openai/x", api_base=server.url)
        ...
        assert len(server.requests) == 3      # the JSON bodies, in order; see also `headers`

Each request takes the script's next answer, and the last one repeats. An answer is text, a dict or
list (sent as JSON text), a `Reply`, a `Fault`, a `Raw`, or a function from the request's body to
one of those. It is streamed when the request asks for that.

`strict=True` turns down strict schemas that break OpenAI's rules at any depth. `rejects` names what
else the server turns down: "strict", "json_schema", or a top-level key such as "response_format"
or "temperature". Such a 400 is recorded, and takes nothing from the script.
"""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

TOKENS_IN, TOKENS_OUT = 11, 7
_STRICT_KEYWORDS = {
    *("type", "enum", "description", "anyOf", "$ref", "$defs"),
    *("properties", "required", "additionalProperties", "items"),
}


@dataclass
class Reply:
    content: Any = None
    finish_reason: str = "stop"
    # Further fields of the message, such as `refusal` or `reasoning_content`.
    fields: dict[str, str] = field(default_factory=dict)
    # After half the answer: "drop" the connection, "end" the stream in good order, send an
    # "error" event, or "hang" until the server closes.
    breaks: Literal["drop", "end", "error", "hang"] | None = None


@dataclass
class Fault:
    status: int
    message: str = "something went wrong"
    code: str | None = None
    retry_after: float | str | None = None


@dataclass
class Raw:
    """A 200 with exactly this body."""

    body: str
    content_type: str = "application/json"


NO_CHOICES = Raw(json.dumps({"id": "1", "object": "chat.completion", "choices": []}))


class Loopback(ThreadingHTTPServer):
    """Serves in a thread for the length of a `with` block."""

    request_queue_size = 128

    def __init__(self, handler: type[BaseHTTPRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args: object) -> None:
        """Keeps the access log out of the tests' output."""

    def handle(self) -> None:
        with suppress(ConnectionError):  # clients may hang up
            super().handle()

    def begin(self, status: int, headers: dict[str, Any]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def send(self, status: int, data: bytes, kind: str = "application/json", **more: Any) -> None:
        headers = {name.replace("_", "-"): value for name, value in more.items()}
        self.begin(status, {"Content-Type": kind, "Content-Length": len(data), **headers})
        if self.command != "HEAD":
            self.wfile.write(data)


class ChatServer(Loopback):
    def __init__(self, *script: Any, strict: bool = False, rejects: Iterable[str] = ()) -> None:
        super().__init__(_ChatHandler)
        self.url = f"{self.origin}/v1"
        self.script = list(script) or ["Hello."]
        self.strict = strict
        self.rejects = set(rejects)
        self.requests: list[dict[str, Any]] = []
        self.headers: list[dict[str, str]] = []
        self._lock = threading.Lock()

    def answer(self, body: dict[str, Any], headers: dict[str, str]) -> Reply | Fault | Raw:
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            if objection := self._objection(body):
                return Fault(400, objection)
            answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        answer = answer(body) if callable(answer) else answer
        return answer if isinstance(answer, Reply | Fault | Raw) else Reply(answer)

    def _objection(self, body: dict[str, Any]) -> str | None:
        wanted = body.get("response_format", {})
        details = wanted.get("json_schema", {})
        for name in sorted(self.rejects & {*body, *wanted, *details}):
            cure = " Use 'max_completion_tokens' instead." if name == "max_tokens" else ""
            return f"Unsupported parameter: '{name}' is not supported with this model.{cure}"
        if self.strict and details.get("strict"):
            schema = details["schema"]
            flaws = strict_flaws(schema) if schema.get("type") == "object" else ["not an object"]
            for flaw in flaws:
                return f"Invalid schema for response_format: {flaw}"
        return None


def strict_flaws(node: dict[str, Any], at: str = "#") -> Iterator[str]:
    """Where a schema breaks the rules of OpenAI's strict mode, read at their narrowest."""
    for keyword in node.keys() - _STRICT_KEYWORDS:
        yield f"{at}: {keyword!r} is not permitted"
    if "$ref" in node and len(node) > 1:
        yield f"{at}: $ref cannot have keywords beside it"
    if not node.keys() & {"type", "anyOf", "$ref"}:
        yield f"{at}: a type is missing"
    if "object" in node.get("type", ()):
        if node.get("additionalProperties") is not False:
            yield f"{at}: additionalProperties must be false"
        if sorted(node.get("required", ())) != sorted(node.get("properties", ())):
            yield f"{at}: every property must be required"
    if "array" in node.get("type", ()):
        yield from strict_flaws(node.get("items", {}), f"{at}/items")
    named = [*node.get("properties", {}).items(), *node.get("$defs", {}).items()]
    for name, child in [*named, *enumerate(node.get("anyOf", ()))]:
        yield from strict_flaws(child, f"{at}/{name}")


class _ChatHandler(QuietHandler):
    server: ChatServer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not re.match(r"/v1/(.+/)?chat/completions($|\?)", self.path):
            self.send(404, b'{"error": {"message": "no such path"}}')
            return
        answer = self.server.answer(body, {k.lower(): v for k, v in self.headers.items()})
        if isinstance(answer, Fault):
            error = {"error": {"message": answer.message, "code": answer.code}}
            self.send(answer.status, json.dumps(error).encode(), retry_after=answer.retry_after)
        elif isinstance(answer, Raw):
            self.send(200, answer.body.encode(), answer.content_type)
        else:
            content = answer.content
            text = json.dumps(content) if isinstance(content, dict | list) else content
            (self._stream if body.get("stream") else self._whole)(body, answer, text)

    def _whole(self, body: dict[str, Any], reply: Reply, text: str | None) -> None:
        message = {"role": "assistant", "content": text, **reply.fields}
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        data = _envelope(body, "chat.completion", [choice], counted=True).encode()
        self.begin(200, {"Content-Type": "application/json", "Content-Length": len(data)})
        self.wfile.write(data[: len(data) // 2] if reply.breaks else data)
        if reply.breaks:
            self._break(reply)

    def _stream(self, body: dict[str, Any], reply: Reply, text: str | None) -> None:
        def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> None:
            choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
            self._event(_envelope(body, "chat.completion.chunk", [choice]))

        self.begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        chunk({"role": "assistant", **reply.fields})
        pieces = re.findall(r"\s*\S+|\s+", text or "")
        for piece in pieces[: (len(pieces) + 1) // 2] if reply.breaks else pieces:
            chunk({"content": piece})
        if reply.breaks in ("drop", "hang"):
            self._break(reply)
            return
        if reply.breaks == "error":
            self._event(json.dumps({"error": {"message": "overloaded", "code": 503}}))
        elif not reply.breaks:
            chunk({}, reply.finish_reason)
            if body.get("stream_options", {}).get("include_usage"):
                self._event(_envelope(body, "chat.completion.chunk", [], counted=True))
            self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _event(self, text: str) -> None:
        data = f"data: {text}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _break(self, reply: Reply) -> None:
        self.close_connection = True
        if reply.breaks == "hang":
            self.server.closing.wait()


def _envelope(body: dict[str, Any], kind: str, choices: list[Any], counted: bool = False) -> str:
    envelope = {"id": "1", "object": kind, "created": 1, "model": body["model"], "choices": choices}
    if counted:
        tokens = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
        envelope["usage"] = {**tokens, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return json.dumps(envelope)
