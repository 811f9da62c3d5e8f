"""An `LLMInterface` as an oracle, so that its calls are a dialog's leaves like any other."""

from __future__ import annotations

from typing import Any

from fsm_llm.compat.llm import FieldExtractionRequest, LiteLLMInterface, ResponseGenerationRequest
from fsm_llm.host.threads import call_async
from fsm_llm.runtime import Request, Watcher
from fsm_llm.types import ConfigurationError, Json, LLMResponseError, Record, a_kind

_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
}


class InterfaceOracle:
    def __init__(self, interface: Any) -> None:
        if isinstance(interface, type) or not hasattr(interface, "generate_response"):
            raise ConfigurationError(
                f"llm_interface takes an instance of an LLMInterface, not {a_kind(interface)}; "
                "for a model's name, use model="
            )
        self._interface = interface

    def ask(self, request: Request, watcher: Watcher) -> Json:
        replies = ("generate_response", "generate_response_stream")
        if all(map(self._is_stock, ("extract_field",) if request.schema else replies)):
            return self._interface.oracle.ask(request, watcher)
        if request.schema is None:
            return self._reply(request, watcher)
        if not hasattr(self._interface, "extract_field"):
            return {}
        # The earlier protocol has no call for a whole form.
        wanted = request.schema.get("properties", {})
        return {name: self._field(name, part, request, watcher) for name, part in wanted.items()}

    async def aask(self, request: Request, watcher: Watcher) -> Json:
        return await call_async(self.ask, request, watcher)

    def _is_stock(self, method: str) -> bool:
        own = getattr(getattr(self._interface, method, None), "__func__", None)
        return own is getattr(LiteLLMInterface, method)

    def _reply(self, request: Request, watcher: Watcher) -> str:
        # The last message is the state's instruction, and the user's comes just before it.
        *before, task = request.messages
        said = before.pop()["content"] if before and before[-1]["role"] == "user" else ""
        asked = ResponseGenerationRequest(
            system_prompt=f"{_flat(before)}\n\n{task['content']}",
            user_message=said,
            messages=request.messages,
        )
        _count(watcher)
        streams = hasattr(self._interface, "generate_response_stream")
        if request.stream and streams and not self._is_stock("generate_response_stream"):
            text = ""
            for piece in self._interface.generate_response_stream(asked):
                watcher.text(piece)
                text += piece
            return text
        answer = self._interface.generate_response(asked)
        if not isinstance(message := getattr(answer, "message", answer), str):
            raise LLMResponseError("generate_response must return an object with a text `message`")
        return message

    def _field(self, name: str, schema: Record, request: Request, watcher: Watcher) -> Json:
        *before, said = request.messages
        options = [option for option in schema.get("enum", ()) if option is not None]
        asked = FieldExtractionRequest(
            system_prompt=f"{_flat(before)}\n\nGive only the field {name}.",
            user_message=said["content"],
            messages=request.messages,
            field_name=name,
            field_type=_type_of(schema),
            validation_rules={"allowed_values": options} if options else None,
        )
        _count(watcher)
        answer = self._interface.extract_field(asked)
        if answer is not None and not hasattr(answer, "value"):
            raise LLMResponseError("extract_field must return an object with a `value`")
        found = answer is not None and getattr(answer, "confidence", 1) != 0
        return answer.value if found and getattr(answer, "is_valid", True) else None


def _count(watcher: Watcher) -> None:
    watcher.sending()
    watcher.spent(0, 0, None)


def _flat(messages: list[dict[str, str]]) -> str:
    return "\n".join(
        each["content"] if each["role"] == "system" else f"{each['role']}: {each['content']}"
        for each in messages
    )


def _type_of(schema: Record) -> str:
    kinds = schema.get("type", [])
    kinds = [kind for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]
    return _TYPES.get(kinds[0], "any") if len(kinds) == 1 else "any"
