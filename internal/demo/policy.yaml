# The demo's policy. Its times are short, so that you can watch them pass.
pressure:
  slo: 45s
  window: 90s
  min_in_flight: 14

# The shots and the coding agent have no team. Nothing waits for support's hours: they only stop its wait from growing.
teams:
  support:
    slo: 30m
    hours: {zone: UTC, open: ["mon-fri 08:00-18:00"]}
  finance: {slo: 1h}
  managers: {}

rules:
  - name: renders
    when: action.name == "episode.render"
    team: finance
    escalate: [{after: 20s, team: managers}]
    reason: A render is dear, so finance decides. If nobody there answers, managers may.

  - name: invoices
    when: category == "invoices" && action.name == "" # A question has no action.
    team: finance

  - name: rights
    when: action.name == "music.license"
    team: finance
    quorum: 2
    reason: A licence binds the studio, so two people agree to it. To be the second, open the terminal’s other link in a private window.

  - name: releases
    when: action.name == "episode.publish"
    team: support
    irreversibility: irreversible
    require_approval: true
    reason: Subscribers are notified the moment it is live.

  - name: refund-costs
    when: action.name == "refund.issue"
    cost: double(action.args.body.amount)
    budget: refunds

  - name: refunds
    when: action.name == "refund.issue"
    team: support
    reason: A refund pays money out, so support decides. The gateway holds the call until then.

  - name: thumbnails
    when: action.name == "thumbnail.keep"
    auto_approve: true
    up_to: {count: 20, window: 1h}

