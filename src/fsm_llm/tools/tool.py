"""`@tool`, and the table of a program's tools."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, update_wrapper
from types import MethodType
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints, overload

from fsm_llm.types import ConfigurationError, Record, a_kind

P = ParamSpec("P")
R = TypeVar("R")

# A tool with a parameter of this name is given a key that is the same on every try of one call.
KEY = "idempotency_key"

Tools = Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


class Tool(Generic[P, R]):
    """A function, blocking or async, with a name and a description. It can still be called."""

    def __init__(
        self,
        fn: Callable[P, R],
        name: str | None = None,
        description: str | None = None,
        parameter_schema: Record | None = None,
        *,
        idempotent: bool = False,
    ) -> None:
        update_wrapper(self, fn, updated=())
        self.fn = fn
        self.name = name or fn.__name__
        self.description = description or (inspect.getdoc(fn) or "").partition("\n\n")[0]
        # If a crash interrupts it, it is safe to call again with the same idempotency key.
        self.idempotent = idempotent
        self._schema = parameter_schema

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.fn(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Tool[..., R]:
        if instance is None:
            return self
        method = MethodType(self.fn, instance)
        return Tool(method, self.name, self.description, self._schema, idempotent=self.idempotent)

    @cached_property
    def takes_key(self) -> bool:
        try:
            return KEY in inspect.signature(self.fn).parameters
        except ValueError:  # some built-ins do not say
            return False

    @property
    def parameter_schema(self) -> Record:
        """The JSON Schema of its arguments: the one given, else one made from its type hints."""
        if self._schema is None:
            from pydantic import create_model

            hints = get_type_hints(self.fn, include_extras=True)
            fields: dict[str, Any] = {
                p.name: (hints.get(p.name, Any), ... if p.default is p.empty else p.default)
                for p in inspect.signature(self.fn).parameters.values()
                if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name != KEY
            }
            self._schema = create_model(self.name, **fields).model_json_schema()
        return self._schema


@overload
def tool(fn: Callable[P, R], /, *, idempotent: bool = False) -> Tool[P, R]: ...
@overload
def tool(
    name: str | None = None,
    description: str | None = None,
    parameter_schema: Record | None = None,
    *,
    idempotent: bool = False,
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    name: Any = None,
    description: Any = None,
    parameter_schema: Any = None,
    *,
    idempotent: bool = False,
) -> Any:
    """Mark a function as a tool: `@tool`, or `@tool(name=..., idempotent=True)`."""
    if callable(name):
        return Tool(name, idempotent=idempotent)
    return lambda fn: Tool(fn, name, description, parameter_schema, idempotent=idempotent)


def as_tool(fn: Callable[..., Any], name: str) -> Tool[..., Any]:
    return fn if isinstance(fn, Tool) else Tool(fn, name)


def by_name(tools: Tools | None) -> dict[str, Tool[..., Any]]:
    if callable(tools) or isinstance(tools, str):
        raise ConfigurationError(
            "tools= takes a list of functions, or a dict from name to function"
        )
    pairs = tools.items() if isinstance(tools, Mapping) else [(_name(t), t) for t in tools or ()]
    table: dict[str, Tool[..., Any]] = {}
    for name, each in pairs:
        if not callable(each):
            raise ConfigurationError(f"tool {name!r} is {a_kind(each)}, not a function")
        found = as_tool(each, name)
        if table.setdefault(name, found).fn != found.fn:
            raise ConfigurationError(
                f"two tools are named {name!r}; rename one with @tool(name=...)"
            )
    return table


def _name(each: object) -> str:
    name = each.name if isinstance(each, Tool) else getattr(each, "__name__", "")
    if not name or name == "<lambda>":
        raise ConfigurationError(
            f"{each!r} has no name; pass tools as a dict from name to function"
        )
    return name
