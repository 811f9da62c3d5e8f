"""Abstract execution. Known values are computed; an answer is unknown within its schema."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from typing import Any

from typing_extensions import assert_never

from fsm_llm.runtime import ops
from fsm_llm.runtime.executor import LIST_OPS, Primitives, cut_of, primitive_of
from fsm_llm.runtime.pieces import Pieces
from fsm_llm.runtime.planner import operators
from fsm_llm.runtime.planner.cost import (
    DOOMED,
    ENDLESS,
    FREE,
    NOTHING,
    RISKY,
    Cost,
    either,
    in_turn,
)
from fsm_llm.runtime.planner.loops import FAILED, Outcome, Steps, computed, fold, for_each
from fsm_llm.runtime.planner.prompts import Models, Prompt
from fsm_llm.runtime.planner.values import (
    ANY,
    NEVER,
    Fields,
    Function,
    Items,
    OneOf,
    Row,
    Unknown,
    Value,
    is_known,
    joined,
    key_of,
    opaque,
    record_of,
    size_of,
    text_of,
)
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
    leaves,
    rewrite,
    walk,
)
from fsm_llm.runtime.terms import CombinatorOp as Op
from fsm_llm.types import FSMError

Env = Mapping[str, Value]

MAX_STACK = 100_000
# After this many calls of its functions, the arguments of a `fix` are no longer told apart.
PATIENCE = 100_000
# A text longer than this is first split by its length alone; most terms ask no more of it.
LONG_TEXT = 10_000
_MAX_PIECES = 5_000
_ABSTRACT_OPS: dict[Op, Callable[..., Value]] = {
    Op.SPLIT: operators.split,
    Op.PEEK: operators.peek,
    Op.CONCAT: operators.concat,
    Op.CROSS: operators.cross,
}


@dataclass
class Recursion:
    """What a `Fix` came to, in its costliest use."""

    cost: Cost = FREE
    depth: int = 0  # of its calls of itself
    k: int = 1  # the most parts that it splits something into
    tau: int = 0  # the longest piece of text that it reads
    length: int = 0  # of the whole
    pieces: float = 0


@dataclass(frozen=True)
class Forecast:
    cost: Cost
    recursions: list[Recursion] = field(default_factory=list)


def forecast(
    term: Term, inputs: Value, tools: Env, models: Models, primitives: Primitives
) -> Forecast:
    """`inputs` is a record, which may be known only in part."""
    numbers = count(1)

    def named(node: Term) -> Term:
        if isinstance(node, Leaf):  # by place: one object may stand in several
            return node.model_copy(update={"name": leaf_id(next(numbers), node)})
        return node

    term = rewrite(term, named)
    quick = _Planner(inputs, tools, models, primitives, by_length=True)
    found = quick.run(term)
    if found.cost.least.calls < found.cost.most.calls and quick.may_learn_more:
        return _Planner(inputs, tools, models, primitives, by_length=False).run(term)
    return found


@dataclass(frozen=True, eq=False)
class _Closure(Function):
    term: Abs
    env: Env


@dataclass(frozen=True, eq=False)
class _Recursive(Function):
    term: Fix
    env: Env
    depth: int
    seen: dict[Hashable, Outcome]  # by depth and argument
    levels: dict[int, _Recursive]  # one object for each depth, so that equal calls look equal


class _Planner:
    def __init__(
        self,
        inputs: Value,
        tools: Env,
        models: Models,
        primitives: Primitives,
        *,
        by_length: bool,
    ) -> None:
        self.inputs, self.tools, self.models, self.primitives = inputs, tools, models, primitives
        self.by_length, self.may_learn_more = by_length, False
        self.calls = 0
        self.prompts: dict[int, Prompt] = {}
        self.recursions: dict[int, Recursion] = {}
        self.open = [Recursion()]  # those under way, after one for what is in none

    def run(self, term: Term) -> Forecast:
        stack, outcome = [self.eval(term, {INPUTS: self.inputs})], None
        try:
            while stack:
                try:
                    stack.append(stack[-1].send(outcome))  # type: ignore[arg-type]
                    outcome = None
                except StopIteration as stop:
                    stack.pop()
                    outcome = stop.value
                if len(stack) > MAX_STACK:
                    raise RecursionError
        except RecursionError:
            endless = Cost(NOTHING, ENDLESS)
            names = (str(each.name) for each in leaves(term).values())
            return Forecast(replace(endless, parts=dict.fromkeys(names, endless)))
        assert outcome
        return Forecast(outcome[1], list(self.recursions.values()))

    def eval(self, term: Term, env: Env) -> Steps:
        match term:
            case Var():
                return self.lookup(term.name, env), FREE
            case Abs():
                return _Closure(term, env), FREE
            case Fix():
                self.recursions.setdefault(id(term), Recursion())
                return _Recursive(term, env, 1, {}, {}), FREE
            case Leaf():
                if id(term) not in self.prompts:
                    self.prompts[id(term)] = Prompt(term, self.models)
                prompt = self.prompts[id(term)]
                cost = prompt.cost(lambda name: self.lookup(name, env))
                return prompt.answer, cost.of_leaf(str(term.name))
            case Let():
                return (yield from self.let(term, env))
            case Case():
                return (yield from self.strict([term.scrutinee], env, self.case, term, env))
            case App():
                return (yield from self.strict([term.fn, term.arg], env, self.apply))
            case Combinator(op=Op.ATTEMPT):
                value, cost = yield from self.eval(term.args[0], env)
                for seconds in term.args[1:]:
                    cost = in_turn([(yield from self.eval(seconds, env))[1], RISKY, cost])
                ways = [record_of({"value": value, "error": None})] * cost.can_end
                failure = Fields({"type": Unknown(40), "message": ANY})
                ways += [Fields({"value": None, "error": failure})] * (cost.failing.calls < inf)
                return joined(ways), cost.caught()
            case Combinator():
                return (yield from self.strict(term.args, env, self.combinator, term))
            case _:
                assert_never(term)

    def lookup(self, name: str, env: Env) -> Value:
        if name in env:
            return env[name]
        try:
            return operators.field(self.inputs, name)
        except FSMError:
            # A tool or a fold: a missing input has been given a stand-in.
            return name if name in ops.BUILTIN_OPS else self.tools.get(name, name)

    def strict(
        self, args: Sequence[Term], env: Env, then: Callable[..., Steps], *first: Any
    ) -> Steps:
        values, costs = [], []
        for arg in args:
            value, cost = yield from self.eval(arg, env)
            values.append(value)
            costs.append(cost)
            if not cost.can_end:
                return NEVER, in_turn(costs)
        value, cost = yield from then(*first, *values)
        return value, in_turn([*costs, cost])

    def let(self, term: Let, env: Env) -> Steps:
        costs = []
        for binding in term.bindings:
            value, cost = yield from self.eval(binding.value, env)
            costs.append(cost)
            if not cost.can_end:
                return NEVER, in_turn(costs)
            env = {**env, binding.name: value}
        value, cost = yield from self.eval(term.result, env)
        return value, in_turn([*costs, cost])

    def case(self, term: Case, env: Env, value: Value) -> Steps:
        table = branch_table(term)
        options = [value] if is_known(value) else getattr(value, "options", None)
        if isinstance(value, Fields | Items | Row):
            keys = [None, *(own for key, own in table.items() if key.startswith(("{", "[")))]
        elif options is None:
            keys = [*term.branches, None]
        else:
            keys = [table.get(case_key(each)) for each in options]
        outcomes = []
        for key in dict.fromkeys(keys):
            branch = term.default if key is None else term.branches[key]
            outcomes.append((yield from self.eval(branch, env)) if branch else FAILED)
        return _any_of(outcomes)

    def apply(self, fn: Value, *args: Value) -> Steps:
        if not args:
            return fn, FREE
        if isinstance(fn, Unknown | OneOf):
            outcomes = [(opaque(fn, *args), RISKY)] * isinstance(fn, Unknown)  # a tool's name
            for each in fn.functions:
                outcomes.append((yield from self.apply(each, *args)))
            return _any_of(outcomes)
        if not isinstance(fn, _Closure | _Recursive):
            return _called(fn, args, {}) if isinstance(fn, str) or callable(fn) else FAILED
        self.calls += 1
        if isinstance(fn, _Closure):
            value, cost = yield self.eval(fn.term.body, {**fn.env, fn.term.param: args[0]})
        else:
            value, cost = yield self.recur(fn, args[0])
        if not (args[1:] and cost.can_end):
            return value, cost
        if not isinstance(value, Function | Unknown):
            return NEVER, in_turn([cost, DOOMED])
        value, rest = yield from self.apply(value, *args[1:])
        return value, in_turn([cost, rest])

    def recur(self, fn: _Recursive, arg: Value) -> Steps:
        if fn.depth > fn.term.bound:
            return FAILED
        arg = opaque(arg) if self.calls > PATIENCE and fn.depth > 1 else arg
        if (key := (fn.depth, key_of(arg))) in fn.seen:
            return fn.seen[key]
        outer = fn.term.body
        assert isinstance(outer, Abs)
        assert isinstance(outer.body, Abs)
        if fn.depth == 1:
            self.open.append(replace(self.open[-1], cost=FREE, depth=0, k=_k_in(fn.term)))
        this = self.open[-1]
        this.depth = max(this.depth, fn.depth - 1)
        itself = fn.levels.setdefault(fn.depth + 1, replace(fn, depth=fn.depth + 1))
        env = {**fn.env, outer.param: itself, outer.body.param: arg}
        fn.seen[key] = value, cost = yield from self.eval(outer.body.body, env)
        if fn.depth == 1:
            self.open.pop()
            if cost.most.calls >= self.recursions[id(fn.term)].cost.most.calls:
                self.recursions[id(fn.term)] = replace(this, cost=cost)
        return value, cost

    def combinator(self, term: Combinator, *args: Value) -> Steps:
        if term.op in (Op.MAP, Op.FILTER, Op.REDUCE):
            if is_known(args[1]) and not isinstance(args[1], list | tuple | Pieces):
                return FAILED
            if term.op is Op.REDUCE:
                return (yield from fold(self.apply, *args))
            return (yield from for_each(self.apply, *args, keep=term.op is Op.FILTER))
        if term.op is Op.CALL and "config" not in term.data:
            return self.call(term, args)
        try:
            value = self.operate(term, args)
        except (FSMError, TypeError, LookupError, AttributeError):
            return FAILED
        is_safe = all(map(is_known, args)) or term.op in (Op.RECORD, Op.EMIT)
        return value, FREE if is_safe else RISKY

    def operate(self, term: Combinator, args: Sequence[Value]) -> Value:
        op, data, are_known = term.op, term.data, all(map(is_known, args))
        match op:
            case Op.LITERAL:
                return data
            case Op.EMIT:
                return args[0]
            case Op.WAIT:
                return Unknown(20)
            case Op.RECORD:
                return record_of(dict(zip(data, args, strict=True)))
            case Op.FIELD:
                return operators.field(args[0], data)
            case Op.RULE:
                return (operators.guard if data["guard"] else operators.rule)(data["logic"], *args)
            case Op.CALL:
                fn = primitive_of(term, self.primitives)
                return fn(*args) if are_known else operators.primitive(fn, args)
            case Op.SPLIT:
                return self.split(term, *args)
            case _:
                return (LIST_OPS if are_known else _ABSTRACT_OPS)[op](*args)

    def split(self, term: Combinator, whole: Value, k: Value = None) -> Value:
        this = self.open[-1]
        length = len(whole) if isinstance(whole, str) else getattr(whole, "characters", 0)
        if term.data:
            found = operators.pieces(whole, cut := cut_of(term))
            this.tau, this.length, this.pieces = cut.size, length, found.most
            if not isinstance(whole, str) or found.most > _MAX_PIECES:
                return found
            self.may_learn_more = True
            return found if self.by_length else Pieces.of(whole, cut)
        if isinstance(whole, str) and length > LONG_TEXT and self.by_length:
            whole, self.may_learn_more = text_of(length, size_of(whole)), True
        parts = (ops.split if is_known(whole) and is_known(k) else operators.split)(whole, k)
        if type(k) is int:
            this.k, this.length = max(this.k, k), max(this.length, length)
        return parts

    def call(self, term: Combinator, args: Sequence[Value]) -> Outcome:
        name, keywords = term.data["name"], term.data["keywords"]
        fn = getattr(name, "fn", None) or self.lookup(name, {})
        fn = self.tools.get(name, fn) if isinstance(fn, Unknown) else fn
        if term.data.get("optional") and not callable(fn) and is_known(fn):
            return args[0], FREE
        positional = len(args) - len(keywords)
        return _called(fn, args[:positional], dict(zip(keywords, args[positional:], strict=True)))


def _k_in(term: Fix) -> int:
    """As it is written, since an input that is short enough is never split."""
    splits = (n for n in walk(term) if isinstance(n, Combinator) and n.op is Op.SPLIT)
    ks = (getattr(each.args[-1], "data", None) for each in splits)
    return max((k for k in ks if type(k) is int), default=1)


def _any_of(outcomes: Sequence[Outcome]) -> Outcome:
    if len(outcomes) == 1:
        return outcomes[0]
    values = (value for value, cost in outcomes if cost.can_end)
    return joined(values), either(cost for _, cost in outcomes)


def _called(fn: Value, args: Sequence[Value], keywords: Env) -> Outcome:
    given = [*args, *keywords.values()]
    if getattr(getattr(fn, "fn", fn), "is_pure", False) is True and all(map(is_known, given)):
        return computed(fn, *args, **keywords)
    return opaque(*given), RISKY
