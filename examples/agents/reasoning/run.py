"""Each reasoning strategy, with its trace: `python run.py [STRATEGY ...]`, or all of them."""

import sys

from fsm_llm import ReasoningEngine

PROBLEMS = {
    "simple_calculator": "A crate holds 48 jars at 2.35 euros each. What do 17 crates cost?",
    "analytical": "Why does a small bakery lose money although it is always full?",
    "deductive": "All herons are birds. No bird has fur. Does a heron have fur?",
    "inductive": "What comes next: 2, 6, 18, 54?",
    "abductive": "The lawn is wet, but the street is dry. What happened?",
    "analogical": "How can the way ants find food help to route parcels?",
    "creative": "Name a café for cyclists.",
    "critical": "'My uncle smoked and lived to 95, so smoking is harmless.' Is that sound?",
    "hybrid": "Should a village of 300 people keep its only bus line?",
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(PROBLEMS):
        sys.exit(f"choose from: {', '.join(PROBLEMS)}")
    for name in sys.argv[1:] or PROBLEMS:
        # Without `strategy`, the engine picks one.
        solution, info = ReasoningEngine(strategy=name, max_retries=1).solve_problem(PROBLEMS[name])
        print(f"{PROBLEMS[name]}  [{info['summary']}]")
        for step in info["reasoning_trace"]["steps"]:
            print(f"  {step['kind']}: {' '.join(step['text'].split())[:150]}")
        print(f"  => {solution}", flush=True)
