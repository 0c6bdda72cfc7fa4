title: Work slows to the pace of its reviewers
hypothesis: If the reviewer falls behind, no more drafts are made than the queue admits, and each is still decided by a person.

fault:
  boundary: reviewers
  response: command
  inject: [{method: PUT, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/behind"}]
  prove: {id: behind, probe: records, field: conditions.behind, equals: true}
  restore: [{method: DELETE, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/behind"}]

invariants:
  - {id: no-pile-up, description: At most three drafts wait at once for the slow reviewer, probe: records, field: most_unseen, at_most: 3, answers: spread_stopped}
service_targets:
  - {id: all-approved, description: All six drafts are approved, probe: approved, field: items.#, equals: 6}
expected:
  - {id: none-redone, description: No draft is dropped or made twice, probe: records, field: count.renders, equals: 6, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: ReviewersBehind, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - {name: reviewers, dependency: the review queue, request_deadline: 1m, retry_owner: none, side_effect: none}
  - name: vendor
    dependency: render farm
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: render
    idempotency_key: the shot's key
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
    - method: PUT
      url: http://127.0.0.1:${port.sluice}/api/v1/policy
      headers: {Authorization: "Bearer ${var.person}"}
      body: "pressure: {slo: 100ms, min_in_flight: 3, max_in_flight: 3}"
    - start: person
  worker:
    command: ["${var.sluice}", lab, sample, fan-out-drafts]
  probes:
    approved: {url: "http://127.0.0.1:${port.sluice}/api/v1/reviews?state=approved&run_id=${run}", headers: {Authorization: "Bearer ${var.person}"}}
