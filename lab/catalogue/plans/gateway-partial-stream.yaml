title: Behind the gateway, half a stream is not taken for the whole
hypothesis: If the model's stream ends early with no error, the gateway turns that into an error, and a plain client asks again.

fault:
  boundary: vendor
  trigger: {method: POST, path: /v1/chat/completions}
  response: cut_stream
  after_events: 2
  cut: between_events # A plain client sees a broken connection by itself, but not this.

invariants:
  - {id: nothing-broken, description: No script is published with a part missing, probe: records, field: broken, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: asked-again, description: The model is asked once more, probe: calls, field: items.#, equals: 2}
  - {id: cause, description: The cut call is on record as one that never gave its usage, probe: calls, field: items.1.estimated, equals: true, answers: cause_explicable}
  - {id: cut-call-charged, description: The cut call is charged too, probe: calls, field: items.1.spent, at_least: 0.000001, answers: rights_and_budget_protected}
  - {id: no-incident, description: Nobody is paged for a cut that one retry mends, probe: incidents, field: items.#, equals: 0, answers: alert_quality}
not_applicable:
  partial_work_kept: A chat stream cannot be resumed, so the client asks for all of it again.

boundaries:
  - name: vendor
    dependency: language model
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: none
    unknown_outcome_action: ask again from the start
    evidence: the vendor's records of the run

lab:
  worker:
    command: ["${var.sluice}", lab, sample, stream-plainly]
  probes:
    # The latest call comes first.
    calls: {url: "http://127.0.0.1:${port.sluice}/api/v1/actions?vendor=model&run_id=${run}", headers: {Authorization: "Bearer ${var.person}"}}
  evidence:
    detected: {probe: calls, at_least: 2}
