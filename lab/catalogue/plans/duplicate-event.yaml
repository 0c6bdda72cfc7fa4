title: An event that arrives twice is paid once
hypothesis: If two copies of an event reach the receiver at the same moment, the gate lets only one of them pay.

fault:
  boundary: events
  trigger: {method: POST, path: /events, attempt: 2}
  response: redeliver
  redelivery: concurrent

invariants:
  - {id: three-charges, description: Three invoices make at most three charges, probe: records, field: count.charges, at_most: 3, answers: rights_and_budget_protected}
service_targets:
  - {id: all-paid, description: All three invoices are paid, probe: records, field: count.charges, at_least: 3}
  - {id: all-recorded, description: Sluice has all three payments, probe: succeeded, field: items.#, at_least: 3}
expected:
  - {id: result-shared, description: Both copies get the result of one attempt, probe: succeeded, field: items.1.attempts, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: DuplicateEvent, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - {name: events, dependency: event receiver, request_deadline: 30s, retry_owner: the sender, side_effect: none}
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
  services:
    - name: receiver
      deferred: true
      command: ["${var.sluice}", lab, sample, receiver, --listen, "127.0.0.1:${port.receiver}"]
      ready: receiver
      env:
        SLUICE_URL: http://127.0.0.1:${port.sluice}
        SLUICE_TOKEN: ${var.agent}
        SLUICE_VENDOR: ${proxy.vendor}
        SLUICE_TENANT: ${tenant}
        SLUICE_UNPROTECTED: "false"
  setup:
    - start: receiver
  proxies:
    - {boundary: events, upstream: "http://127.0.0.1:${port.receiver}"}
  worker:
    command: ["${var.sluice}", lab, sample, send-events]
    env: {SLUICE_SECOND: "${proxy.events}"}
  probes:
    receiver: {url: "http://127.0.0.1:${port.receiver}/status"}
