"""Models that answer by the name of the leaf, and a few tools."""

from collections import deque

from fsm_llm.testing import FunctionOracle, tool_calls


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def adding(a=1, b=2):
    return tool_calls(("add", {"a": a, "b": b}))


def name_of(request):
    return request.leaf_id.split("_", 2)[2]


def said(request):
    return "\n".join(message["content"] for message in request.messages)


class Stage(FunctionOracle):
    """For each leaf, an answer or a function of the request; or a list, whose last stays."""

    def __init__(self, parts=(), **more):
        super().__init__(self._next)
        given = {**dict(parts), **more}
        self.parts = {k: deque(v if isinstance(v, list) else [v]) for k, v in given.items()}
        self.requests = []

    def _next(self, request):
        self.requests.append(request)
        part = self.parts.get(name := name_of(request)) or self.parts[name.rpartition(".")[2]]
        answer = part.popleft() if len(part) > 1 else part[0]
        return answer(request) if callable(answer) else answer

    @property
    def order(self):
        return list(map(name_of, self.requests))

    def prompts(self, name):
        return [said(each) for each in self.requests if name_of(each) == name]
