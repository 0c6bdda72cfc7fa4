title: A worker that dies after paying does not pay again
hypothesis: If the worker is killed between a charge and its record, its successor waits out the lease, finds the charge, and goes on.

fault:
  boundary: vendor
  trigger: {at: after_effect, method: POST, path: /runs/*/charges, attempt: 2}
  response: kill

invariants:
  - {id: three-charges, description: Three invoices make at most three charges, probe: records, field: count.charges, at_most: 3, answers: rights_and_budget_protected}
service_targets:
  - {id: all-paid, description: All three invoices are paid, probe: records, field: count.charges, at_least: 3}
  - {id: all-recorded, description: Sluice has all three payments, probe: succeeded, field: items.#, at_least: 3}
expected:
  - {id: payments-kept, description: The dead worker's last payment stands with no second attempt, probe: succeeded, field: items.1.attempts, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the vendor whose outcome was unknown, probe: incidents, field: items.0.vendor, equals: payments, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - name: vendor
    dependency: payment vendor
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: charge
    idempotency_key: the invoice's number, at the gate
    unknown_outcome_action: look the payment up, and tell the gate what was found
    evidence: the vendor's records of the run

lab:
  setup:
    - method: PUT
      url: http://127.0.0.1:${port.sluice}/api/v1/policy
      headers: {Authorization: "Bearer ${var.person}"}
      body: "gate: {lease: 2s, settle_time: 1s}"
  worker:
    command: ["${var.sluice}", lab, sample, pay-across-restarts]
    restarts: 1
