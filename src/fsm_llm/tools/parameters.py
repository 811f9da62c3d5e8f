"""A function's parameters as a JSON Schema, and JSON arguments as the types that it hints at."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_type_hints

import docstring_parser
from pydantic import Field, PydanticUserError, ValidationError, create_model

from fsm_llm.types import ConfigurationError, Record, ToolValidationError


class Parameters:
    def __init__(self, fn: Callable[..., Any], name: str, skipping: str) -> None:
        fixed = fn.keywords if isinstance(fn, partial) else ()  # by the author, for good
        try:
            listed = inspect.signature(fn).parameters.values()
            hints = get_type_hints(_hinted(fn), include_extras=True)
            self._own = [
                each
                for each in listed
                if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
                and each.name not in (skipping, *fixed)
            ]
            # Under names of ours, since Pydantic keeps some, such as `schema`, for itself.
            fields: Record = {
                f"p{n}": (
                    Annotated[hints.get(each.name, Any), Field(alias=each.name)],
                    ... if each.default is each.empty else each.default,
                )
                for n, each in enumerate(self._own)
            }
            self._model = create_model(name, **fields)
            self.schema: Record = self._model.model_json_schema()
        except (NameError, TypeError, ValueError, PydanticUserError) as error:
            raise ConfigurationError(
                f"the hints of tool {name!r} make no JSON Schema "
                f"({str(error).partition('. ')[0]}); use plain types, or give parameter_schema="
            ) from None
        if any(each.kind is each.VAR_KEYWORD for each in listed):
            self.schema["additionalProperties"] = True
        for each in docstring_parser.parse(inspect.getdoc(_hinted(fn)) or "").params:
            if each.description and each.arg_name in self.schema["properties"]:
                self.schema["properties"][each.arg_name].setdefault("description", each.description)

    def converted(self, arguments: Record) -> tuple[list[Any], Record]:
        """The positional arguments, and the keywords."""
        try:
            typed = self._model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            raise ToolValidationError("; ".join(faults)) from None
        args, keywords = [], dict(arguments)
        for n, each in enumerate(self._own):
            if each.kind is each.POSITIONAL_ONLY:
                keywords.pop(each.name, None)
                args.append(getattr(typed, f"p{n}"))
            else:
                keywords[each.name] = getattr(typed, f"p{n}")
        return args, keywords


def _hinted(fn: Callable[..., Any]) -> Any:
    while isinstance(fn, partial):
        fn = fn.func
    return fn if inspect.isroutine(fn) or inspect.isclass(fn) else type(fn).__call__
