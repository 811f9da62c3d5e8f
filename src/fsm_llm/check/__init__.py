"""Proofs about machines, on z3.

logic    formulas, JSON values and JsonLogic as formulas, and the solver
model    a machine as a graph of formulas that can do all that a real run can
search   for each goal in that graph, a run that meets it or a proof that none does

`program.checking` puts these together, and tries each counter-example on the real runtime.
"""

from fsm_llm.check.report import CheckReport, CounterExample, Finding, Verdict

__all__ = ["CheckReport", "CounterExample", "Finding", "Verdict"]
