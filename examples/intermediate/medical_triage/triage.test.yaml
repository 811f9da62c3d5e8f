version: 1
flow: triage.yaml

x-headache: &headache
  user: I have a headache
  understood: {symptom: headache}
  expect: {state: signs}
x-no-danger: &no-danger
  user: no
  understood: {danger: false}

tests:
  - name: a danger sign is an emergency, however mild the pain
    steps:
      - user: I feel dizzy, but the pain is only 1 out of 10
        understood: {symptom: dizzy, pain: 1}
        expect: {state: signs}
      - user: yes, I fainted
        understood: {danger: true}
        expect: {state: emergency, status: done, reply: emergency number}

  - name: a pain of 8 is urgent, with no more questions
    steps:
      - *headache
      - *no-danger
      - user: 8
        understood: {pain: 8}
        expect: {state: urgent, reply: urgent care}

  - name: a pain of 5 needs a doctor
    steps:
      - *headache
      - *no-danger
      - user: 5
        understood: {pain: 5}
        expect: {state: how_long}
      - user: 1 day
        understood: {days: 1}
        expect: {state: doctor}

  - name: a mild pain needs a doctor after three days
    steps:
      - user: A cough for 4 days, 2 out of 10
        understood: {symptom: cough, pain: 2, days: 4}
        expect: {state: signs}
      - <<: *no-danger
        expect: {state: doctor}

  - name: a mild and short pain stays at home
    steps:
      - *headache
      - *no-danger
      - user: 11
        understood: {pain: 11}
        expect: {state: how_bad, fields: {pain: null}, reply: at most 10}
      - user: 4, for 3 days
        understood: {pain: 4, days: 3}
        expect: {state: home, reply: Rest at home}
