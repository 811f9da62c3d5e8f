"""What programs for the earlier packages pass among their inputs. No term here needs them."""

from __future__ import annotations

from collections.abc import Callable

from fsm_llm.primitives.findings import NOT_FOUND
from fsm_llm.runtime.ops import ReduceOp, pure
from fsm_llm.runtime.pieces import levels
from fsm_llm.types import require_count


def make_size_bucket(tau: int) -> Callable[[str], str]:
    require_count("tau", tau, 1)
    return pure(lambda text: "small" if len(text) <= tau else "big")


def _fold(name: str, sentinel: str, both: Callable[[str, str], str]) -> ReduceOp:
    def fold(left: str, right: str) -> str:
        real = [each for each in (left, right) if each and each.strip() not in ("", sentinel)]
        return both(*real) if len(real) == 2 else real[0] if real else sentinel

    return ReduceOp(name, fold, unit=sentinel)


def best_answer_op(sentinel: str = NOT_FOUND) -> ReduceOp:
    return _fold("best", sentinel, lambda *both: max(both, key=len))


def compare_op(sentinel: str = NOT_FOUND) -> ReduceOp:
    return _fold("compare", sentinel, lambda *both: max(both, key=len))


def aggregate_op(separator: str = "\n- ", sentinel: str = NOT_FOUND) -> ReduceOp:
    return _fold("merge", sentinel, lambda *both: separator.join(both))


def not_found_gate(sentinel: str = NOT_FOUND) -> Callable[[str, int], bool]:
    def is_found(result: str, hop_index: int) -> bool:
        return not result.strip().upper().startswith(sentinel.upper())

    return is_found


def aligned_size(n: int, tau: int, k: int) -> int:
    """The least `tau * k**d` that holds `n`; `n` itself, if one piece does."""
    for name, value, least in (("n", n, 0), ("tau", tau, 1), ("k", k, 2)):
        require_count(name, value, least)
    return n if n <= tau else int(tau * k ** levels(-(-n // tau), k))


def pad_to_aligned(doc: str, tau: int, k: int, *, pad_char: str = " ") -> str:
    return doc.ljust(aligned_size(len(doc), tau, k), pad_char)


def make_pad_callable(tau: int, k: int, *, pad_char: str = " ") -> Callable[[str], str]:
    return pure(lambda doc: pad_to_aligned(doc, tau, k, pad_char=pad_char))
