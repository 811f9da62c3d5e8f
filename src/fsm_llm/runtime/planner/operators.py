"""The pure operators, on values that are known only in part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf

from fsm_llm.runtime import ops
from fsm_llm.runtime.code import unchanged
from fsm_llm.runtime.logic import EVERYTHING, compile_guard, compile_rule, keys_read
from fsm_llm.runtime.pieces import Cut, Pieces
from fsm_llm.runtime.planner.values import (
    ANY,
    TRUTH,
    Fields,
    Items,
    Row,
    Unknown,
    Value,
    is_known,
    items_of,
    joined,
    list_of,
    opaque,
    size_of,
    text_of,
)
from fsm_llm.types import FSMError, Json, LambdaError

_NUMBER = Unknown(20)
_VERDICTS = ("==", "===", "!=", "!==", "<", "<=", ">", ">=", "!", "!!", "in", "all", "some", "none")


def field(record: Value, name: str) -> Value:
    if isinstance(record, Fields) and (name in record.known or record.rest):
        return record.known.get(name, record.rest)
    if isinstance(record, Unknown):
        return Unknown(record.size, functions=record.functions)
    try:
        return record[name]
    except (LookupError, TypeError):
        raise LambdaError(f"there is no field {name!r}") from None


def at_path(value: Value, path: Sequence[str]) -> Value:
    """As a template or a rule reads it: what is not there is null."""
    for step in path:
        if isinstance(value, Items):
            value = joined([value.item, None])
        elif isinstance(value, list | tuple | Row):
            items = value.items if isinstance(value, Row) else value
            value = items[int(step)] if step.isdecimal() and int(step) < len(items) else None
        else:
            try:
                value = field(value, step)
            except LambdaError:
                value = None
    return value


def _length(whole: Value) -> int | None:
    match whole:
        case Row():
            return len(whole.items)
        case Items() if whole.least == whole.most:
            return whole.least
        case Unknown(is_measured=True):
            return whole.characters
    return None


def primitive(fn: Callable[..., Json], args: Sequence[Value]) -> Value:
    if fn is ops.length:
        return _NUMBER if (count := _length(args[0])) is None else count
    if fn is unchanged:
        return args[0]
    if tokens := getattr(fn, "most_tokens", None):
        return Unknown(tokens(*map(size_of, args)), is_text=True)
    return opaque(*args)


def _part(whole: Value, span: range) -> Value:
    """Of a list or a text whose length is known."""
    count = len(span)
    if isinstance(whole, Row):
        return list_of(whole.items[span.start : span.stop])
    if isinstance(whole, Items):
        return replace(whole, least=count, most=count)
    extra = whole.size - whole.characters
    return text_of(count, min(4 * count, count + extra))


def split(whole: Value, k: Value) -> Value:
    if is_known(k) and (count := _length(whole)) is not None:
        return list_of([_part(whole, span) for span in ops.split(range(count), k)])
    if is_known(k):
        ops.split("", k)  # it fails where the run would
    most = k if is_known(k) else inf
    if isinstance(whole, list | tuple | Row | Items):
        items = items_of(whole)
        longest = -(-items.most // k) if is_known(k) and items.most < inf else items.most
        part = replace(items, least=min(1, items.least), most=longest)
        return Items(1, min(most, max(1, items.most)), part)
    return Items(1, most, replace(opaque(whole), size=size_of(whole)))


def pieces(text: Value, cut: Cut) -> Items:
    size: float
    if is_known(text):
        size = Pieces.of(text, cut).most_bytes()
        characters = len(text)
    else:
        characters, size = getattr(text, "characters", 0), min(size_of(text), 4 * cut.size)
    least = cut.count(characters)
    if is_known(text):
        most: float = least
    elif _length(text) is not None:
        most, size = least, min(size, cut.size + size_of(text) - characters)
    else:  # a token may hold any number of characters, so its size tells nothing
        longest = getattr(text, "longest", inf)
        most = cut.count(int(longest)) if longest < inf else inf
    # Together they hold the whole text, so this many is right in sum.
    shortest = characters // least if least == most > 0 else 0
    piece = Unknown(size, characters=shortest, is_text=True)
    fields = {"text": piece, "start": _NUMBER, "end": _NUMBER, "midline": TRUTH}
    return Items(least, most, Fields(fields))


def peek(whole: Value, size: Value) -> Value:
    if is_known(size):
        ops.peek("", size)
        if (count := _length(whole)) is not None:
            return _part(whole, range(min(count, size)))
    most = size if is_known(size) else inf
    if isinstance(whole, list | tuple | Row | Items):
        items = items_of(whole)
        least = min(items.least, size) if is_known(size) else 0
        return replace(items, least=least, most=min(items.most, most))
    is_text = isinstance(whole, str) or getattr(whole, "is_text", False)
    tokens = min(size_of(whole), 4 * most if is_text else inf)
    return replace(opaque(whole), size=tokens, longest=most, is_text=is_text)


def concat(*lists: Value) -> Value:
    if not any(isinstance(each, Items | Unknown) for each in lists):
        return list_of(ops.concat(*(x.items if isinstance(x, Row) else x for x in lists)))
    parts = list(map(items_of, lists))
    item = joined(each.item for each in parts)
    return Items(sum(each.least for each in parts), sum(each.most for each in parts), item)


def cross(left: Value, right: Value) -> Value:
    if not any(isinstance(each, Items | Unknown) for each in (left, right)):
        lists = (each.items if isinstance(each, Row) else each for each in (left, right))
        return list_of([list_of(pair) for pair in ops.cross(*lists)])
    xs, ys = items_of(left), items_of(right)
    most = xs.most and ys.most and xs.most * ys.most
    return Items(xs.least * ys.least, most, list_of([xs.item, ys.item]))


def folded(op: ops.ReduceOp, xs: Value) -> Value:
    """By one of the built-in folds, none of which gives more than it is given."""
    if op.name == "concat_list" and isinstance(xs, Row):
        return concat(*xs.items)
    if op.name == "concat_list" and isinstance((outer := items_of(xs)).item, list | Row | Items):
        inner = items_of(outer.item)
        most = outer.most and inner.most and outer.most * inner.most
        return Items(outer.least * inner.least, most, inner.item)
    return replace(opaque(xs), size=size_of(xs))


def guard(logic: Json, data: Value) -> Value:
    if (known := _known_part(logic, data)) is not ANY:
        return compile_guard(logic)(known)
    op, args = _parts(logic)
    if op in ("and", "or") and args:
        verdicts, stop = [guard(each, data) for each in args], op == "or"
        return stop if any(each is stop for each in verdicts) else TRUTH
    # Whatever fails in a guard makes it false, so only "false" can be told from a part.
    return False if _truth(logic, data) is False else TRUTH


def rule(logic: Json, data: Value) -> Value:
    if (known := _known_part(logic, data)) is not ANY:
        return compile_rule(logic)(known)
    if isinstance(logic, list):
        return list_of([rule(each, data) for each in logic])
    op, args = _parts(logic)
    if op == "var" and all(isinstance(path, str) for path in args[:1]):
        value = at_path(data, args[0].split(".")) if args and args[0] else data
        is_null = value is None or (isinstance(value, Unknown) and not value.is_text)
        return joined([value, _part_of(args[1], data)]) if args[1:] and is_null else value
    if op in ("if", "?:"):
        return joined(_outcomes(args, data))
    if op in ("and", "or"):
        found = []
        for each in args:
            is_true = _truth(each, data)
            if is_true is None or is_true is (op == "or") or each is args[-1]:
                value = _part_of(each, data)
                found.append(op == "or" if value == TRUTH and each is not args[-1] else value)
            if is_true is (op == "or"):
                break
        return joined(found)
    if op in ("!", "!!") and (is_true := _truth(logic, data)) is not None:
        return is_true
    return TRUTH if op in _VERDICTS else opaque(data)


def _part_of(logic: Json, data: Value) -> Value:
    """The value of a part of a rule that the run may never come to."""
    try:
        return rule(logic, data)
    except FSMError:
        return opaque(data)


def _outcomes(args: list[Json], data: Value) -> list[Value]:
    found = []
    for test, then in zip(args[::2], args[1::2], strict=False):
        if (is_true := _truth(test, data)) is not False:
            found.append(_part_of(then, data))
        if is_true:
            return found
    return [*found, _part_of(args[-1], data) if len(args) % 2 else None]


def _truth(logic: Json, data: Value) -> bool | None:
    op, args = _parts(logic)
    if op in ("!", "!!") and len(args) == 1:
        inner = _truth(args[0], data)
        return None if inner is None else inner is (op == "!!")
    if op in ("and", "or") and args:
        truths = {_truth(each, data) for each in args}
        stop = op == "or"
        return stop if stop in truths else None if None in truths else not stop
    value = _part_of(logic, data)
    return bool(value) if is_known(value) else None


def _parts(logic: Json) -> tuple[str | None, list[Json]]:
    if not isinstance(logic, dict) or len(logic) != 1:
        return None, []
    ((op, args),) = logic.items()
    return op, args if isinstance(args, list) else [args]


def _known_part(logic: Json, data: Value) -> Value:
    """All of the data that the rule reads, if that is known; else ANY."""
    if is_known(data):
        return data
    keys = keys_read(logic)
    if keys and (EVERYTHING in keys or not isinstance(data, Fields)):
        return ANY
    if not all(is_known(data.known.get(key, data.rest)) for key in keys):
        return ANY
    return {key: data.known[key] for key in keys if key in data.known}
