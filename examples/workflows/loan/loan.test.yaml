version: 1
flow: run.py:LOAN

x-van: &van {amount: 25000, purpose: a delivery van}
x-brief: &brief
  start: true
  answers: [A bakery wants a van.]
  expect: {state: review, status: waiting, fields: {brief: A bakery wants a van., outcome: null}}

tests:
  - name: a small loan is paid at once, with no model call
    context: {amount: 1000, purpose: a bicycle}
    steps:
      - start: true
        expect: {status: done, fields: {outcome: 1000 euros paid}}

  - name: a large one waits for the officer's yes
    context: *van
    steps:
      - *brief
      - event: decided
        data: {approved: true}
        expect: {status: done, fields: {outcome: 25000 euros paid}}

  - name: anything but a yes declines it
    context: *van
    steps:
      - *brief
      - event: decided
        data: {approved: maybe}
        expect: {status: done, fields: {outcome: declined}}

  - name: it lapses after a week
    context: *van
    steps:
      - *brief
      - {wait: 6d, expect: {status: waiting}}
      - {wait: 1d, expect: {status: done, fields: {outcome: nobody decided}}}
