"""Each agent pattern on a small task: `python run.py [PATTERN ...]`, or all of them."""

import sys

from pydantic import BaseModel

from fsm_llm import AgentGraphBuilder, ChainStep, EvaluationResult, create_agent, tool

# Made up, so that a model cannot answer from memory.
HEIGHTS = {"varn": 4806, "oskel": 2864, "tirra": 2918}
TASK = "How many metres higher is the mountain Varn than the mountain Oskel?"


@tool(idempotent=True)
def height(mountain: str) -> int:
    """Give a mountain's height in metres."""
    return HEIGHTS[mountain.lower().split()[-1]]


@tool(idempotent=True)
def subtract(a: int, b: int) -> int:
    """Give a minus b."""
    return a - b


class Difference(BaseModel):
    metres: int


def is_short(output: str, context: dict) -> EvaluationResult:
    words = len(output.split())
    return EvaluationResult(words <= 6, feedback=f"It has {words} words; use six at most.")


def agent(prompt: str | None = None, **settings):
    return create_agent(prompt, **{"timeout_seconds": None, "max_iterations": 4, **settings})


def graph():
    builder = AgentGraphBuilder().add_node("facts", agent(tools=[height]))
    builder.add_node("poet", agent("Put what was found into two lines of verse."))
    return builder.add_edge("facts", "poet").build(timeout_seconds=None)


def swarm():
    desk = agent("You are a front desk. You answer nothing about mountains yourself.")
    guide = agent("You know mountains, and look their heights up.", tools=[height])
    return agent(pattern="swarm", agents={"desk": desk, "guide": guide}, entry_agent="desk")


def using(pattern: str, **settings):
    prompt = "You know no heights: look each one up with the height tool before you use it."
    return lambda: agent(prompt, pattern=pattern, tools=[height, subtract], **settings), TASK


def plain(pattern: str, task: str, **settings):
    return lambda: agent(pattern=pattern, **settings), task


TOUR = {
    "react": using("react", output_schema=Difference),
    "rewoo": using("rewoo"),
    "reflexion": using("reflexion", max_reflections=1),
    "plan_execute": using("plan_execute", max_steps=3, max_replans=1),
    "orchestrator": using("orchestrator", max_workers=2),
    "adapt": using("adapt", max_depth=2),
    "reasoning_react": (
        lambda: agent("Use the reason tool for any sum.", pattern="reasoning_react"),
        "A rope of 84 m is cut into 7 equal parts, and 3 are sold. How many metres are left?",
    ),
    "prompt_chain": plain(
        "prompt_chain",
        "A notice that the hut closes on 1 November.",
        chain=[
            ChainStep(
                "write", "Write it in one sentence.", validation_fn=lambda c: "1" in c["write"]
            ),
            ChainStep("translate", "Translate that sentence into French."),
        ],
    ),
    "self_consistency": plain(
        "self_consistency",
        "I have 3 boxes of 12 eggs and break 5. How many are whole?",
        num_samples=3,
    ),
    "debate": plain("debate", "Should a beginner hike alone?", num_rounds=1),
    "evaluator_optimizer": plain(
        "evaluator_optimizer", "Write a motto for a mountain hut.", evaluation_fn=is_short
    ),
    "maker_checker": plain(
        "maker_checker",
        "Write a one-sentence warning sign for an icy path.",
        maker_instructions="You write signs.",
        checker_instructions="A sign must name the danger, and say what to do.",
        max_revisions=1,
    ),
    "swarm": (swarm, "How high is the mountain Tirra?"),
    "graph": (graph, "How high is the mountain Oskel?"),
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(TOUR):
        sys.exit(f"choose from: {', '.join(TOUR)}")
    for name in sys.argv[1:] or TOUR:
        build, task = TOUR[name]
        calls = (each := build()).explain(task).calls
        result = each.run(task)
        print(f"{name}: {result.oracle_calls} calls, of {calls.least}..{calls.most}\n  > {task}")
        for step in result.trace.steps:
            print(f"  {step.get('tool', step['kind'])}: {' '.join(step['text'].split())[:150]}")
        verdict = "answer" if result.success else "no success"
        print(f"  {verdict}: {result.structured_output or result.answer}", flush=True)
