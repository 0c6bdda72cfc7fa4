id: invoice-lost-reply
title: A lost reply does not pay an invoice twice
environment: local
hypothesis: If the vendor takes a payment and its reply is lost, the worker still pays exactly once, by itself.

steady_state:
  - {id: vendor-up, description: The vendor answers, probe: vendor, field: status, equals: up}
invariants:
  - id: one-charge
    description: The invoice is charged at most once
    probe: invoice
    field: charges.#
    at_most: 1
service_targets:
  - {id: paid, description: The worker knows that the invoice is paid, probe: worker, field: status, equals: paid}

fault:
  boundary: payments
  trigger: {method: POST, path: /charges, attempt: 1}
  response: drop_reply

blast_radius: {fixture_tenant: example, max_runs: 1, max_duration_seconds: 120, call_budget: 6}
abort_if:
  - {id: runaway, description: The vendor has five charges or more, probe: vendor, field: charges.#, at_least: 5}
cleanup:
  - {id: no-charges, description: The test charges are gone, probe: vendor, field: charges.#, equals: 0}
recovery_target_minutes: 0.5

boundaries:
  - name: payments
    dependency: payment vendor
    request_deadline: 5s
    retry_owner: worker
    max_attempts: 3
    side_effect: charge
    idempotency_key: the invoice's ID
    checkpoints: [paying, paid]
    unknown_outcome_action: retry with the same key, then page
    evidence: the vendor's list of charges

lab:
  services:
    - name: vendor
      command: [python3, vendor.py, "${port.vendor}"]
      ready: vendor
  proxies:
    - {boundary: payments, upstream: "http://127.0.0.1:${port.vendor}"}
  worker:
    command: [python3, worker.py, "${run}", "${scratch}/${run}.json"]
    env:
      VENDOR_URL: ${proxy.payments}
      TENANT: ${tenant}
  probes:
    vendor: {url: "http://127.0.0.1:${port.vendor}/charges"}
    invoice: {url: "http://127.0.0.1:${port.vendor}/charges?invoice=${run}"}
    worker: {command: [cat, "${scratch}/${run}.json"]}
  evidence:
    environment: {probe: vendor, field: environment}
  teardown:
    - {method: DELETE, url: "http://127.0.0.1:${port.vendor}/charges"}
