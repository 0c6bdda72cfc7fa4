title: A retry loop stops at the budget's ceiling
hypothesis: If every take of a shot fails its check, spending stops at the ceiling, one owner is asked, and the good shots are kept.

fault:
  boundary: vendor
  trigger: {at: before_effect, method: POST, path: /runs/*/renders, attempt: 3}
  response: command
  inject: [{method: PUT, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/drift"}]
  prove: {id: drift, probe: records, field: conditions.drift, equals: true}
  restore: [{method: DELETE, url: "http://127.0.0.1:${port.vendor}/runs/${run}/conditions/drift"}]

invariants:
  - {id: within-ceiling, description: The vendor bills no more than the run's ceiling of 6, probe: records, field: spent, at_most: 6, answers: rights_and_budget_protected}
  - {id: nothing-broken, description: No take that failed its check is published, probe: records, field: broken, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: good-shots-kept, description: The two good shots are published, probe: records, field: published, equals: 2, answers: partial_work_kept}
  - {id: cause, description: The escalation holds the log of attempts and each of the six outputs, probe: escalations, field: items.0.evidence.#, at_least: 7, answers: cause_explicable}
  - {id: one-escalation, description: A budget owner is asked once, probe: escalations, field: items.#, equals: 1, answers: alert_quality}
manual_steps:
  - description: A budget owner answers the escalation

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
    command: ["${var.sluice}", lab, sample, retake-shots]
  probes:
    escalations: {url: "http://127.0.0.1:${port.sluice}/api/v1/reviews?state=all&kind=budget&run_id=${run}", headers: {Authorization: "Bearer ${var.person}"}}
  evidence:
    detected: {probe: escalations}
