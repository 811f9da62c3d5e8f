version: 1
flow: order.yaml

x-teapot: &teapot {item: teapot, price: 48}
x-start: &start
  start: true
  tools: [{name: reserve, args: {item: teapot}, returns: null}]
  expect: {state: unpaid}
x-charge: &charge {name: charge, args: {card: tok_visa, amount: 48}, returns: PAY-1}
x-pack: &pack {name: pack, returns: BOX-1}
x-bill: &bill {name: bill, returns: INV-1}
x-refund: &refund {name: refund, args: {payment: PAY-1}, returns: null}
x-release: &release {name: release, args: {item: teapot}, returns: null}
x-pay: &pay
  event: PAY
  data: {card: tok_visa}
  tools: [*charge, *pack, *bill]
  expect:
    state: paid.shipped
    fields: {card: null}
    emitted: [{name: shipped, data: {parcel: BOX-1}}]

tests:
  - name: is paid, shipped and delivered
    context: *teapot
    steps:
      - *start
      - *pay
      - wait: 2d
      - event: DELIVERED
        expect: {state: delivered, status: done, output: {invoice: INV-1}}

  - name: reminds after 20 minutes, and expires after 30
    context: *teapot
    steps:
      - *start
      - {wait: 19m, expect: {emitted: []}}
      - {wait: 1m, expect: {state: unpaid, emitted: [reminder]}}
      - {wait: 10m, tools: [*release], expect: {state: expired}}

  - name: can be cancelled before it is paid
    context: *teapot
    steps:
      - *start
      - {event: CANCEL, tools: [*release], expect: {state: expired}}

  - name: expires if nothing is in stock
    context: *teapot
    steps:
      - start: true
        tools: [{name: reserve, fails: sold out}]
        expect: {state: expired}

  - name: stays unpaid if the charge brings no payment
    context: *teapot
    steps:
      - *start
      - event: PAY
        data: {card: tok_visa}
        tools: [{name: charge, returns: null}]
        expect: {state: unpaid}

  - name: tries a card three times, and then waits for another
    context: *teapot
    steps:
      - *start
      - event: PAY
        data: {card: tok_declined}
        tools: [&declined {name: charge, fails: declined}]
        expect: {state: charge}
      - wait: 3s
        tools: [*declined, *declined]
        expect: {state: unpaid, fields: {card: null, payment: null}}
      - *pay

  - name: is refunded if it cannot be packed
    context: *teapot
    steps:
      - *start
      - <<: *pay
        tools: [*charge, {name: pack, fails: it is broken}, *bill, *refund]
        expect: {state: refunded, emitted: []}

  - name: is refunded if it cannot be billed
    context: *teapot
    steps:
      - *start
      - <<: *pay
        tools: [*charge, *pack, {name: bill, fails: no tax number}, *refund]
        expect: {state: refunded}

  - name: is refunded if the parcel is lost
    context: *teapot
    steps:
      - *start
      - *pay
      - {event: LOST, tools: [*refund], expect: {state: refunded}}

  - name: is refunded if the parcel takes two weeks
    context: *teapot
    steps:
      - *start
      - *pay
      - {wait: 13d, tools: [], expect: {state: paid.shipped}}
      - {wait: 1d, tools: [*refund], expect: {state: refunded}}
