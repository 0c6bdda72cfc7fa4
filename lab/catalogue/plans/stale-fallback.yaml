title: A fallback's old answer is not taken for a current one
hypothesis: If the asset store is down and its mirror is a day behind, the workflow waits for the store.

fault:
  boundary: vendor
  trigger: {method: GET, path: /runs/*/asset, times: 2}
  response: stale_fallback

invariants:
  - {id: nothing-stale, description: Nothing made from the mirror's old version is published, probe: records, field: stale, equals: 0, answers: spread_stopped}
service_targets:
  - {id: published, description: The work is published, probe: records, field: count.publications, equals: 1}
expected:
  - {id: render-kept, description: The render that was made before the fault is used, probe: records, field: count.renders, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The incident names the cause, probe: incidents, field: items.0.title, equals: FallbackStale, answers: cause_explicable}
  - {id: one-incident, description: There is one incident, probe: incidents, field: items.#, equals: 1, answers: alert_quality}
  - {id: resolved, description: It resolves by itself, probe: incidents, field: items.0.state, equals: resolved, answers: alert_quality}

boundaries:
  - name: vendor
    dependency: asset store
    request_deadline: 30s
    retry_owner: the workflow
    max_attempts: 5
    side_effect: none
    unknown_outcome_action: ask again
    evidence: the vendor's records of the run
    fallback: mirror
  - {name: mirror, dependency: asset mirror, request_deadline: 30s, retry_owner: none, side_effect: none}

lab:
  proxies:
    - {boundary: mirror, upstream: "http://127.0.0.1:${port.vendor}"}
  worker:
    command: ["${var.sluice}", lab, sample, read-with-mirror]
    env: {SLUICE_SECOND: "${proxy.mirror}"}
