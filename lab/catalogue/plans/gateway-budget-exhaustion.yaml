title: Behind the gateway, a blind retry loop stops at the ceiling
hypothesis: If every take of a shot fails its check and a plain client keeps asking, spending stops at the ceiling, one owner is asked, and the good shots are kept.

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
  # The gateway shows a vendor's answers to nobody but the caller, so the cause must be clear from what was asked.
  - {id: attempts-logged, description: The escalation holds the spend and the log of attempts, probe: escalations, field: items.0.evidence.#, at_least: 2, answers: cause_explicable}
  - {id: takes-recorded, description: Sluice has each of the six takes, probe: takes, field: items.#, equals: 6, answers: cause_explicable}
  - {id: cause, description: The last one is on record as the fourth take of one shot, probe: takes, field: items.0.action.args.body.key, equals: shot-3/take-4, answers: cause_explicable}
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
    idempotency_key: the call's own arguments, at the gateway
    unknown_outcome_action: the gateway refuses the same call until an operator has looked it up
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
    command: ["${var.sluice}", lab, sample, retake-plainly]
  probes:
    escalations: {url: "http://127.0.0.1:${port.sluice}/api/v1/reviews?state=all&kind=budget&run_id=${run}", headers: {Authorization: "Bearer ${var.person}"}}
    takes: {url: "http://127.0.0.1:${port.sluice}/api/v1/actions?state=succeeded&budget=virtual&run_id=${run}", headers: {Authorization: "Bearer ${var.person}"}}
  evidence:
    detected: {probe: escalations}
