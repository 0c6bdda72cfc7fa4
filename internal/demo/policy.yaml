# The demo's policy. The tour follows the first three rules.
teams:
  support: {slo: 30m}
  finance: {slo: 1h}

rules:
  - name: refund-costs
    when: action.name == "refund.issue"
    cost: double(action.args.body.amount)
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
    reason: A render costs a lot, so finance decides.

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

pressure:
  slo: 10m
  min_in_flight: 14

# This is short, so that you can watch an incident become contained.
incidents:
  quiet_after: 10s
