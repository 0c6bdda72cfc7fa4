title: A slow search does not make the answer late
hypothesis: If search takes four seconds to reply, the workflow gives up on it at its deadline, and publishes in time without it.

fault:
  boundary: search
  response: latency
  delay: 4s

invariants:
  - {id: in-time, description: The answer is out within 3.9 seconds of its draft, probe: records, field: seconds_of_work, at_most: 3.9, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: draft-kept, description: The draft that was made before the search is used, probe: records, field: published, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: SearchSlow, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - name: search
    dependency: search
    request_deadline: 400ms
    retry_owner: none
    max_attempts: 1
    side_effect: none
    unknown_outcome_action: go on without it
    evidence: the vendor's records of the run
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
  proxies:
    - {boundary: search, upstream: "tcp://127.0.0.1:${port.vendor}"}
  worker:
    command: ["${var.sluice}", lab, sample, answer-in-time]
    env: {SLUICE_SECOND: "http://${proxy.search}"}
