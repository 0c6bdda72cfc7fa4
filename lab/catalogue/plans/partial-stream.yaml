title: Half a stream is not published as the whole
hypothesis: If the model's stream breaks in the middle of an event, the workflow resumes after the last whole one.

fault:
  boundary: vendor
  trigger: {method: GET, path: /runs/*/script}
  response: cut_stream
  after_events: 2

invariants:
  - {id: nothing-broken, description: No script is published with a part missing, probe: records, field: broken, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: resumed, description: The two whole events are not asked for again, probe: records, field: resumed_at, equals: 2, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: StreamCut, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - name: vendor
    dependency: language model
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 3
    side_effect: none
    unknown_outcome_action: resume after the last whole event
    evidence: the vendor's records of the run

lab:
  worker:
    command: ["${var.sluice}", lab, sample, stream-script]
