name: triage
version: "5"
description: >-
  A demonstration, not medical advice. The model only reads the answers:
  rules choose the outcome, and every word of advice is fixed.
initial_state: complaint

fields:
  symptom: {type: string, description: What is wrong}
  danger:
    type: boolean
    description: Whether the user has chest pain, trouble breathing, bleeding, fainting or weakness
  pain: {type: integer, minimum: 0, maximum: 10, title: score, description: "How bad it is, from 0 to 10"}
  days: {type: number, minimum: 0, source: model, title: number of days, description: How many days it has lasted}

# Whatever is added to this file later, nobody is sent home before the danger signs are ruled out.
invariants:
  - {state: home, requires: {"===": [{var: danger}, false]}}
  - {state: doctor, requires: {"===": [{var: danger}, false]}}

states:
  complaint:
    required_context_keys: [symptom]
    say: This is a demonstration, not medical advice. What is troubling you?
    transitions:
      - target_state: signs
        conditions:
          - requires_context_keys: [symptom]

  signs:
    required_context_keys: [danger]
    say: Do you have chest pain, trouble breathing, heavy bleeding, fainting or sudden weakness?
    transitions:
      - target_state: emergency
        conditions:
          - logic: {"==": [{var: danger}, true]}
      - target_state: how_bad
        conditions:
          - logic: {"==": [{var: danger}, false]}

  how_bad:
    required_context_keys: [pain]
    say: How bad is it, from 0 (hardly there) to 10 (the worst you can imagine)?
    transitions:
      - target_state: urgent
        priority: 0
        conditions:
          - logic: {">=": [{var: pain}, 8]}
      - target_state: how_long
        priority: 1
        conditions:
          - requires_context_keys: [pain]

  how_long:
    required_context_keys: [days]
    say: For how many days have you had it?
    transitions:
      - target_state: doctor
        priority: 0
        conditions:
          - logic: {or: [{">=": [{var: pain}, 5]}, {">": [{var: days}, 3]}]}
      - target_state: home
        priority: 1
        conditions:
          - requires_context_keys: [days]

  emergency:
    say: Call your local emergency number now.
  urgent:
    say: Please go to an urgent care clinic today.
  doctor:
    say: Please see your doctor within two days, and sooner if it gets worse.
  home:
    say: Rest at home for now. See a doctor if it gets worse or lasts more than three days.
