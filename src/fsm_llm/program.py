"""`Program`: a machine or a term, bound to a model, tools and a store, and ready to run."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypedDict

from typing_extensions import Unpack

from fsm_llm.dialog.transfer import MERGES
from fsm_llm.formats import Source, load_definition
from fsm_llm.handlers import ErrorMode, FSMHandler
from fsm_llm.handlers.hooks import listed
from fsm_llm.host import (
    AsyncStream,
    Job,
    Models,
    Step,
    Stream,
    World,
    bindings,
    connect,
    run_async,
    run_blocking,
)
from fsm_llm.host.compiled import UNNAMED, Compiled, Setup, source_of
from fsm_llm.host.conversations import Conversations
from fsm_llm.host.custody import Custody, holding
from fsm_llm.host.evaluations import evaluate, evaluate_stored
from fsm_llm.host.events import checked_history, checked_id, make_event, new_id, plain_dict
from fsm_llm.host.schedule import Work
from fsm_llm.machine import FSMDefinition
from fsm_llm.profiles import HarnessProfile, resolve_profile
from fsm_llm.runs import Runs, find_run, stack
from fsm_llm.runtime import Leaf, Oracle, Term, is_term, leaves, load_term
from fsm_llm.stores import Session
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
    suggest,
)

log = logging.getLogger("fsm_llm")

Context = Mapping[str, Any]


class _Machine(NamedTuple):
    definition: FSMDefinition
    history: int
    length: int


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
    # The number of this turn in its run, from 1; 0 for a term whose run is not stored.
    turn: int = 0
    # The states that wait under the machine that is talking, the outermost first.
    stack: tuple[str, ...] = ()
    # What the dialog did in place of filling the form, such as "cancel" or "handover".
    repair: str | None = None

    @property
    def leaf_calls(self) -> int:
        return self.oracle_calls


class Program:
    """Build one with `from_fsm`, `from_term` or `from_factory`. Threads and tasks can share it.

    `model`, `api_base`, `api_key` and any other keyword (`temperature`, `max_tokens`, `timeout`,
    ...) go to the provider; `oracle` stands in for them all. `concurrency` limits the calls that
    one step has under way. `inputs` names a term's inputs, so that any other name is an error,
    and `name` tells its stored runs from those of other terms.
    """

    def __init__(
        self,
        term: Term | Record | _Machine,
        *,
        model: str | None = None,
        api_base: str | None = None,
        api_key: str | None = None,
        oracle: Oracle | None = None,
        tools: Tools | None = None,
        handlers: Iterable[FSMHandler] | None = None,
        handler_error_mode: ErrorMode = "continue",
        session: Session = None,
        profile: HarnessProfile | str | None = None,
        inputs: Collection[str] | None = None,
        name: str = UNNAMED,
        concurrency: int = 32,
        **options: Any,
    ) -> None:
        _refuse_misspelt(options)
        require_count("concurrency", concurrency, 1)
        if isinstance(term, dict) and "states" in term:
            raise ASTConstructionError("this is a machine's definition, not a term; use from_fsm")
        term = load_term(term) if isinstance(term, dict) else term
        harness = resolve_profile(profile)
        source: FSMDefinition | Term
        if isinstance(term, _Machine):
            source, *limits = term
        elif is_term(term):
            source, limits = term, []
        else:
            raise ASTConstructionError(f"{a_kind(term)} is not a term; for a file, use from_fsm")
        setup = Setup(listed(handlers), handler_error_mode, harness, *limits)
        self._compiled = compiled = Compiled(source, setup, checked_id(name, "name"), inputs)
        self.term, self.definition = compiled.term, compiled.definition
        provider = harness.provider_profile_name if harness else None
        self._models = Models(
            oracle, model, provider, api_base=api_base, api_key=api_key, **options
        )
        self._world = World(self._models.oracle_for, by_name(tools), concurrency)
        self.store = connect(session)
        self.runs = Runs(self.store)
        self._stores_terms = session is not None
        self._conversations: Conversations | None = None
        self._tools_checked = False
        if self.definition:
            self._conversations = Conversations(compiled, setup, self._world, self.store)
            for warning in bindings.unknown_states(self.definition, setup.handlers):
                log.warning("%s", warning)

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
        settings.setdefault("name", getattr(factory, "__name__", UNNAMED))
        return cls(factory(*factory_args, **(factory_kwargs or {})), **settings)

    @classmethod
    def from_fsm(
        cls,
        fsm_definition: Source,
        *,
        max_history_size: int = 5,
        max_message_length: int = 1000,
        transition_config: object = None,  # read and ignored: moves are not scored
        **settings: Any,
    ) -> Program:
        """A program that takes messages, from a JSON or YAML file, a dict or an `FSMDefinition`."""
        require_count("max_history_size", max_history_size, 0)
        require_count("max_message_length", max_message_length, 1)
        definition = load_definition(fsm_definition)
        return cls(_Machine(definition, max_history_size, max_message_length), **settings)

    @classmethod
    def from_run(cls, run_id: str, session: Session, **settings: Any) -> Program:
        """The program that a stored run is pinned to. Its tools and handlers are not stored."""
        store = connect(session, create=False)
        run, data, journal = find_run(store, run_id)
        setup = data.get("setup") or journal[0]["setup"]
        if "handlers" in setup and "handlers" not in settings:
            names = ", ".join(dict.fromkeys(name for name, *_ in setup["handlers"]))
            raise ConfigurationError(
                f"run {run_id!r} has had handlers ({names}), which may guard it; "
                "go on with it from the Python program that has them"
            )
        if "profile" in setup:
            settings.setdefault("profile", HarnessProfile(**setup["profile"]))
        source = source_of(store.document(run.definition))
        if not isinstance(source, FSMDefinition):
            return cls(source, session=store, name=run.name, **settings)
        history = settings.pop("max_history_size", setup["history"])
        length = settings.pop("max_message_length", setup["length"])
        return cls(_Machine(source, history, length), session=store, **settings)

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
        conversation has taken before gets the same result again, and does nothing. A term's
        `conversation_id` names its run: it is begun, taken up where it stopped, or found done.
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

    def resume(self, conversation_id: str, *, inputs: Context | None = None) -> Result:
        """Finish a step that was interrupted, or a term that failed; else say where the run is.

        A term has its inputs stored, except for functions: give those again.
        """
        return run_blocking(self._resuming(conversation_id, inputs))

    async def aresume(self, conversation_id: str, *, inputs: Context | None = None) -> Result:
        return await run_async(self._resuming(conversation_id, inputs))

    def end(self, conversation_id: str) -> Result:
        """Close a conversation where it stands, and run the END_CONVERSATION handlers."""
        return run_blocking(self._turn(conversation_id, make_event("end")))

    async def aend(self, conversation_id: str) -> Result:
        return await run_async(self._turn(conversation_id, make_event("end")))

    def update(self, conversation_id: str, context: Context) -> Result:
        """Write values into a conversation, as the host. None clears a key."""
        return self._edit(conversation_id, partial(stack.update, plain_dict(context, "context")))

    def push(
        self,
        conversation_id: str,
        definition: Source,
        *,
        context: Context | None = None,
        inherit: bool = True,
        shared: Collection[str] = (),
        returns: Context | None = None,
    ) -> Result:
        """Start another machine on top of a conversation. Messages go to it until `pop`.

        It starts with `context`, and if it is to `inherit`, with the parent's values. On popping,
        the parent gets `returns`, and the child's values of the `shared` keys.
        """
        if isinstance(shared, str) or not all(isinstance(key, str) for key in shared):
            raise InputError("shared= takes a list of keys")
        event, step = make_event("start", context=context), Step(self._world)
        event["push"] = {"shared": list(shared), "returns": plain_dict(returns or {}, "returns")}
        run_id, child = checked_id(conversation_id, "conversation_id"), load_definition(definition)
        work = self._machine().push(step, run_id, child, event, inherit)
        return run_blocking(Job(_result(step, work), step))

    def pop(
        self, conversation_id: str, *, context: Context | None = None, merge: str = "update"
    ) -> Result:
        """Go back to the machine underneath, with no call. Under "preserve", its values stay."""
        if merge not in MERGES:
            raise InputError(f"there is no merge {merge!r}; {suggest(str(merge), MERGES)}")
        given = plain_dict(context or {}, "context")
        return self._edit(conversation_id, partial(stack.pop, given, merge))

    def restore(
        self,
        state: str,
        context: Context | None = None,
        history: Sequence[Record] = (),
        *,
        conversation_id: str | None = None,
    ) -> Result:
        """A new conversation that waits in this state, as one from another system did."""
        self._machine()
        event, messages = make_event("start", context=context), checked_history(history)
        work = partial(stack.restore, self._compiled, event, state, messages)
        return self._hold(new_id() if conversation_id is None else conversation_id, work)

    def _edit(self, run_id: str, work: Callable[[Custody], Work[Record]]) -> Result:
        self._machine()
        self.resume(run_id)  # it is this program's, and no turn of it is left open
        return self._hold(run_id, work)

    def _hold(self, run_id: str, work: Callable[[Custody], Work[Record]]) -> Result:
        step, run_id = Step(self._world), checked_id(run_id, "conversation_id")
        return run_blocking(Job(_result(step, holding(self.store, run_id, step, work)), step))

    def history(self, conversation_id: str) -> list[Record]:
        """A conversation's messages, each a `role` and a `content`, with secrets masked."""
        return self._machine().history(checked_id(conversation_id, "conversation_id"))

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
        run_id = new_id() if given_id is None else given_id
        return self._turn(run_id, make_event("start", context=context), may_create=True)

    def _resuming(self, run_id: str, inputs: Context | None) -> Job[Result]:
        if self._conversations is None:
            return self._evaluation(inputs, checked_id(run_id, "conversation_id"), may_create=False)
        return self._turn(run_id, make_event("resume"))

    def _job(
        self,
        message: str | None,
        inputs: Context | None = None,
        conversation_id: str | None = None,
        message_id: str | None = None,
        initial_context: Context | None = None,
    ) -> Job[Result]:
        if self._conversations is None:
            if (message, message_id, initial_context) != (None,) * 3:
                self._machine()
            return self._evaluation(inputs, conversation_id, may_create=True)
        if message is None or inputs is not None:
            raise ProgramModeError(
                "a machine takes invoke(message=...), with any values in initial_context=; "
                "for it to speak first, use start()"
            )
        event = make_event("message", message, initial_context)
        message_id = None if message_id is None else checked_id(message_id, "message_id")
        if conversation_id is None:
            run_id = self._conversations.id_for(event, message_id) if message_id else new_id()
            return self._turn(run_id, event, message_id, may_create=True)
        if initial_context is not None:
            raise InputError("initial_context is for a new conversation; use it in start()")
        return self._turn(conversation_id, event, message_id)

    def _turn(
        self, run_id: str, event: Record, message_id: str | None = None, *, may_create: bool = False
    ) -> Job[Result]:
        conversations, step = self._machine(), Step(self._world)
        self.check_tools()
        checked_id(run_id, "conversation_id")
        work = conversations.take(step, run_id, event, message_id, may_create)
        return Job(_result(step, work), step, self.store.blocks)

    def _evaluation(
        self, inputs: Context | None, run_id: str | None, *, may_create: bool
    ) -> Job[Result]:
        compiled, step, given = self._compiled, Step(self._world), inputs or {}
        if not isinstance(given, Mapping):
            raise InputError("inputs= takes a dict from name to value")
        if run_id is None and not self._stores_terms:
            complete = bindings.complete_inputs(compiled.needs, given, self._world.tools)
            return Job(_result(step, evaluate(compiled, step, complete)), step)
        run_id = new_id() if run_id is None else checked_id(run_id, "conversation_id")
        work = evaluate_stored(compiled, step, self.store, run_id, given, may_create)
        return Job(_result(step, work), step, self.store.blocks)


def _result(step: Step, work: Work[Record]) -> Work[Result]:
    # As `Result(**fields)`, which for a frozen class takes a call for each field.
    result = object.__new__(Result)
    vars(result).update({"context": {}}, **(yield from work))
    if step.listener:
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
