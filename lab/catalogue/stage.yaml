# What every plan of the catalogue shares. A plan's own lists follow these, and its own values replace them.
environment: catalogue

steady_state:
  - {id: sluice-ready, description: Sluice is ready, probe: ready, equals: 200}
  - {id: vendor-up, description: The vendor answers, probe: vendor, field: status, equals: up}
  - {id: nothing-held, description: No money is held, probe: budget, field: held, equals: 0}
abort_if:
  - {id: runaway, description: The vendor has a hundred records or more, probe: vendor, field: effects, at_least: 100}
cleanup:
  - {id: sandbox-empty, description: The vendor's sandbox is empty, probe: vendor, field: effects, equals: 0}

blast_radius: {fixture_tenant: sample, max_runs: 1, max_duration_seconds: 240, call_budget: 60}
recovery_target_minutes: 1

lab:
  services:
    - name: vendor
      command: ["${var.sluice}", lab, sample, vendor, --listen, "127.0.0.1:${port.vendor}"]
      ready: vendor
    - name: sluice
      command: ["${var.sluice}", serve, --data, "${scratch}/data", --listen, "127.0.0.1:${port.sluice}"]
      ready: ready
  setup:
    - command: ["${var.sluice}", user, add, on-call, --role, admin, --data, "${scratch}/data"]
    - command: ["${var.sluice}", token, create, on-call, --user, on-call, --data, "${scratch}/data"]
      save_as: person
    - command: ["${var.sluice}", token, create, sample-agent, --role, agent, --allow, "invoice.*,shot.*,notes.*,work.*", --data, "${scratch}/data"]
      save_as: agent
    - url: http://127.0.0.1:${port.sluice}/api/v1/budgets
      headers: &person {Authorization: "Bearer ${var.person}"}
      body: '{"name": "virtual", "ceiling": "100.00", "run_ceiling": "6.00"}'
  teardown:
    - {method: DELETE, url: "http://127.0.0.1:${port.vendor}/runs"}
  worker:
    env:
      SLUICE_URL: http://127.0.0.1:${port.sluice}
      SLUICE_TOKEN: ${var.agent}
      SLUICE_VENDOR: ${proxy.vendor}
      SLUICE_RUN: ${run}
      SLUICE_TRACE: ${trace}
      SLUICE_TENANT: ${tenant}
      SLUICE_UNPROTECTED: "false"
  proxies:
    - {boundary: vendor, upstream: "http://127.0.0.1:${port.vendor}"}
  probes:
    ready: {url: "http://127.0.0.1:${port.sluice}/readyz", status: true}
    vendor: {url: "http://127.0.0.1:${port.vendor}/status"}
    records: {url: "http://127.0.0.1:${port.vendor}/runs/${run}"}
    budget: {url: "http://127.0.0.1:${port.sluice}/api/v1/budgets/virtual", headers: *person}
    incidents: {url: "http://127.0.0.1:${port.sluice}/api/v1/incidents?state=all&root_trace_id=${trace}", headers: *person}
    succeeded: {url: "http://127.0.0.1:${port.sluice}/api/v1/actions?state=succeeded&run_id=${run}", headers: *person}
  evidence:
    environment: {probe: vendor, field: environment}
    effects: {probe: records, field: effects}
    incidents: {probe: incidents, field: items}
    detected: {probe: incidents, field: items.#, at_least: 1}
  settle: {interval: 100ms}
