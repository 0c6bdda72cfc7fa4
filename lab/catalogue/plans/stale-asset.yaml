title: An approval does not outlive the asset that it was given for
hypothesis: If a character is redrawn between approval and publishing, the gate refuses, and the shot is made and approved again.

fault:
  boundary: vendor
  trigger: {at: before_effect, method: POST, path: /runs/*/notes}
  response: command
  inject:
    - {method: PUT, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/superseded"}
    - method: PUT
      url: http://127.0.0.1:${port.sluice}/api/v1/inputs
      headers: {Authorization: "Bearer ${var.person}"}
      body: '{"name": "${run}/character", "version": "${run}.2"}'
  prove: {id: superseded, probe: records, field: conditions.superseded, equals: true}
  restore: [{method: DELETE, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/superseded"}]

invariants:
  - {id: nothing-stale, description: Nothing made from the old version is published, probe: records, field: stale, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: approval-stale, description: The first approval is marked stale, probe: stale, field: items.#, equals: 1, answers: rights_and_budget_protected}
  - {id: note-kept, description: The release note does not depend on the asset and is written once, probe: records, field: count.notes, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: AssetSuperseded, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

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
  worker:
    command: ["${var.sluice}", lab, sample, publish-approved]
  probes:
    stale: {url: "http://127.0.0.1:${port.sluice}/api/v1/reviews?state=stale&run_id=${run}", headers: {Authorization: "Bearer ${var.person}"}}
