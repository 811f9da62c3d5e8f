name: tutor
version: "5"
description: Five sums. A right answer raises the level; a wrong one lowers it and is explained.
persona: You are a patient, cheerful arithmetic tutor.
initial_state: pose

fields:
  answer: {type: number, description: The user's answer to the sum}
  problem: {type: object, source: host}
  wrong_answer: {type: number, source: host}
  level: {type: integer, source: host, default: 1}
  number: {type: integer, source: host, default: 1}
  score: {type: integer, source: host, default: 0}
  praise: {type: string, source: host, default: "Let's do five sums. "}

states:
  pose:
    invoke: {tool: make_problem, args: {level: {var: level}}, into: problem}
    transitions:
      - target_state: summary
        conditions:
          - logic: {">": [{var: number}, 5]}
      - target_state: ask

  ask:
    required_context_keys: [answer]
    say: "{praise}Sum {number}, level {level}: what is {problem.sum}?"
    transitions:
      # The machine marks the answer. The model only finds it in the message.
      - target_state: pose
        description: The user answers
        priority: 0
        conditions:
          - logic: {"==": [{var: answer}, {var: problem.solution}]}
        set:
          answer: null
          praise: "Right! "
          score: {"+": [{var: score}, 1]}
          level: {min: [{"+": [{var: level}, 1]}, 4]}
          number: {"+": [{var: number}, 1]}
      - target_state: explain
        description: The user answers
        priority: 1
        conditions:
          - requires_context_keys: [answer]
        set:
          answer: null
          wrong_answer: {var: answer}
          praise: ""
          level: {max: [{"-": [{var: level}, 1]}, 1]}
          number: {"+": [{var: number}, 1]}
      - target_state: summary
        description: The user wants to stop
        priority: 2

  explain:
    context_scope: {read_keys: [problem, wrong_answer]}
    response_instructions: >-
      Say kindly that the answer was wrong, show in one sentence how to get the solution,
      and ask whether the user is ready to go on.
    transitions:
      - target_state: pose
        set: {answer: null}

  summary:
    say: That's all for today. You got {score} right and reached level {level}. Well done!
