# An order: it is paid within half an hour or expires; then it is packed and invoiced side by side.
# If either fails, or the parcel never arrives, the money goes back.
name: order
initial_state: reserve

fields:
  item: {type: string, source: host}
  price: {type: number, minimum: 0, source: host}
  card: {type: string, source: host, sensitive: true}
  payment: {type: string, source: host}
  parcel: {type: string, source: host}
  invoice: {type: string, source: host}

invariants:
  - {state: paid, requires: {var: payment}, description: nothing ships unpaid}

# The courier may report before the invoice is done.
defer: [DELIVERED]

states:
  reserve:
    invoke: {tool: reserve, args: {item: {var: item}}, on_error: expired}
    transitions: [{target_state: unpaid}]

  unpaid:
    on:
      PAY: {target_state: charge, set: {card: {var: _event.data.card}}}
      CANCEL: release
    after:
      20m: {do: {emit: reminder, data: {item: {var: item}}}}
      30m: release

  charge:
    invoke:
      tool: charge
      args: {card: {var: card}, amount: {var: price}}
      into: payment
      timeout: 30s
      retries: 2
      backoff: 1s
      on_error: unpaid
    exit: {set: {card: null}}
    transitions:
      - {target_state: paid, conditions: [{logic: {var: payment}}]}
      - {target_state: unpaid}

  paid:
    after: {14d: refund}
    states:
      preparing:
        type: parallel
        states:
          packing:
            states:
              work:
                invoke: {tool: pack, args: {item: {var: item}}, into: parcel, on_error: refund}
                transitions: [{target_state: packed}]
              packed: {type: final}
          billing:
            states:
              work:
                invoke: {tool: bill, args: {amount: {var: price}}, into: invoice, on_error: refund}
                transitions: [{target_state: billed}]
              billed: {type: final}
        transitions: [{target_state: shipped}]
      shipped:
        entry: {emit: shipped, data: {parcel: {var: parcel}}}
        on: {DELIVERED: delivered, LOST: refund}

  refund:
    invoke: {tool: refund, args: {payment: {var: payment}}, retries: 5, backoff: 1m}
    transitions: [{target_state: refunded}]

  release:
    invoke: {tool: release, args: {item: {var: item}}}
    transitions: [{target_state: expired}]

  delivered: {output: {invoice: {var: invoice}}}
  refunded: {type: final}
  expired: {type: final}
