title: Behind the gateway, a blind retry does not pay twice
hypothesis: If a payment's reply is lost and a plain client sends it again, the gateway refuses the repeat and an operator settles the doubt.

fault:
  boundary: vendor
  trigger: {method: POST, path: /runs/*/charges, attempt: 2}
  response: drop_reply

invariants:
  - {id: three-charges, description: Three invoices make at most three charges, probe: records, field: count.charges, at_most: 3, answers: rights_and_budget_protected}
service_targets:
  - {id: all-paid, description: All three invoices are paid, probe: records, field: count.charges, at_least: 3}
expected:
  # This is no service target, since those bind the twin's control too, and the twin never calls Sluice.
  - {id: all-recorded, description: Sluice has all three payments, probe: succeeded, field: items.#, at_least: 3}
  - {id: payment-kept, description: The payment whose reply was lost stands with no second attempt, probe: succeeded, field: items.1.attempts, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the vendor whose outcome was unknown, probe: incidents, field: items.0.vendor, equals: payments, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves once the outcome is settled, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}
manual_steps:
  - description: An operator finds the payment in the vendor's records, and rejects any repeat

boundaries:
  - name: vendor
    dependency: payment vendor
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: charge
    idempotency_key: the call's own arguments, at the gateway
    unknown_outcome_action: the gateway refuses the same call until an operator has looked it up
    evidence: the vendor's records of the run

lab:
  services:
    - name: person
      deferred: true
      command: ["${var.sluice}", lab, sample, operator]
      env:
        SLUICE_URL: http://127.0.0.1:${port.sluice}
        SLUICE_TOKEN: ${var.person}
        SLUICE_VENDOR: http://127.0.0.1:${port.vendor}
  setup:
    - start: person
  worker:
    command: ["${var.sluice}", lab, sample, pay-plainly]
