# The demo's policy. Its times are short, so that you can watch them pass.
pressure:
  slo: 45s
  window: 90s
  min_in_flight: 14

rules:
  - name: rights
    when: action.name == "music.license"
    quorum: 2
    reason: A licence binds the studio, so two people agree to it. To be the second, open the terminal’s other link in a private window.

  - name: releases
    when: action.name == "episode.publish"
    irreversibility: irreversible
    require_approval: true
    reason: Subscribers are notified the moment it is live.

  - name: thumbnails
    when: action.name == "thumbnail.keep"
    auto_approve: true
    up_to: {count: 20, window: 1h}

