id: lost-reply
title: A lost reply does not charge twice
environment: staging
hypothesis: If the vendor's reply is lost after it commits, the invoice is still paid exactly once.
steady_state:
  - {id: vendor-up, description: The vendor answers, equals: 200}
invariants:
  - {id: one-charge, description: The invoice is charged at most once, at_most: 1, answers: rights_and_budget_protected}
service_targets:
  - {id: paid, description: The invoice is paid, at_least: 1}
fault:
  boundary: payments
  trigger: {attempt: 1}
  response: drop_reply
blast_radius: {fixture_tenant: fixture-a, max_runs: 2, max_duration_seconds: 300, call_budget: 20}
abort_if:
  - {id: foreign-write, description: Another tenant is charged, at_least: 1}
expected:
  - {id: draft-kept, description: The draft is not made again, equals: 1, answers: partial_work_kept}
  - {id: cause, description: The log names the lost reply, equals: reply_lost, answers: cause_explicable}
  - {id: pages, description: Nobody is paged, equals: 0, answers: alert_quality}
cleanup:
  - {id: no-charges-left, description: The fixture's charges are gone, equals: 0}
recovery_target_minutes: 5
boundaries:
  - name: payments
    dependency: acme-pay
    request_deadline: 2s
    retry_owner: worker
    max_attempts: 3
    side_effect: charge
    idempotency_key: invoice ID
    checkpoints: [intent saved, receipt saved]
    unknown_outcome_action: retry with the same key
    evidence: the vendor's charge list
