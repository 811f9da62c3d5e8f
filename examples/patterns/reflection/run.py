"""A writer and a critic, each a machine of its own."""

from fsm_llm.stdlib.patterns import reflection

team = reflection(critic="You are an editor who hates clichés. You answer in one sentence.")
result = team.start({"task": "Write one sentence that sells a teapot."})
print(*result.emitted, result.error or result.output, sep="\n")
