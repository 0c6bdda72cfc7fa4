package incident

import "time"

// A firing notice of an episode that has been resolved is one of two things. It may come from a replica that lags,
// and be stale. Or the alert never stopped: Alertmanager resolves an alert when Prometheus pauses, a person may
// resolve one too early, and in both cases the sender goes on with the start time that it had. Only the time since
// the resolve tells the two apart.

// moment is when a notice is heard, with what is needed to judge whether it lags.
type moment struct {
	now         time.Time
	closedAt    time.Time // when the alerts that are marked closed were ended
	reopenAfter time.Duration
}

// resolvedAt is when an alert that has ended did so.
func (a Alert) resolvedAt(closedAt time.Time) time.Time {
	switch {
	case a.closed:
		return closedAt
	case a.endedAt.IsZero():
		return a.HeardAt
	default:
		return a.endedAt
	}
}

// firesAgain reports whether a notice comes too long after the alert's end to be from a replica that lags.
// The resolve lies in the future if the clock has stepped back, and that must not keep the alert resolved.
func (a Alert) firesAgain(h Heard, at moment) bool {
	return a.Status == Ended && h.Status == Firing && at.now.Sub(a.resolvedAt(at.closedAt)).Abs() > at.reopenAfter
}

// hearAt is hear, but a late firing notice starts a new episode whatever its start time.
func (a Alert) hearAt(h Heard, at moment) Alert {
	if a.firesAgain(h, at) && !h.StartsAt.IsZero() {
		again := Alert{}.hear(h, at.now)
		again.Occurrences += a.Occurrences
		return again
	}
	if a.Status == Ended && !a.closed {
		a.endedAt = a.resolvedAt(at.closedAt) // HeardAt is about to move on.
	}
	return a.hear(h, at.now)
}

// withOwnEnd makes a closed alert hold the time of its end, for a place that does not know when it was closed.
func (a Alert) withOwnEnd(closedAt time.Time) Alert {
	if a.closed {
		a.closed = false
		a.endedAt = closedAt
	}
	return a
}

// beginsAfter reports whether an alert fires in an episode that it was not in before.
func (a Alert) beginsAfter(before Alert) bool {
	return a.Status == Firing && (!before.unresolved() || a.episode > before.episode)
}
