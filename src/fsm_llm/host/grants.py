"""A machine that was made during a run, and the limits that its parent sets it."""

from __future__ import annotations

from pydantic import ValidationError

from fsm_llm.formats import inspect_definition
from fsm_llm.host.compiled import Compiled, Setup
from fsm_llm.machine.definition import Actor, FSMDefinition
from fsm_llm.machine.graph import actions_in, tools_in
from fsm_llm.types import DefinitionError, Json, Problem


def granted(actor: Actor, given: Json) -> FSMDefinition:
    """The definition, under the actor's name for it; or a `DefinitionError`.

    A term can name a tool while it runs, so the child's steps are also given no other tools.
    """
    try:  # not as a file is read, where a text in place of a machine or a term is a path
        definition = FSMDefinition.model_validate(given)
    except ValidationError as error:
        raise DefinitionError([Problem(e["loc"], e["msg"]) for e in error.errors()[:5]]) from None
    definition = definition.model_copy(update={"name": actor.machine.name})
    if errors := inspect_definition(definition).errors:
        raise DefinitionError(errors[:5])
    for tool, state, _ in tools_in(definition):
        if tool not in (actor.tools or ()):
            raise DefinitionError(f"state {state!r} calls {tool!r}, which it is not granted")
    for each in definition.family():
        if each.actors or any(action.to not in (None, "parent") for _, action in actions_in(each)):
            raise DefinitionError("it may spawn nothing, and send to its parent alone")
    if Compiled(definition, Setup()).models - {None}:
        raise DefinitionError("it may name no model; it runs on its parent's")
    return definition
