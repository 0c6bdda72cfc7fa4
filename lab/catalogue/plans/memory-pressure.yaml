title: Short of memory, the workflow slows down and loses nothing
hypothesis: If the system refuses the memory for a batch of frames, the workflow takes smaller batches, and the reel is whole.

fault:
  boundary: vendor
  trigger: {at: after_effect, method: POST, path: /runs/*/renders}
  response: memory_pressure
  headroom_mb: 250

invariants:
  - {id: nothing-broken, description: No reel is published with frames missing, probe: records, field: broken, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: render-kept, description: The render that was made before the shortage is used, probe: records, field: count.renders, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: MemoryLow, answers: cause_explicable}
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
  worker:
    command: ["${var.sluice}", lab, sample, encode-reel]
