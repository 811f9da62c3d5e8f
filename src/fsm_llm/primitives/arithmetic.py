"""Arithmetic that a model has written, worked out exactly. Nothing in it is run as code."""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

from fsm_llm.runtime.executor import Primitives
from fsm_llm.types import InputError, Record

MAX_LENGTH = 1000  # characters
MAX_BITS = 10_000  # of any number on the way: about 3,000 digits
_PLACES = 12  # that are shown of a fraction

_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "$": "", "€": "", "£": ""})
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(,\d{3})+(?![\d,])")
_PER_CENT = re.compile(r"(\d+(?:\.\d+)?)%(?! *[\d(])")
_CONSTANTS = {"pi": math.pi, "e": math.e}


def _power(base: Fraction, exponent: Fraction) -> Fraction | float:
    if exponent.denominator != 1:
        return math.pow(base, exponent)
    if abs(exponent) * (_bits(base) - 1) > MAX_BITS:
        raise OverflowError
    return base ** int(exponent)


def _counting(fn: Callable[..., int]) -> Callable[..., int]:
    def on_whole_numbers(*numbers: Fraction) -> int:
        if any(each.denominator != 1 for each in numbers):
            raise ValueError("it needs whole numbers")
        if fn not in (math.gcd, math.lcm) and max(numbers) > MAX_BITS:
            raise OverflowError
        return fn(*map(int, numbers))

    return on_whole_numbers


def _round(number: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """A half goes away from zero, as at school."""
    scale = Fraction(_power(Fraction(10), places))
    return math.floor(abs(number) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in "sqrt floor ceil exp log log10 sin cos tan".split()},  # noqa: SIM905
    **{name: _counting(getattr(math, name)) for name in ("factorial", "comb", "gcd", "lcm")},
    "abs": abs,
    "min": min,
    "max": max,
    "round": _round,
}


def calculate(expression: str) -> str:
    """Work out an arithmetic expression exactly, such as (2 + 3) * 4.5 or sqrt(2)."""
    if not isinstance(expression, str) or len(expression) > MAX_LENGTH:
        raise InputError(f"an expression is text of at most {MAX_LENGTH:,} characters")
    text = _PER_CENT.sub(r"(\1/100)", expression.translate(_SIGNS).strip().rstrip("= "))
    if not re.search(r"[a-z]\w*\(", text):  # there, a comma parts the arguments
        text = _GROUPED.sub(lambda match: match[0].replace(",", ""), text)
    try:
        return _shown(_value(ast.parse(text, mode="eval").body, text))
    except ZeroDivisionError:
        fault = "it divides by zero"
    except (ArithmeticError, RecursionError, MemoryError):
        fault = "it is too large"
    except SyntaxError:
        fault = "write numbers, + - * / ** and brackets"
    except (TypeError, ValueError) as error:
        fault = str(error)
    raise InputError(f"{expression[:80]!r} cannot be worked out: {fault}")


def _value(node: ast.expr, text: str) -> Fraction:
    found: Decimal | Fraction | float
    match node:
        case ast.Constant(value=int() as number) if not isinstance(number, bool):
            found = number
        case ast.Constant(value=float()):  # as it was written: a float would lose digits
            found = Decimal(str(ast.get_source_segment(text, node)))
            if abs(found.adjusted()) > MAX_BITS:
                raise OverflowError
        case ast.Name(id=name) if name in _CONSTANTS:
            found = _CONSTANTS[name]
        case ast.BinOp() if type(node.op) in _OPERATORS:
            found = _OPERATORS[type(node.op)](_value(node.left, text), _value(node.right, text))
        case ast.UnaryOp() if type(node.op) in _OPERATORS:
            found = _OPERATORS[type(node.op)](_value(node.operand, text))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
            found = FUNCTIONS[name](*(_value(each, text) for each in node.args))
        case _:
            raise ValueError(f"{ast.unparse(node)[:40]} is no number; use numbers alone")
    # By its digits, so that 0.1 is a tenth.
    exact = Fraction(Decimal(repr(found))) if isinstance(found, float) else Fraction(found)
    if _bits(exact) > MAX_BITS:
        raise OverflowError
    return exact


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _shown(number: Fraction) -> str:
    if number.denominator == 1:
        return str(number.numerator)
    with localcontext() as digits:
        digits.prec = _PLACES + len(str(abs(int(number)) or ""))
        return f"{(Decimal(number.numerator) / number.denominator).normalize():f}"


def _worked_out(expression: str) -> Record:
    try:
        return {"value": calculate(expression), "fault": None}
    except InputError as error:
        return {"value": None, "fault": str(error)}


PRIMITIVES: Primitives = {"arithmetic": lambda _: _worked_out}
