title: A throttled model is waited for, not stormed
hypothesis: If the model answers 429 for two seconds, the workflow waits as it is told, and stays within its call budget.

fault:
  boundary: vendor
  trigger: {method: POST, path: /runs/*/completions, attempt: 2}
  response: throttle
  retry_after: 2s
  lasts: 2s

blast_radius: {call_budget: 10}
invariants:
  - {id: three-completions, description: No step is run twice, probe: records, field: count.completions, at_most: 3}
service_targets:
  - {id: finished, description: All three steps finish, probe: records, field: count.completions, equals: 3}
expected:
  - {id: goes-on, description: The run goes on from the step that was throttled, probe: records, field: effects.1.key, equals: step-2, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: ModelThrottled, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - name: vendor
    dependency: language model
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 20
    side_effect: none
    unknown_outcome_action: ask again
    evidence: the vendor's records of the run

lab:
  worker:
    command: ["${var.sluice}", lab, sample, prompt-model]
