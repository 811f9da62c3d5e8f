"""A blueprint is a machine in the few words that a small model can get right: a list of steps.

Code turns it into format 5. Nothing in it is evaluated: texts become templates and rules.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fsm_llm.machine.actions import seconds_in
from fsm_llm.runtime.dsl import leaf, record, use
from fsm_llm.runtime.template import escape
from fsm_llm.stdlib.parts import TEXT, several, shape
from fsm_llm.types import Json, Record

TYPES: dict[str, Record] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "yes_no": {"type": "boolean"},
    **{name: {"type": "string", "format": name} for name in ("date", "time", "email")},
}
FIELD = shape(name=TEXT, type={"enum": list(TYPES)})
_HOLE = re.compile(r"\{+\s*([^\W\d][\w ]*?)\s*\}+")
_RULE = re.compile(r"\{?([^\W\d]\w*)\}? *(<=|>=|==|!=|<|>|=) *(\S.*)")
_END = "finished"


def schema(kinds: Sequence[str], tools: Sequence[str] = ()) -> Record:
    jumps = {"jumps": several(shape(when=TEXT, to=TEXT), 0)}
    own: dict[str, Record] = {
        "ask": {"question": TEXT, "fields": several(FIELD, 0), **jumps},
        "tool": {
            "tool": {"enum": list(tools)} if tools else TEXT,
            "arguments": several(shape(name=TEXT, value=TEXT), 0),
            **jumps,
        },
        "write": {"prompt": TEXT},
        "wait": {"event": TEXT, "on_event": TEXT, "timeout": TEXT, "on_timeout": TEXT, **jumps},
        "end": {"say": TEXT},
    }
    steps = [shape(name=TEXT, kind={"const": kind}, **own[kind]) for kind in kinds]
    return shape(name=TEXT, steps=several({"anyOf": steps}))


def slug(name: str) -> str:
    words = re.sub(r"\W+", "_", name.strip().lower()).strip("_")[:50]
    return words if re.match(r"[^\W\d]", words) else f"n{words}"


class Drafting:
    """With `inputs`, a name that no step writes is a mistake; without, it is an input."""

    def __init__(
        self, blueprint: Record, inputs: Sequence[str] | None, *, is_proposed: bool = False
    ) -> None:
        self._steps = [{**each, "name": slug(each["name"])} for each in blueprint["steps"]]
        self._name, self._inputs, self._is_proposed = slug(blueprint["name"]), inputs, is_proposed
        self._talks = any(each["kind"] == "ask" for each in self._steps)
        self.faults: list[str] = []  # that the validator would not see
        self.fields: Record = {name: {"source": "host"} for name in inputs or ()}
        for step in self._steps:
            for each in step.get("fields", ()):
                self.fields.setdefault(slug(each["name"]), dict(TYPES[each["type"]]))
        for step in (each for each in self._steps if each["kind"] in ("tool", "write")):
            self.fields.setdefault(step["name"], {"source": "host"})

    def definition(self) -> Record:
        names = [each["name"] for each in self._steps]
        self.faults += (f"two steps are named {x!r}" for x in {*names} if names.count(x) > 1)
        states = {
            step["name"]: getattr(self, f"_{step['kind']}")(step, self._following(number))
            for number, step in enumerate(self._steps)
        }
        if self._steps[-1]["kind"] != "end":
            states.setdefault(_END, self._end({"say": "Done."}, ""))
        top = {"name": self._name, "version": "5", "initial_state": names[0]}
        return {**top, "fields": self.fields, "states": states}

    def _following(self, number: int) -> str:
        """A step that is jumped to is for that case alone, even if it is written next."""
        step, later = self._steps[number], [each["name"] for each in self._steps[number + 1 :]]
        if step.get("event", "").strip() and step["on_event"].strip():
            return slug(step["on_event"])
        branches = {slug(each["to"]) for each in step.get("jumps", ())}
        later += [_END] * (self._steps[-1]["kind"] != "end")
        return next((name for name in later if name not in branches), later[0] if later else _END)

    def _ask(self, step: Record, following: str) -> Record:
        keys = [slug(each["name"]) for each in step["fields"]]
        given = [{"requires_context_keys": keys}] * bool(keys)
        moves = [*self._jumps(step, given), _to(following, given or [{"logic": True}])]
        asks = {"required_context_keys": keys} if keys else {}
        return {**asks, "say": self._template(step["question"]), "transitions": moves}

    def _tool(self, step: Record, following: str) -> Record:
        args = {each["name"]: self._value(each["value"]) for each in step["arguments"]}
        work: Record = {"tool": slug(step["tool"]), "args": {slug(k): v for k, v in args.items()}}
        if self._is_proposed:  # a model's arguments are validated
            names = {key: f"a{number}" for number, key in enumerate(args)}
            term = use(step["tool"], record(**names)).model_dump(mode="json", exclude_none=True)
            work = {"term": term, "args": {names[key]: each for key, each in args.items()}}
        return self._working(step, work, following)

    def _write(self, step: Record, following: str) -> Record:
        prompt = self._template(step["prompt"])
        names = list(self._names_in(step["prompt"]))
        term = {"kind": "Leaf", "template": leaf(prompt).template}
        return self._working(
            step, {"term": term, "args": {x: {"var": x} for x in names}}, following
        )

    def _working(self, step: Record, work: Record, following: str) -> Record:
        moves = [*self._jumps(step, []), _to(following, [])]
        return {"invoke": {**work, "into": step["name"]}, "transitions": moves}

    def _wait(self, step: Record, following: str) -> Record:
        state: Record = {}
        if event := step["event"].strip():
            keep = {"do": {"merge": {"var": "_event.data"}}}
            jumps = self._jumps(step, [], within="_event.data.")
            moves = [{**each, **keep} for each in (*jumps, _to(following, []))]
            state["on"] = {slug(event).upper(): moves}
        if seconds_in(delay := step["timeout"].strip()):
            named = step["on_timeout"].strip() if event else ""
            state["after"] = {delay: (late := slug(named) if named else following)}
            if event and late == following:  # silence must not pass for an approval
                self.faults.append(
                    f"step {step['name']!r} goes on to {late!r} even if {event!r} never comes; "
                    "add a last step for that case, and name it in on_timeout"
                )
        elif not event:
            self.faults.append(f"step {step['name']!r} needs an event, or a timeout such as 2h")
        return state

    def _end(self, step: Record, following: str) -> Record:
        if self._talks:
            return {"say": self._template(step["say"])}
        return {"type": "final", "output": {"answer": self._value(step["say"])}}

    def _jumps(self, step: Record, given: list[Record], within: str = "") -> Iterator[Record]:
        for number, jump in enumerate(step.get("jumps", ())):
            test: Record = {"description": jump["when"]}
            if match := _RULE.fullmatch(jump["when"].strip()):
                name, sign = slug(match[1]), "==" if match[2] == "=" else match[2]
                path = within + name if within and name not in self.fields else self._read(name)
                test = {"logic": {sign: [{"var": path}, self._operand(match[3])]}}
                if slug(jump["to"]) == step["name"] and not _writes(step, name):
                    self.faults.append(
                        f"step {step['name']!r} jumps to itself for ever, for it cannot change "
                        f"{name!r}; put the jump in the step that gives {name!r}"
                    )
            elif step["kind"] != "ask":
                cure = 'write a comparison such as "total > 100"'
                self.faults.append(f"step {step['name']!r}: {jump['when']!r} is no rule; {cure}")
            yield {**_to(slug(jump["to"]), [*given, test]), "priority": number}

    def _operand(self, text: str) -> Json:
        text = text.strip("'\" ")
        if (word := text.lower()) in ("yes", "true", "no", "false"):
            return word in ("yes", "true")
        return {"var": word} if word in self.fields else self._value(text)

    def _read(self, name: str) -> str:
        if name not in self.fields and self._inputs is None:
            self.fields[name] = {"source": "host"}
        elif name not in self.fields:
            known = ", ".join(self.fields) or "none"
            self.faults.append(f"{name!r} is no field and no step's result; there are: {known}")
        return name

    def _names_in(self, text: str) -> list[str]:
        return [self._read(slug(name)) for name in _HOLE.findall(text)]

    def _template(self, text: str) -> str:
        parts = _HOLE.split(text)
        return "".join(
            f"{{{self._read(slug(each))}}}" if n % 2 else escape(each)
            for n, each in enumerate(parts)
        )

    def _value(self, text: str) -> Json:
        """As JsonLogic: a number, a key, or text with keys in it."""
        with suppress(ValueError):
            if re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?|true|false", text := text.strip()):
                return json.loads(text)
        pieces = enumerate(_HOLE.split(text))
        parts = [{"var": self._read(slug(x))} if n % 2 else x for n, x in pieces if x]
        return parts[0] if len(parts) == 1 else {"cat": parts}


def _writes(step: Record, name: str) -> bool:
    asked = [slug(each["name"]) for each in step.get("fields", ())]
    return step["kind"] == "wait" or name in (step["name"], *asked)


def _to(target: str, conditions: list[Record]) -> Record:
    return {"target_state": target, **({"conditions": conditions} if conditions else {})}
