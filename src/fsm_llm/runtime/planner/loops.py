"""Map, filter and reduce. Where a list's items are alike, one stands for all."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import replace
from itertools import count
from typing import Any

from fsm_llm.runtime import ops
from fsm_llm.runtime.planner import operators
from fsm_llm.runtime.planner.cost import DOOMED, FREE, RISKY, Cost, in_turn, together
from fsm_llm.runtime.planner.values import (
    NEVER,
    Items,
    Row,
    Unknown,
    Value,
    is_known,
    items_of,
    joined,
    key_of,
    list_of,
    opaque,
)

Outcome = tuple[Value, Cost]
# It yields the calls of the term's functions, to be run on a stack that is not Python's.
Steps = Generator[Any, Outcome, Outcome]
Apply = Callable[..., Steps]

FAILED: Outcome = NEVER, DOOMED


def for_each(apply: Apply, fn: Value, xs: Value, *, keep: bool) -> Steps:
    if isinstance(xs, Items | Unknown):
        items = items_of(xs)
        value, cost = (yield from apply(fn, items.item)) if items.most else (NEVER, FREE)
        cost = cost.repeated(items.least, items.most, together=True)
        if not keep:
            return Items(items.least, items.most, value), cost
        is_sure = is_known(value) and bool(value)
        return replace(items, least=items.least * is_sure), cost
    outcomes, listed = [], xs.items if isinstance(xs, Row) else xs
    for item in listed:
        outcomes.append((yield from apply(fn, item)))
    values, cost = [value for value, _ in outcomes], together(cost for _, cost in outcomes)
    if not keep:
        return list_of(values), cost
    pairs = list(zip(listed, values, strict=True))
    kept = [item for item, value in pairs if not is_known(value) or value]
    sure = sum(bool(value) for value in values if is_known(value))
    return list_of(kept) if sure == len(kept) else Items(sure, len(kept), joined(kept)), cost


def fold(apply: Apply, fn: Value, xs: Value) -> Steps:
    op = ops.BUILTIN_OPS.get(fn) if isinstance(fn, str) else fn
    if isinstance(op, ops.ReduceOp):
        if op is not ops.BUILTIN_OPS.get(op.name):
            return opaque(xs), RISKY
        return computed(op.fold, xs) if is_known(xs) else (operators.folded(op, xs), RISKY)
    if isinstance(xs, Items | Unknown):
        return (yield from _fold_alike(apply, fn, items_of(xs)))
    if not (items := xs.items if isinstance(xs, Row) else xs):
        return FAILED
    total, costs = items[0], []
    for item in items[1:]:
        total, cost = yield from apply(fn, total, item)
        costs.append(cost)
        if not cost.can_end:
            break
    return total, in_turn(costs)


def _fold_alike(apply: Apply, fn: Value, items: Items) -> Steps:
    """One step stands for all, once the total is wide enough to cover its own result."""
    if items.most < 2:
        return (items.item, RISKY) if items.most else FAILED
    total = items.item
    for tries in count():
        value, cost = yield from apply(fn, total, items.item)
        if key_of(wider := joined([total, value])) == key_of(total):
            break
        if tries > 8:  # each step makes a new function
            raise RecursionError
        total = wider if tries < 2 else opaque(wider)
    return total, in_turn([RISKY, cost.repeated(max(0, items.least - 1), items.most - 1)])


def computed(fn: Callable[..., Value], /, *args: Value, **keywords: Value) -> Outcome:
    try:
        return fn(*args, **keywords), FREE
    except Exception:
        return FAILED
