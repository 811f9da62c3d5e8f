version: 1
flow: flights
now: 2030-05-14T09:00:00 # a Tuesday

x-all-at-once: &all-at-once
  user: Two seats from Rome to Oslo on Friday, in the name of Ada Berg
  understood: {origin: Rome, destination: Oslo, day: Friday, seats: 2, name: Ada Berg}
  tools: []
  expect:
    state: confirm
    fields: {day: 2030-05-17, price: 240}
    reply: [Rome to Oslo, 240 euros]

tests:
  - name: books a flight, a few details at a time
    steps:
      - user: I need to get from Rome to Oslo
        understood: {origin: Rome, destination: Oslo}
        expect: {state: trip, fields: {origin: Rome, destination: Oslo, day: null}}
      - user: tomorrow
        understood: {day: tomorrow}
        expect: {state: travellers, fields: {day: 2030-05-15}}
      - user: One seat, for Ada Berg
        understood: {seats: 1, name: Ada Berg}
        tools: []
        expect: {state: confirm, reply: 120 euros}
      - user: yes
        understood: {confirmed: true}
        tools:
          - name: book_flight
            args: {origin: Rome, destination: Oslo, day: 2030-05-15, seats: 1, name: Ada Berg}
            returns: PP1001
        expect: {state: booked, status: done, fields: {reference: PP1001}}

  - name: a yes with a change books nothing, and the price follows
    steps:
      - *all-at-once
      - user: Yes, but make it 3 seats
        understood: {confirmed: true, seats: 3}
        tools: []
        expect: {state: confirm, fields: {seats: 3, price: 360}, reply: 360 euros}

  - name: after a no, the user can change the trip or drop it
    steps:
      - *all-at-once
      - user: no
        understood: {confirmed: false}
        expect: {state: revise}
      - user: Fly me to Bergen instead
        understood: {destination: Bergen, next_state: confirm}
        expect: {state: confirm, reply: Rome to Bergen}
      - user: no
        understood: {confirmed: false}
      - user: I want no flight after all
        understood: {next_state: cancelled}
        tools: []
        expect: {state: cancelled, status: done}

  - name: twelve seats are too many
    steps:
      - user: 12 seats from Rome to Oslo on Friday, in the name of Ada Berg
        understood: {origin: Rome, destination: Oslo, day: Friday, seats: 12, name: Ada Berg}
        expect: {state: travellers, fields: {seats: null, name: Ada Berg}}

  - name: says so when the airline is down
    steps:
      - *all-at-once
      - user: yes
        understood: {confirmed: true}
        tools:
          - {name: book_flight, fails: the airline is down}
        expect: {state: failed, fields: {reference: null}, reply: could not make the booking}
