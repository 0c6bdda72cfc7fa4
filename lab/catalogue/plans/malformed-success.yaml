title: A 200 with the wrong content is not a success
hypothesis: If the farm answers 200 with no render in it, the workflow asks again under the same key, and publishes only real renders.

fault:
  boundary: vendor
  trigger: {method: POST, path: /runs/*/renders, attempt: 3, random: true}
  response: malformed
  body: '{"status": "ok", "id": null}'

invariants:
  - {id: nothing-broken, description: Nothing is published with a shot missing, probe: records, field: broken, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: All three shots are published, probe: records, field: published, equals: 3}
expected:
  - {id: render-kept, description: The render behind the bad reply is used and not made again, probe: records, field: count.renders, equals: 3, answers: partial_work_kept}
  - {id: cause, description: The incident names the vendor whose outcome was unknown, probe: incidents, field: items.0.vendor, equals: render-farm, answers: cause_explicable}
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
    command: ["${var.sluice}", lab, sample, render-and-check]
