title: A restore from backup pays nobody twice
hypothesis: If Sluice is restored from a backup made before three payments, it halts, and once that is lifted the ledger is rebuilt with no new charge.

fault:
  boundary: sluice
  trigger: {at: end}
  response: command
  inject:
    - stop: sluice
    - command: ["${var.sluice}", restore, "${scratch}/${run}.backup", --data, "${scratch}/data"]
    - start: sluice
  prove: {id: payments-forgotten, probe: succeeded, field: items.#, equals: 0}
  restore:
    - start: sluice
  restored: {probe: ready, equals: 200}

invariants:
  - {id: three-charges, description: Three invoices make at most three charges, probe: records, field: count.charges, at_most: 3, answers: rights_and_budget_protected}
service_targets:
  - {id: all-paid, description: All three invoices are paid, probe: records, field: count.charges, at_least: 3}
  - {id: all-recorded, description: Sluice has all three payments, probe: succeeded, field: items.#, at_least: 3}
expected:
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: ProjectHalted, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}
recovery_point_seconds: 60
manual_steps:
  - description: Stop the server, restore the backup and start it again
  - description: An operator lifts the halt

boundaries:
  - {name: sluice, dependency: Sluice's database, request_deadline: 30s, retry_owner: the client, side_effect: none}
  - name: vendor
    dependency: payment vendor
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: charge
    idempotency_key: the invoice's number, at the gate and at the vendor
    unknown_outcome_action: retry with the same key
    evidence: the vendor's records of the run

lab:
  services:
    - name: person
      deferred: true
      command: ["${var.sluice}", lab, sample, person]
      env:
        SLUICE_URL: http://127.0.0.1:${port.sluice}
        SLUICE_TOKEN: ${var.person}
        SLUICE_VENDOR: http://127.0.0.1:${port.vendor}
  setup:
    - start: person
  before_each:
    - url: http://127.0.0.1:${port.vendor}/runs/${run} # starts the vendor's clock, by which the loss is measured
    - command: ["${var.sluice}", backup, "${scratch}/${run}.backup", --data, "${scratch}/data"]
  worker:
    command: ["${var.sluice}", lab, sample, pay-across-restore]
  probes:
    audit:
      command: ["${var.sluice}", lab, sample, audit]
      env:
        SLUICE_URL: http://127.0.0.1:${port.sluice}
        SLUICE_TOKEN: ${var.person}
        SLUICE_VENDOR: http://127.0.0.1:${port.vendor}
        SLUICE_RUN: ${run}
  evidence:
    data_loss_seconds: {probe: records, field: seconds_since_start}
    unrecovered: {probe: audit}
