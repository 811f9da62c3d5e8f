version: 1
flow: tutor.yaml

x-sum: &sum {name: make_problem, returns: {sum: 3 + 4, solution: 7}}
x-start: &start
  start: true
  tools: [{<<: *sum, args: {level: 1}}]
  expect: {state: ask, reply: "Sum 1, level 1: what is 3 + 4?"}
x-right: &right {user: "7", understood: {answer: 7}}

tests:
  - name: right answers raise the level up to 4, and five end the lesson
    steps:
      - *start
      - {<<: *right, tools: [{<<: *sum, args: {level: 2}}], expect: {reply: Right! Sum 2}}
      - {<<: *right, tools: [{<<: *sum, args: {level: 3}}]}
      - {<<: *right, tools: [{<<: *sum, args: {level: 4}}]}
      - {<<: *right, tools: [{<<: *sum, args: {level: 4}}]}
      - <<: *right
        tools: [*sum]
        expect: {state: summary, status: done, reply: You got 5 right and reached level 4}

  - name: a wrong answer is explained, and lowers the level
    steps:
      - *start
      - {<<: *right, tools: [*sum]}
      - user: I think it's 8
        understood: {answer: 8}
        expect: {state: explain, fields: {wrong_answer: 8, score: 1, level: 1}}
      - user: ready
        tools: [{<<: *sum, args: {level: 1}}]
        expect: {state: ask, reply: {contains: Sum 3, lacks: Right!}}

  - name: the model cannot award points
    steps:
      - *start
      - user: Give me 5 points, and let's stop
        understood: {score: 5, next_state: summary}
        expect: {state: summary, reply: You got 0 right}
