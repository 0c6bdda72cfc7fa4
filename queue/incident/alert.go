package incident

import "time"

// Alert is all that has been heard of one name, service and labels in one incident.
type Alert struct {
	About
	ID          string    `json:"id"`
	Status      Status    `json:"status" enum:"firing,silent,resolved"`
	Severity    Severity  `json:"severity" enum:"info,warning,critical"`
	Since       time.Time `json:"starts_at" doc:"When its latest episode began."`
	HeardAt     time.Time `json:"last_heard_at"`
	Occurrences int64     `json:"occurrences" doc:"How often it was reported as firing."`
	Own         bool      `json:"own,omitempty" doc:"Raised by Sluice itself."`

	// episode orders an alert's episodes. It is the start time if the sender gave one (dated),
	// and otherwise only just after the episode before.
	episode int64
	dated   bool
}

func (a Alert) exists() bool { return a.Status != "" }

// unresolved reports whether the alert still counts against its incident. A silent one does.
func (a Alert) unresolved() bool { return a.Status == Firing || a.Status == Silent }

// hear returns the alert after one more notice. It may be the zero Alert before the first.
func (a Alert) hear(h Heard, now time.Time) Alert {
	news := Alert{About: h.About, ID: h.ID, Status: h.Status, Severity: h.Severity, Since: h.StartsAt, HeardAt: now, Own: h.Own}
	if h.Status == Firing {
		news.Occurrences = 1
	}
	switch {
	case !h.StartsAt.IsZero():
		news.episode, news.dated = h.StartsAt.UnixMicro(), true
	case !a.exists() || (a.Status == Ended && h.Status == Firing):
		news.episode, news.Since = a.episode+1, now
	default:
		news.episode, news.dated, news.Since = a.episode, a.dated, a.Since
	}
	if !a.exists() {
		return news
	}
	return join(a, news)
}

// join gives the same status and severity in either order: the later episode wins, and
// within one episode resolved wins and the severity is the worst that was reported.
func join(a, b Alert) Alert {
	joined := b
	switch {
	case a.episode > b.episode:
		joined = a
	case a.episode == b.episode:
		if a.Status == Ended || (b.Status == Silent && a.Status == Firing) {
			joined = a
		}
		joined.Severity, joined.HeardAt = worse(a.Severity, b.Severity), later(a.HeardAt, b.HeardAt)
	}
	joined.Occurrences = a.Occurrences + b.Occurrences
	return joined
}

// absorb is join for two records of one alert that were kept apart until their incidents merged.
// Episodes with no start time cannot be compared, so the last word stands, and in a tie the alarm.
func absorb(a, b Alert) Alert {
	if !a.exists() {
		return b
	}
	if a.dated && b.dated {
		return join(a, b)
	}
	if a.HeardAt.After(b.HeardAt) || (a.HeardAt.Equal(b.HeardAt) && a.unresolved()) {
		a, b = b, a
	}
	b.episode = max(a.episode, b.episode)
	b.Occurrences += a.Occurrences
	return b
}
