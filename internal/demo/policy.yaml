# The demo's policy. The tour follows the first three rules.
teams:
  support: {slo: 30m}
  finance: {slo: 1h}
  managers: {}

rules:
  - name: refund-costs
    when: action.name == "refund.issue"
    cost: action.args.body.amount
    budget: refunds

  - name: small-refunds
    when: action.name == "refund.issue" && budget_risk < 10
    auto_approve: true

  - name: large-refunds
    when: action.name == "refund.issue" && budget_risk >= 10
    team: support
    reason: A person decides on each refund of $10 or more.

  - name: renders
    when: action.name == "episode.render"
    team: finance
    escalate: [{after: 20s, team: managers}]
    reason: A render costs a lot, so finance decides. If nobody there answers, managers may.

  - name: invoices
    when: category == "invoices" && action.name == "" # A question has no action.
    team: finance

  - name: rights
    when: action.name == "music.license"
    team: finance
    quorum: 2
    reason: Two people must agree to a licence. To be the second, open the terminal’s other link in a private window.

  - name: releases
    when: action.name == "episode.publish"
    irreversibility: irreversible
    require_approval: true
    reason: Subscribers are notified the moment it is live.

  - name: thumbnails
    when: action.name == "thumbnail.keep"
    auto_approve: true
    up_to: {count: 20, window: 1h}

pressure:
  slo: 10m
  min_in_flight: 14

