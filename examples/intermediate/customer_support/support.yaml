name: support
version: "5"
description: Tracks orders and refunds them. The shop's records decide what can be refunded.
persona: You are a friendly support agent at Teapot & Co, an online tea shop.
initial_state: welcome

fields:
  need:
    enum: [tracking, refund, other]
    description: "tracking: where an order is; refund: money back; other: any other request"
  order_id:
    type: string
    title: order number
    pattern: "^[0-9]{4}$"
    description: The four-digit order number
  agreed: {type: boolean, confirms: [order_id], description: Whether the user agrees to the refund}
  order: {type: object, source: host}
  refund_id: {type: string, source: host}

invariants:
  - state: refund
    requires: {and: [{var: agreed}, {var: order.refundable}]}

states:
  welcome:
    required_context_keys: [need]
    say: Welcome to Teapot & Co! I can track an order or refund one. What do you need?
    transitions:
      - target_state: handover
        conditions:
          - logic: {"==": [{var: need}, other]}
      - target_state: which_order
        conditions:
          - logic: {in: [{var: need}, [tracking, refund]]}

  which_order:
    required_context_keys: [order_id]
    say: What is the four-digit order number?
    transitions:
      - target_state: look_up
        conditions:
          - requires_context_keys: [order_id]

  look_up:
    invoke: {tool: find_order, args: {order_id: {var: order_id}}, into: order, on_error: handover}
    transitions:
      - target_state: not_found
        priority: 0
        conditions:
          - logic: {"!": {var: order}}
        set: {order_id: null}
      - target_state: tracked
        priority: 1
        conditions:
          - logic: {"==": [{var: need}, tracking]}
      - target_state: offer
        priority: 2
        conditions:
          - logic: {var: order.refundable}
      - target_state: too_late

  not_found:
    required_context_keys: [order_id]
    say: I can't find that order. Could you check the number?
    transitions:
      - target_state: look_up
        conditions:
          - requires_context_keys: [order_id]

  offer:
    required_context_keys: [agreed]
    say: "I can refund {order.total} euros for the {order.item} in order {order_id}. Shall I?"
    transitions:
      - target_state: refund
        conditions:
          - logic: {"==": [{var: agreed}, true]}
      - target_state: kept
        conditions:
          - logic: {"==": [{var: agreed}, false]}

  refund:
    invoke: {tool: refund_order, args: {order_id: {var: order_id}}, into: refund_id, on_error: handover}
    transitions:
      - target_state: refunded

  tracked:
    response_instructions: Tell the user what was ordered and its status.
  refunded:
    response_instructions: Say that the refund is on its way, and give the refund id.
  too_late:
    say: Sorry, order {order_id} is past our 30-day refund window.
  kept:
    say: All right, I have left the order as it is.
  handover:
    say: I can't help with that myself. Please write to our team, and a person will answer.
