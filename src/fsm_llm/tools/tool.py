"""`@tool`, and the table of a program's tools."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial, update_wrapper
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypedDict, TypeVar, overload

from typing_extensions import Unpack

from fsm_llm.runtime.schemas import argument_fault, compact, eased, schema_fault
from fsm_llm.runtime.template import as_text
from fsm_llm.types import (
    ConfigurationError,
    Json,
    Record,
    ToolValidationError,
    a_kind,
    require_count,
    suggest,
)

if TYPE_CHECKING:
    from fsm_llm.tools.parameters import Parameters

P = ParamSpec("P")
R = TypeVar("R")

# A tool with a parameter of this name is given a key that is the same on every try of one call.
KEY = "idempotency_key"
MAX_RESULT = 8000  # characters of a result that a model is shown
# Where a docstring goes on to its parameters without an empty line.
_SECTION = re.compile(r"\n\s*(?::param|Args:|Arguments:|Parameters\b)")

Tools = Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


class Options(TypedDict, total=False):
    """The keywords of `@tool`."""

    idempotent: bool
    timeout: float | None
    max_result_chars: int


class Tool(Generic[P, R]):
    """A function, blocking or async, with a name and a description. It can still be called."""

    def __init__(
        self,
        fn: Callable[P, R],
        name: str | None = None,
        description: str | None = None,
        parameter_schema: Record | None = None,
        requires_approval: bool = False,
        *,
        idempotent: bool = False,
        timeout: float | None = None,
        max_result_chars: int = MAX_RESULT,
    ) -> None:
        update_wrapper(self, fn, updated=())
        self.fn = fn
        inner = fn.func if isinstance(fn, partial) else fn
        self.name: str = name or getattr(inner, "__name__", "") or _name(inner)
        self.description = description or (inspect.getdoc(inner) or "").partition("\n\n")[0]
        if inspect.isasyncgenfunction(inner):
            raise ConfigurationError(f"tool {self.name!r} yields; have it return a list")
        if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
            raise ConfigurationError(f"the timeout of {self.name!r} must be seconds above 0")
        if type(requires_approval) is not bool:
            raise ConfigurationError("requires_approval is True or False; for a rule, use hitl=")
        require_count("max_result_chars", max_result_chars, 1)
        self.requires_approval, self.timeout = requires_approval, timeout
        # If a crash interrupts it, it is safe to call again with the same idempotency key.
        self.idempotent = idempotent
        self.max_result_chars = max_result_chars
        self._schema = parameter_schema

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.fn(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Tool[..., R]:
        return self if instance is None else self.changed(fn=MethodType(self.fn, instance))

    def changed(self, **changes: Any) -> Tool[..., R]:
        """A copy, with these arguments of the constructor in place of its own."""
        names = ("fn", "name", "description", "requires_approval", *Options.__annotations__)
        own = {name: getattr(self, name) for name in names}
        return Tool(**{**own, "parameter_schema": self._schema, **changes})

    @cached_property
    def takes_key(self) -> bool:
        try:
            return KEY in inspect.signature(self.fn).parameters
        except ValueError:  # some built-ins do not say
            return False

    @cached_property
    def _parameters(self) -> Parameters:
        from fsm_llm.tools.parameters import Parameters

        return Parameters(self.fn, self.name, skipping=KEY)

    @property
    def parameter_schema(self) -> Record:
        """The JSON Schema of its arguments: as given, else from its hints and docstring."""
        return self._parameters.schema if self._schema is None else self._schema

    @cached_property
    def spec(self) -> Record:
        """What a model is told of it."""
        schema = self.parameter_schema
        if fault := schema_fault(schema):
            raise ConfigurationError(f"the parameters of tool {self.name!r} are wrong: {fault}")
        parameters = {"type": "object", "properties": {}, **compact(schema, schema)}
        description = _SECTION.split(self.description)[0].strip()
        return {"name": self.name, "description": description, "parameters": parameters}

    @cached_property
    def _fault_in(self) -> Callable[[Json], str | None]:
        return argument_fault(self.spec["parameters"])

    def validated(self, arguments: Record) -> R:
        """Call it with JSON arguments, as the types that its hints name."""
        key = {KEY: arguments[KEY]} if self.takes_key and KEY in arguments else {}
        own = {name: value for name, value in arguments.items() if name not in key}
        if fault := self._fault_in(own := eased(own, self.spec["parameters"])):
            raise ToolValidationError(fault)
        fn: Callable[..., R] = self.fn
        if isinstance(fn, partial) and (fixed := own.keys() & fn.keywords.keys()):
            raise ToolValidationError(f"{min(fixed)!r} is not yours to give")
        if self._schema is not None:
            return fn(**own, **key)
        args, keywords = self._parameters.converted(own)
        return fn(*args, **keywords, **key)

    def shown(self, result: object) -> str:
        """A result as text for a model."""
        from pydantic_core import to_jsonable_python

        try:
            text = as_text(to_jsonable_python(result, fallback=str, inf_nan_mode="strings"))
        except ValueError:  # bytes that are no text, or a value that contains itself
            text = repr(result)
        if (over := len(text) - self.max_result_chars) > 0:
            return f"{text[: self.max_result_chars]}\n[{over:,} more characters were cut]"
        return text


@overload
def tool(
    fn: Callable[P, R], /, *, requires_approval: bool = False, **options: Unpack[Options]
) -> Tool[P, R]: ...
@overload
def tool(
    name: str | None = None,
    description: str | None = None,
    parameter_schema: Record | None = None,
    requires_approval: bool = False,
    **options: Unpack[Options],
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    name: Any = None,
    description: Any = None,
    parameter_schema: Any = None,
    requires_approval: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Mark a function as a tool: `@tool`, or `@tool(name=..., idempotent=True)`."""
    for each in options.keys() - Options.__annotations__.keys():
        known = [*inspect.signature(Tool).parameters][1:]
        raise ConfigurationError(f"@tool has no option {each!r}; {suggest(each, known)}")
    if callable(name):
        return Tool(name, None, description, parameter_schema, requires_approval, **options)
    return lambda fn: Tool(fn, name, description, parameter_schema, requires_approval, **options)


def as_tool(fn: Callable[..., Any], name: str) -> Tool[..., Any]:
    return fn if isinstance(fn, Tool) else Tool(fn, name)


def by_name(tools: Tools | None) -> dict[str, Tool[..., Any]]:
    if isinstance(tools, str) or not isinstance(tools, Iterable | None):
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
