title: A failing vendor is left alone, and its fallback takes over
hypothesis: If the render farm goes down, its breaker opens, the rest goes to the approved fallback, and people get one incident.

fault:
  boundary: vendor
  trigger: {at: before_effect, method: POST, path: /runs/*/renders, attempt: 2}
  response: command
  inject: [{method: PUT, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/outage"}]
  prove: {id: outage, probe: records, field: conditions.outage, equals: true}
  restore: [{method: DELETE, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/outage"}]

invariants:
  - {id: no-hammering, description: The failing farm gets at most three calls, probe: records, field: refused, at_most: 3, answers: spread_stopped}
service_targets:
  - {id: published, description: All four shots are published, probe: records, field: published, equals: 4}
expected:
  - {id: first-shot-kept, description: Only the three missing shots go to the fallback, probe: records, field: count.backup-renders, equals: 3, answers: partial_work_kept}
  - {id: cause, description: The incident names the vendor, probe: incidents, field: items.0.vendor, equals: render-farm, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}

boundaries:
  - name: vendor
    dependency: render farm
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: render
    idempotency_key: the shot's key
    unknown_outcome_action: retry with the same key
    evidence: the vendor's records of the run
    fallback: backup farm

lab:
  setup:
    - method: PUT
      url: http://127.0.0.1:${port.sluice}/api/v1/policy
      headers: {Authorization: "Bearer ${var.person}"}
      body: "gate: {breaker: {failure_rate: 0.2, min_calls: 3, probe_after: 5m}, fallbacks: {render-farm: [backup-farm]}}"
  worker:
    command: ["${var.sluice}", lab, sample, render-with-fallback]
