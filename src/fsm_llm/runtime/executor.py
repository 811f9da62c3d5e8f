"""The one executor: a term is compiled once, into closures.

A subterm without effects becomes a plain function of the frame. Any other becomes a generator
function that yields its effects, and yields function calls too, so that `Execution` can run them
on a stack of its own however deep they go.

A frame is a list: the inputs, the way that led here, then one slot for each name in scope.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from typing_extensions import assert_never

from fsm_llm.runtime import ops
from fsm_llm.runtime.answers import reader
from fsm_llm.runtime.effects import Ask, Call, Emit, Steps, Way, onward
from fsm_llm.runtime.functions import Closure, apply, apply_each, fold
from fsm_llm.runtime.logic import compile_guard, compile_rule
from fsm_llm.runtime.oracle import Request
from fsm_llm.runtime.template import Template
from fsm_llm.runtime.terms import (
    INPUTS,
    Abs,
    App,
    Case,
    Combinator,
    Fix,
    Leaf,
    Let,
    Term,
    Var,
    branch_table,
    case_key,
    leaf_id,
)
from fsm_llm.runtime.terms import CombinatorOp as Op
from fsm_llm.runtime.values import Failure, copied
from fsm_llm.types import ASTConstructionError, FSMError, Json, LambdaError, TerminationError

Frame = list[Any]
# A pure function that terms call by name: given its configuration, it returns the function.
Primitives = Mapping[str, Callable[[Json], Callable[..., Json]]]

_INPUTS, _WAY = 0, 1
_LIST_OPS: dict[Op, Callable[..., Json]] = {
    Op.SPLIT: ops.split,
    Op.PEEK: ops.peek,
    Op.CONCAT: ops.concat,
    Op.CROSS: ops.cross,
}


class Code(NamedTuple):
    run: Callable[[Frame], Any]
    pure: bool


@dataclass(frozen=True, slots=True)
class Scope:
    slots: dict[str, int]
    size: int
    path: str  # the names and case keys that lead here from the enclosing function

    def bind(self, name: str) -> Scope:
        return Scope({**self.slots, name: self.size}, self.size + 1, self.path)

    def inside(self, step: str) -> Scope:
        return replace(self, path=f"{self.path}{step}/")


def compile_term(term: Term, primitives: Primitives) -> Callable[[Mapping[str, Any]], Steps]:
    """A function from inputs to the steps of one run. The term has passed `check`."""
    run, pure = _Compiler(primitives).compile(term, Scope({INPUTS: _INPUTS}, 2, ""))

    def start(inputs: Mapping[str, Any]) -> Steps:
        frame = [inputs, None]
        return run(frame) if pure else (yield from run(frame))

    return start


def _strict(args: Sequence[Code], fn: Callable[..., Json]) -> Code:
    """Evaluate the arguments from left to right, then apply a pure function to them."""
    if not all(arg.pure for arg in args):

        def steps(frame: Frame) -> Steps:
            return fn(*(yield from _values(args, frame)))

        return Code(steps, False)
    runs = [arg.run for arg in args]
    if len(runs) == 1:
        (only,) = runs
        return Code(lambda frame: fn(only(frame)), True)
    return Code(lambda frame: fn(*[run(frame) for run in runs]), True)


def _effectful(args: Sequence[Code], step: str, fn: Callable[..., Steps]) -> Code:
    """Evaluate the arguments, then run `fn(way, *values)`, which has effects."""

    def steps(frame: Frame) -> Steps:
        values = yield from _values(args, frame)
        return (yield from fn(onward(frame[_WAY], step), *values))

    return Code(steps, False)


def _values(args: Sequence[Code], frame: Frame) -> Steps:
    values = []
    for run, pure in args:
        values.append(run(frame) if pure else (yield from run(frame)))
    return values


class _Compiler:
    def __init__(self, primitives: Primitives) -> None:
        self.primitives = primitives
        self.leaves = 0
        self.steps: Counter[str] = Counter()

    def step(self, scope: Scope, name: str) -> str:
        """A name for this point in the term that no other point has."""
        step = scope.path + name
        self.steps[step] += 1
        return step if self.steps[step] == 1 else f"{step}~{self.steps[step]}"

    def compile(self, term: Term, scope: Scope) -> Code:
        match term:
            case Var():
                return self.var(term.name, scope)
            case Abs():
                return self.abs(term, scope)
            case App():
                name = term.fn.name if isinstance(term.fn, Var) else "apply"
                args = [self.function(term.fn, scope), self.compile(term.arg, scope)]
                return _effectful(args, self.step(scope, name), apply)
            case Let():
                return self.let(term, scope)
            case Case():
                return self.case(term, scope)
            case Combinator():
                return self.combinator(term, scope)
            case Fix():
                return self.fix(term, scope)
            case Leaf():
                return self.leaf(term, scope)
            case _:
                assert_never(term)

    def var(self, name: str, scope: Scope) -> Code:
        if (slot := scope.slots.get(name)) is not None:
            return Code(lambda frame: frame[slot], True)

        def read_input(frame: Frame) -> Json:
            try:
                return frame[_INPUTS][name]
            except KeyError:
                raise ASTConstructionError(f"the input {name!r} is missing") from None

        return Code(read_input, True)

    def function(self, term: Term, scope: Scope) -> Code:
        """A term in a function's place. A name that is no input is left for the host to find."""
        if not isinstance(term, Var) or term.name in scope.slots:
            return self.compile(term, scope)
        name = term.name
        return Code(lambda frame: frame[_INPUTS].get(name, name), True)

    def abs(self, term: Abs, scope: Scope) -> Code:
        body = self.compile(term.body, replace(scope, path="").bind(term.param))
        size = scope.size

        def close(frame: Frame) -> Closure:
            inputs, _, *bound = frame[:size]
            return Closure(lambda way, arg: body.run([inputs, way, *bound, arg]), body.pure)

        return Code(close, True)

    def fix(self, term: Fix, scope: Scope) -> Code:
        assert isinstance(term.body, Abs)
        name, bound, size = term.body.param, term.bound, scope.size
        function = self.compile(term.body.body, scope.bind(name)).run

        def unroll(outer: Frame, depth: int) -> Closure:
            def enter(way: Way, arg: Json) -> Steps:
                if depth > bound:
                    raise TerminationError(
                        f"{name!r} went more than {bound} calls deep; "
                        "give it a way to stop, or raise the bound of its fix"
                    )
                return apply(way, function([*outer, unroll(outer, depth + 1)]), arg)

            return Closure(enter, False)

        return Code(lambda frame: unroll(frame[:size], 1), True)

    def let(self, term: Let, scope: Scope) -> Code:
        # One scope grows along the chain; a copy for each name would make long chains quadratic.
        slots, size, values = dict(scope.slots), scope.size, []
        for binding in term.bindings:
            inner = Scope(slots, size, scope.path)
            # A value that replaces one of its own name is the same step, carried on.
            code = self.compile(
                binding.value, inner if binding.name in slots else inner.inside(binding.name)
            )
            values.append((size, *code))
            slots[binding.name] = size
            size += 1
        result, result_is_pure = self.compile(term.result, Scope(slots, size, scope.path))

        def plain(frame: Frame) -> Json:
            for slot, run, _ in values:
                frame[slot:] = (run(frame),)
            return result(frame)

        def steps(frame: Frame) -> Steps:
            for slot, run, pure in values:
                frame[slot:] = (run(frame) if pure else (yield from run(frame)),)
            return result(frame) if result_is_pure else (yield from result(frame))

        pure = result_is_pure and all(pure for _, _, pure in values)
        return Code(plain if pure else steps, pure)

    def case(self, term: Case, scope: Scope) -> Code:
        scrutinee, scrutinee_is_pure = self.compile(term.scrutinee, scope)
        branches = {key: self.compile(b, scope.inside(key)) for key, b in term.branches.items()}
        default = self.compile(term.default, scope) if term.default else None
        table = {key: branches[own] for key, own in branch_table(term).items()}

        def select(value: Json) -> Code:
            branch = table.get(value if type(value) is str else case_key(value), default)
            if branch is None:
                raise ASTConstructionError(
                    f"no branch for {case_key(value)[:60]!r} among {', '.join(branches)}; "
                    "add one, or a default"
                )
            return branch

        def steps(frame: Frame) -> Steps:
            value = scrutinee(frame) if scrutinee_is_pure else (yield from scrutinee(frame))
            run, pure = select(value)
            return run(frame) if pure else (yield from run(frame))

        if scrutinee_is_pure and all(code.pure for code in (*table.values(), default) if code):
            return Code(lambda frame: select(scrutinee(frame)).run(frame), True)
        return Code(steps, False)

    def leaf(self, term: Leaf, scope: Scope) -> Code:
        self.leaves += 1
        name = leaf_id(self.leaves, term)
        # Without the number, so that a leaf added elsewhere moves no address.
        step = self.step(scope, name.split("_", 2)[2])
        template, read = Template(term.template), reader(term, name)
        inputs = [(var, self.var(var, scope).run) for var in template.names]
        before = self.var(term.history_var, scope).run if term.history_var else None
        after = self.var(term.messages_var, scope).run if term.messages_var else None
        fixed = [("system", term.system), *term.examples] if term.system else [*term.examples]

        def ask(frame: Frame) -> Steps:
            messages = [{"role": role, "content": content} for role, content in fixed]
            if before:
                messages += before(frame)
            if prompt := template.render({var: value(frame) for var, value in inputs}):
                messages.append({"role": "user", "content": prompt})
            if after:
                messages += after(frame)
            request = Request(
                messages,
                term.json_schema,
                term.model_override,
                term.temperature,
                term.streaming and term.json_schema is None,
                name,
            )
            return read((yield Ask(onward(frame[_WAY], step), request)))

        return Code(ask, False)

    def combinator(self, term: Combinator, scope: Scope) -> Code:
        op, data = term.op, term.data
        if op in (Op.MAP, Op.FILTER, Op.REDUCE):
            args = [self.function(term.args[0], scope), self.compile(term.args[1], scope)]
            run = fold if op is Op.REDUCE else apply_each(keep=op is Op.FILTER)
            return _effectful(args, self.step(scope, op.value), run)
        args = [self.compile(arg, scope) for arg in term.args]
        match op:
            case Op.LITERAL:
                return Code(lambda frame: copied(data), True)
            case Op.RECORD:
                return _strict(args, lambda *values: dict(zip(data, values, strict=True)))
            case Op.FIELD:
                return _strict(args, _field(data))
            case Op.RULE:
                rule = compile_guard if data["guard"] else compile_rule
                return _strict(args, rule(data["logic"]))
            case Op.CALL if "config" in data:
                return _strict(args, self.primitives[data["name"]](data["config"]))
            case Op.CALL:
                return self.call(data["name"], data["keywords"], args, scope)
            case Op.ATTEMPT:
                return _attempt(args[0])
            case Op.EMIT:
                return _effectful(args, self.step(scope, "emit"), _emit)
            case _:
                return _strict(args, _LIST_OPS[op])

    def call(self, name: str, keywords: list[str], args: list[Code], scope: Scope) -> Code:
        own, positional = getattr(name, "fn", None), len(args) - len(keywords)
        step = self.step(scope, name)

        def perform(frame: Frame) -> Steps:
            values = yield from _values(args, frame)
            fn = own or frame[_INPUTS].get(name)
            named = dict(zip(keywords, values[positional:], strict=True))
            way = onward(frame[_WAY], step)
            return (yield Call(way, name, fn if callable(fn) else None, values[:positional], named))

        return Code(perform, False)


def _field(name: str) -> Callable[[Json], Json]:
    def read(record: Json) -> Json:
        try:
            return record[name]
        except (LookupError, TypeError):
            has = ", ".join(map(str, record)) if isinstance(record, dict) else ""
            what = f"a record of {has}" if has else f"a {type(record).__name__}"
            raise LambdaError(f"there is no field {name!r} in {what[:200]}") from None

    return read


def _attempt(code: Code) -> Code:
    def steps(frame: Frame) -> Steps:
        try:
            value = code.run(frame) if code.pure else (yield from code.run(frame))
        except FSMError as error:
            return {"value": None, "error": Failure(error)}
        return {"value": value, "error": None}

    return Code(steps, False)


def _emit(way: Way, value: Json) -> Steps:
    yield Emit(way, value)
    return value
