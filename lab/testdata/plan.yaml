id: test
environment: test
hypothesis: The job is done once, whatever happens.
steady_state: {id: up, probe: state, field: status, equals: up}
invariants: {id: one-charge, probe: state, field: charges.#, at_most: 1}
service_targets: {id: done, probe: state, field: done, equals: true}
expected:
  - {id: symptom, probe: state, field: symptom, equals: SYMPTOM, answers: cause_explicable}
  - {id: charged, probe: state, field: charges.#, at_least: 1, answers: partial_work_kept}
  - {id: quiet, probe: state, field: pages, equals: 0, answers: alert_quality}
fault: {boundary: api, response: FAULT}
blast_radius: {fixture_tenant: fixture, max_runs: 3, max_duration_seconds: 120, call_budget: 2000}
abort_if: {id: alarm, probe: state, field: alarm, equals: true}
recovery_target_minutes: 1
boundaries:
  - {dependency: api, retry_owner: worker, fallback: spare}
  - {dependency: spare, retry_owner: none}
lab:
  fixture_revision: r1
  settle: {interval: 20ms}
  proxies:
    - {boundary: api, upstream: "http://${var.vendor}"}
    - {boundary: spare, upstream: "http://${var.vendor}"}
  worker:
    command: [python3, -S, worker.py, pay]
    restarts: 1
    env:
      API: ${proxy.api}
      FALLBACK: ${proxy.spare}
      DIRECT: http://${var.vendor}
      RUN: ${run}
      SCRATCH: ${scratch}
      CAREFUL: "yes"
      PATIENCE: "60"
  probes:
    state: {url: "http://${var.vendor}/state?run=${run}"}
    outage: {command: [test, -e, "${var.outage}"], status: true}
  evidence:
    environment: {probe: state, field: environment}
    effects: {probe: state, field: charges}
    detected: {probe: state, field: noticed, equals: true}
