"""What a diagram shows of a machine. Every text in it is one printable line."""

from __future__ import annotations

from dataclasses import dataclass

from fsm_llm.machine.definition import (
    DEFAULT_MAX_VISITS,
    FSMDefinition,
    Invoke,
    State,
    Transition,
)
from fsm_llm.machine.diagram.infix import conjunct, infix
from fsm_llm.machine.diagram.lettering import one_line, shorten
from fsm_llm.types import Json

Fact = tuple[str, str]
_OTHERWISE = "otherwise"


@dataclass(frozen=True)
class Edge:
    target: str
    """The target's key in the definition."""
    guard: str = ""
    updates: str = ""
    priority: int | None = None
    """Given only where it can decide between two moves."""
    description: str = ""
    is_error: bool = False

    def label(self) -> list[str]:
        """The edge's lines in a drawn graph."""
        rank = "" if self.priority is None else f"[{self.priority}] "
        return [shorten(text, 300) for text in ((rank + self.guard).strip(), self.updates) if text]


@dataclass(frozen=True)
class Node:
    key: str
    name: str
    is_initial: bool
    is_final: bool
    is_work: bool
    facts: list[Fact]
    """What the state does, each as a verb and its object."""
    notes: list[Fact]
    """The author's prose, which only the full style has room for."""
    edges: list[Edge]

    def label(self) -> list[str]:
        """The lines under the name in a drawn graph."""
        return [shorten(f"{verb} {text}", 160) for verb, text in self.facts]


def outline(definition: FSMDefinition) -> dict[str, Node]:
    """The states by key: the initial one, then the others in the author's order."""
    keys = sorted(definition.states, key=lambda key: key != definition.initial_state)
    nodes = {key: _node(definition, key, definition.states[key]) for key in keys}
    # A definition that has not been checked may lead nowhere, and a picture helps to see that.
    for key in [edge.target for node in nodes.values() for edge in node.edges]:
        if key not in nodes:
            nodes[key] = Node(key, one_line(key), False, False, False, [("is", "missing")], [], [])
    return nodes


def _node(definition: FSMDefinition, key: str, state: State) -> Node:
    rules = [rule.requires for rule in definition.invariants if rule.state == key]
    facts = [
        *(("requires", infix(rule)) for rule in rules),
        ("asks", ", ".join(_field(definition, name) for name in _asked(state))),
        *(
            ("sorts", f"{sort.field_name}: {' | '.join(intent.name for intent in sort.intents)}")
            for sort in state.classification_extractions
        ),
        ("calls", _call(state.invoke) if state.invoke else ""),
        ("says", f'"{state.say.strip()}"' if state.say else ""),
        ("visits", f"at most {state.max_visits}" if state.max_visits != DEFAULT_MAX_VISITS else ""),
    ]
    reply = state.response_instructions
    reply = state.instructions if reply is None else reply or "nothing"
    notes = [
        ("purpose", state.purpose or state.description or ""),
        ("replies", "" if state.say is not None else reply or ""),
    ]
    return Node(
        key,
        one_line(key),
        is_initial=key == definition.initial_state,
        is_final=not state.transitions,
        is_work=state.invoke is not None,
        facts=[(verb, one_line(text)) for verb, text in facts if text],
        notes=[(verb, one_line(text)) for verb, text in notes if text],
        edges=_edges(state),
    )


def _asked(state: State) -> list[str]:
    names = state.required_context_keys + [field.field_name for field in state.field_extractions]
    sorted_into = {sort.field_name for sort in state.classification_extractions}
    return [name for name in dict.fromkeys(names) if name not in sorted_into]


def _field(definition: FSMDefinition, name: str) -> str:
    spec = (definition.fields or {}).get(name)
    if spec and spec.confirms:
        return f"{name} (confirms {', '.join(spec.confirms)})"
    return f"{name} (sensitive)" if spec and spec.sensitive else name


def _call(invoke: Invoke) -> str:
    args = (
        name if rule == {"var": name} else f"{name}={infix(rule)}"
        for name, rule in invoke.args.items()
    )
    name = f"machine {invoke.machine.name}" if invoke.machine else invoke.tool
    returns = f" for {', '.join(invoke.returns)}" * bool(invoke.returns)
    return f"{name}({', '.join(args)}){returns}" + (f" into {invoke.into}" if invoke.into else "")


def _edges(state: State) -> list[Edge]:
    moves = [(move, one_line(_guard(state, move))) for move in state.transitions]
    # The "else" comes last, whatever its priority.
    moves.sort(key=lambda pair: (pair[1] == _OTHERWISE, pair[0].priority))
    is_ranked = len({move.priority for move, guard in moves if guard != _OTHERWISE}) > 1
    edges = []
    for move, guard in moves:
        description = one_line(move.description or "")
        edges.append(
            Edge(
                move.target_state,
                guard,
                updates=one_line(_updates(move)),
                priority=move.priority if is_ranked and guard != _OTHERWISE else None,
                description="" if f'"{description}"' in guard else description,
            )
        )
    if state.invoke and state.invoke.on_error:
        edges.append(Edge(state.invoke.on_error, "on error", is_error=True))
    return edges


def _guard(state: State, move: Transition) -> str:
    """Rules are spelt as code; what the model judges is the author's wording, in quotes."""
    keys = [key for condition in move.conditions for key in condition.requires_context_keys]
    rules = [condition.logic for condition in move.conditions if condition.logic is not None]
    # Files often ask for a key twice, in `requires_context_keys` and again in a rule.
    rules = [part for rule in rules for part in _conjuncts(rule)]
    rules = [rule for rule in rules if infix(rule) not in [f"has {key}" for key in keys]]
    wordings = [
        f'"{condition.description}"'
        for condition in move.conditions
        if condition.description and condition.logic is None and not condition.requires_context_keys
    ]
    if len(rules) == 1 and not keys and not wordings:
        return "always" if rules[0] is True else f"if {infix(rules[0])}"
    present = [f"has {', '.join(dict.fromkeys(keys))}"] if keys else []
    if parts := [*present, *map(conjunct, rules), *wordings]:
        return "if " + " and ".join(parts)
    if len(state.transitions) == 1:
        return ""
    if state.invoke:
        return _OTHERWISE
    wording = move.llm_description or move.description
    return f'if "{wording}"' if wording else "if the model picks it"


def _conjuncts(rule: Json) -> list[Json]:
    parts = rule.get("and") if isinstance(rule, dict) else None
    return parts if isinstance(parts, list) else [rule]


def _updates(move: Transition) -> str:
    return ", ".join(
        f"clear {key}" if rule is None else f"set {key} = {infix(rule)}"
        for key, rule in move.set.items()
    )
