"""Terms that read a text of any length, a piece a call."""

from fsm_llm.stdlib.long_context.counting import count_term
from fsm_llm.stdlib.long_context.earlier import (
    aggregate_op,
    aligned_size,
    best_answer_op,
    compare_op,
    make_pad_callable,
    make_size_bucket,
    not_found_gate,
    pad_to_aligned,
)
from fsm_llm.stdlib.long_context.finding import (
    aggregate_term,
    niah_padded_term,
    niah_term,
    pairwise_term,
)
from fsm_llm.stdlib.long_context.hops import multi_hop_dynamic_term, multi_hop_term

__all__ = [
    "aggregate_op",
    "aggregate_term",
    "aligned_size",
    "best_answer_op",
    "compare_op",
    "count_term",
    "make_pad_callable",
    "make_size_bucket",
    "multi_hop_dynamic_term",
    "multi_hop_term",
    "niah_padded_term",
    "niah_term",
    "not_found_gate",
    "pad_to_aligned",
    "pairwise_term",
]
