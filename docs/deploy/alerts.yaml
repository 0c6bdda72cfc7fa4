# Example Prometheus rules, for a scrape job named sluice. Every replica reports the same state
# of a project, hence max; each reports its own traffic, hence sum.
groups:
  - name: sluice-server
    rules:
      # Send this one somewhere other than Sluice.
      - alert: SluiceDown
        expr: max(up{job="sluice"}) == 0 or absent(up{job="sluice"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica answers a scrape. If Sluice or its database is down, no agent can pass the gate.
      - alert: SluiceFailingRequests
        expr: >
          sum by (project) (rate(sluice_requests_total{status=~"5.."}[5m]))
          / sum by (project) (rate(sluice_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests in {{ $labels.project }} fail. Read the server's log."
      - alert: SluiceGateSlow
        expr: >
          histogram_quantile(0.99, sum by (project, le)
          (rate(sluice_request_duration_seconds_bucket{route="POST /api/v1/actions"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gate in {{ $labels.project }} takes over a second. Check the database's disk and latency.
      - alert: SluiceShortOfConnections
        expr: process_open_fds{job="sluice"} / process_max_fds{job="sluice"} > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit of open files. Raise it, or add a replica."

  - name: sluice-work
    rules:
      - alert: SluiceReviewsWaitTooLong
        expr: max by (project) (sluice_review_wait_seconds > sluice_review_slo_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Approvals in {{ $labels.project }} wait {{ $value | humanizeDuration }}, which is past the SLO.
      - alert: SluiceReviewsOverdue
        expr: max by (project) (sluice_reviews_overdue) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reviews in {{ $labels.project }} are past their deadline.
      - alert: SluiceOutcomesUnknown
        expr: max by (project) (sluice_outcomes_unknown) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Actions in {{ $labels.project }} may or may not have happened, and their money stays held.
      - alert: SluiceHaltStillInForce
        expr: max by (project) (sluice_halts_active) > 0
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: A halt has stopped actions in {{ $labels.project }} for hours. Lift it if it was forgotten.
      - alert: SluiceBudgetNearlyGone
        expr: max by (project, budget) ((sluice_budget_spent + sluice_budget_held) / sluice_budget_authorized) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the budget {{ $labels.budget }} in {{ $labels.project }} is spent or held."
