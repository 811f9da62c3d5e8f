"""What a term will cost, found by running it on what is known. It performs no effect."""

from fsm_llm.runtime.planner.fitting import fitted
from fsm_llm.runtime.planner.plans import Plan, PlanInputs, plan
from fsm_llm.runtime.planner.report import Estimate, ExplainOutput, Range
from fsm_llm.runtime.planner.run import Forecast, forecast

__all__ = [
    "Estimate",
    "ExplainOutput",
    "Forecast",
    "Plan",
    "PlanInputs",
    "Range",
    "fitted",
    "forecast",
    "plan",
]
