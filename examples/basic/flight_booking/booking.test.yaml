# The flow's own tests come with it: fsm-llm test flights
version: 1
flow: flights
tools: run.py
now: 2030-05-14

tests:
  - name: books with this example's own tool
    steps:
      - user: Two seats from Rome to Oslo on Friday, in the name of Ada Berg
        understood: {origin: Rome, destination: Oslo, day: Friday, seats: 2, name: Ada Berg}
        tools: []
        expect: {state: confirm}
      - user: yes
        understood: {confirmed: true}
        tools:
          - {name: book_flight, args: {day: 2030-05-17, seats: 2}}
        expect: {state: booked, fields: {reference: PP1001}}
