"""`Program`: a machine or a term, bound to a model, tools and a store, and ready to run."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from typing_extensions import Unpack

from fsm_llm import dialog, handlers
from fsm_llm.formats import Source, load_definition
from fsm_llm.handlers import ErrorMode, FSMHandler, compose
from fsm_llm.handlers.hooks import listed
from fsm_llm.host import (
    AsyncStream,
    Job,
    Models,
    Step,
    Stream,
    World,
    bindings,
    run_async,
    run_blocking,
)
from fsm_llm.host.conversations import Conversations, checked_id, make_event, new_id
from fsm_llm.machine import FSMDefinition, moves
from fsm_llm.profiles import HarnessProfile, apply_profile, resolve_profile
from fsm_llm.runtime import Leaf, Oracle, Term, check, compile_term, is_term, leaves, load_term
from fsm_llm.runtime.terms import streaming_result
from fsm_llm.stores import Store, open_store
from fsm_llm.tools import Tools, by_name
from fsm_llm.types import (
    ASTConstructionError,
    ConfigurationError,
    FSMError,
    InputError,
    ProgramModeError,
    Record,
    Status,
    Usage,
    a_kind,
    nearest,
    require_count,
)

log = logging.getLogger("fsm_llm")

_PRIMITIVES = {**handlers.PRIMITIVES, **moves.PRIMITIVES, **dialog.PRIMITIVES}
Context = Mapping[str, Any]


class Arguments(TypedDict, total=False):
    """The keywords of `invoke`."""

    inputs: Context | None
    conversation_id: str | None
    message_id: str | None
    initial_context: Context | None


@dataclass(frozen=True)
class Result:
    """What one turn of a machine, or one run of a term, came to."""

    value: Any = None  # the reply, or the term's value
    conversation_id: str | None = None
    state: str | None = None
    # It has the real values of sensitive fields, so it stays out of the repr, and so of logs.
    context: Record = field(default_factory=dict, repr=False)
    status: Status = "done"
    oracle_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    # What went wrong in a turn that was committed all the same.
    error: FSMError | None = field(default=None, compare=False)
    # The next message is likely to hold a sensitive value: do not echo it.
    wants_secret: bool = False

    @property
    def leaf_calls(self) -> int:
        return self.oracle_calls


class Program:
    """Build one with `from_fsm`, `from_term` or `from_factory`. Threads and tasks can share it.

    `model`, `api_base`, `api_key` and any other keyword (`temperature`, `max_tokens`, `timeout`,
    ...) go to the provider; `oracle` stands in for them all. `concurrency` limits the calls that
    one step has under way. `inputs` names a term's inputs, so that any other name is an error.
    """

    def __init__(
        self,
        term: Term | Record,
        *,
        model: str | None = None,
        api_base: str | None = None,
        api_key: str | None = None,
        oracle: Oracle | None = None,
        tools: Tools | None = None,
        handlers: Iterable[FSMHandler] | None = None,
        handler_error_mode: ErrorMode = "continue",
        session: Store | str | None = None,
        profile: HarnessProfile | str | None = None,
        inputs: Collection[str] | None = None,
        concurrency: int = 32,
        **options: Any,
    ) -> None:
        _refuse_misspelt(options)
        require_count("concurrency", concurrency, 1)
        if isinstance(term, dict) and "states" in term:
            raise ASTConstructionError("this is a machine's definition, not a term; use from_fsm")
        term = load_term(term) if isinstance(term, dict) else term
        if not is_term(term):
            raise ASTConstructionError(f"{a_kind(term)} is not a term; for a file, use from_fsm")
        if harness := resolve_profile(profile):
            term = apply_profile(term, harness)
        needs = check(term, inputs, _PRIMITIVES)
        self.term = compose(streaming_result(term), handlers, handler_error_mode)
        # Handlers may supply inputs, so with them only the run itself can tell what is missing.
        self._needs = replace(needs, inputs={}) if handlers else needs
        self._start = compile_term(self.term, _PRIMITIVES)
        provider = harness.provider_profile_name if harness else None
        self._models = Models(
            oracle, model, provider, api_base=api_base, api_key=api_key, **options
        )
        self._world = World(self._models.oracle_for, by_name(tools), concurrency)
        self.store = open_store(session)
        self.definition: FSMDefinition | None = None
        self._conversations: Conversations | None = None
        self._tools_checked = False

    @classmethod
    def from_term(cls, term: Term | Record, **settings: Any) -> Program:
        """A program that takes `inputs`. The settings are the constructor's."""
        return cls(term, **settings)

    @classmethod
    def from_factory(
        cls,
        factory: Callable[..., Term],
        factory_args: Sequence[Any] = (),
        factory_kwargs: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> Program:
        """`from_term` of what the factory returns."""
        try:
            inspect.signature(factory).bind(*factory_args, **(factory_kwargs or {}))
        except TypeError as error:
            raise ConfigurationError(f"the factory cannot be called so: {error}") from None
        return cls(factory(*factory_args, **(factory_kwargs or {})), **settings)

    @classmethod
    def from_fsm(
        cls,
        fsm_definition: Source,
        *,
        handlers: Iterable[FSMHandler] | None = None,
        max_history_size: int = 5,
        max_message_length: int = 1000,
        transition_config: object = None,  # read and ignored: moves are not scored
        **settings: Any,
    ) -> Program:
        """A program that takes messages, from a JSON or YAML file, a dict or an `FSMDefinition`."""
        definition, handlers = load_definition(fsm_definition), listed(handlers)
        term = dialog.compile_fsm(
            definition, max_history_size=max_history_size, max_message_length=max_message_length
        )
        program = cls(term, handlers=handlers, inputs=("snapshot", "event"), **settings)
        program.definition = definition
        program._conversations = Conversations(definition, program._start, program.store)
        for warning in bindings.unknown_states(definition, handlers):
            log.warning("%s", warning)
        return program

    @property
    def model(self) -> tuple[str, str]:
        """The model's name, and why it was chosen if none was named."""
        return self._models.name, self._models.reason

    @property
    def leaves(self) -> dict[str, Leaf]:
        """Every model call that the program can make, by the id that a profile overrides."""
        return leaves(self.term)

    def invoke(
        self,
        message: str | None = None,
        *,
        inputs: Context | None = None,
        conversation_id: str | None = None,
        message_id: str | None = None,
        initial_context: Context | None = None,
    ) -> Result:
        """Give a machine a `message`, or run a term on `inputs`.

        Without a `conversation_id`, a message begins a new conversation. A `message_id` that the
        conversation has taken before gets the same result again, and does nothing.
        """
        return run_blocking(
            self._job(message, inputs, conversation_id, message_id, initial_context)
        )

    async def ainvoke(self, message: str | None = None, **arguments: Unpack[Arguments]) -> Result:
        """`invoke`, for async code."""
        return await run_async(self._job(message, **arguments))

    def stream(self, message: str | None = None, **arguments: Unpack[Arguments]) -> Stream[Result]:
        """`invoke`, as the chunks of the reply; the stream's `result` is what `invoke` returns."""
        return Stream(self._job(message, **arguments))

    def astream(
        self, message: str | None = None, **arguments: Unpack[Arguments]
    ) -> AsyncStream[Result]:
        """`stream`, for `async for`."""
        return AsyncStream(self._job(message, **arguments))

    def start(
        self, initial_context: Context | None = None, *, conversation_id: str | None = None
    ) -> Result:
        """The bot speaks first. If the conversation exists already, this only says where it is."""
        return run_blocking(self._opening(initial_context, conversation_id))

    async def astart(
        self, initial_context: Context | None = None, *, conversation_id: str | None = None
    ) -> Result:
        return await run_async(self._opening(initial_context, conversation_id))

    def stream_start(
        self, initial_context: Context | None = None, *, conversation_id: str | None = None
    ) -> Stream[Result]:
        return Stream(self._opening(initial_context, conversation_id))

    def end(self, conversation_id: str) -> Result:
        """Close a conversation where it stands, and run the END_CONVERSATION handlers."""
        event = make_event("end", checked_id(conversation_id, "conversation_id"))
        return run_blocking(self._turn(event, may_create=False))

    def history(self, conversation_id: str) -> list[Record]:
        """A conversation's messages, each a `role` and a `content`, with secrets masked."""
        self._machine().load(conversation_id)
        return self.store.transcript(conversation_id)

    def warm(self) -> None:
        """Download and load an embedded model now, not in the middle of the first turn."""
        if self.leaves:
            self._models.warm()

    def check_tools(self) -> None:
        """Raise if the machine lacks a tool. Running does this too, before the first call."""
        if self.definition and not self._tools_checked:
            bindings.check_tools(self.definition, self._world.tools)
            self._tools_checked = True

    def _machine(self) -> Conversations:
        if self._conversations is None:
            raise ProgramModeError("a term holds no conversation; run it with invoke(inputs={...})")
        return self._conversations

    def _opening(self, context: Context | None, given_id: str | None) -> Job[Result]:
        run_id = new_id() if given_id is None else checked_id(given_id, "conversation_id")
        return self._turn(make_event("start", run_id, context=context), may_create=True)

    def _job(
        self,
        message: str | None,
        inputs: Context | None = None,
        conversation_id: str | None = None,
        message_id: str | None = None,
        initial_context: Context | None = None,
    ) -> Job[Result]:
        if self._conversations is None:
            if (message, conversation_id, message_id, initial_context) != (None,) * 4:
                self._machine()
            step = Step(self._world)
            complete = bindings.complete_inputs(self._needs, inputs or {}, self._world.tools)
            return Job(_result(step, self._evaluate(step, complete)), step)
        if message is None or inputs is not None:
            raise ProgramModeError(
                "a machine takes invoke(message=...), with any values in initial_context=; "
                "for it to speak first, use start()"
            )
        is_new = conversation_id is None
        if not is_new and initial_context is not None:
            raise InputError("initial_context is for a new conversation; use it in start()")
        run_id = new_id() if is_new else checked_id(conversation_id, "conversation_id")
        message_id = None if message_id is None else checked_id(message_id, "message_id")
        event = make_event("message", run_id, message, initial_context)
        return self._turn(event, may_create=is_new, message_id=message_id)

    def _turn(
        self, event: Record, *, may_create: bool, message_id: str | None = None
    ) -> Job[Result]:
        conversations, step = self._machine(), Step(self._world)
        self.check_tools()
        steps = conversations.take(step, event, may_create=may_create, message_id=message_id)
        return Job(_result(step, steps), step, (id(self.store), event["id"]))

    def _evaluate(self, step: Step, inputs: Record) -> Generator[Any, Any, Record]:
        value = yield from self._start(inputs)
        return {"value": value, "oracle_calls": step.oracle_calls, "usage": step.usage}


def _result(step: Step, steps: Generator[Any, Any, Record]) -> Generator[Any, Any, Result]:
    result = Result(**(yield from steps))
    step.show_result(result.value)
    return result


def _refuse_misspelt(options: Collection[str]) -> None:
    """An unknown keyword goes to the provider, so `handler=` would quietly drop a check."""
    own = [*inspect.signature(Program).parameters, *inspect.signature(Program.from_fsm).parameters]
    for name in options:
        if name == "budget":
            raise ConfigurationError("budget= is not supported yet")
        if name in own:
            raise ConfigurationError(f"{name}= applies to from_fsm only")
        if close := nearest(name, set(own) - {"options", "settings"}, 0.85):
            raise ConfigurationError(f"there is no setting {name!r}; did you mean {close!r}?")
