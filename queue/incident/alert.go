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

	FiringTraces int64 `json:"firing_traces,omitempty" doc:"On how many traces it fires, if it has named several."`

	// episode orders the periods in which the alert fired. If the sender gave a start time, episode is
	// that time in microseconds and dated is true. Otherwise it is one more than the episode before.
	episode int64
	dated   bool
	// closed means that a person ended the episode, and that the sender has not said it is resolved.
	closed bool
	// generation is that in which the alert's row was written. See generations.go.
	generation int64
	// endedAt is when the sender resolved the episode. It is zero for as long as HeardAt is that time.
	endedAt time.Time
	// group is the sender's group of an alert that has a trace. For any other, the incident's scope says it.
	group  string
	traces traceCounts // See alert_traces.go.
}

func (a Alert) exists() bool { return a.Status != "" }

// unresolved reports whether the alert still counts against its incident. A silent one does.
func (a Alert) unresolved() bool { return a.Status == Firing || a.Status == Silent }

// hear returns the alert as it stands after one more notice. Before the first notice, a is the zero Alert.
// It is the whole rule for version 1 of Received, so it must not change. Version 2 adds hearAt and hearOnTrace.
func (a Alert) hear(h Heard, now time.Time) Alert {
	news := Alert{
		About:    h.About,
		ID:       h.ID,
		Status:   h.Status,
		Severity: h.Severity,
		Since:    h.StartsAt,
		HeardAt:  now,
		Own:      h.Own,
	}
	if h.Status == Firing {
		news.Occurrences = 1
	}
	switch {
	case !h.StartsAt.IsZero():
		news.episode = h.StartsAt.UnixMicro()
		news.dated = true
	case !a.exists() || (a.Status == Ended && h.Status == Firing):
		news.episode = a.episode + 1
		news.Since = now
	default:
		news.episode = a.episode
		news.dated = a.dated
		news.Since = a.Since
	}
	if !a.exists() {
		return news
	}
	joined := join(a, news)
	joined.closed = joined.closed && h.Status != Ended
	return joined
}

// join combines two states of one alert, and gives the same status and severity in either order.
// The later episode wins. Within one episode, resolved wins and the severity is the worst that was reported.
func join(a, b Alert) Alert {
	joined := b
	switch {
	case a.episode > b.episode:
		joined = a
	case a.episode == b.episode:
		if a.Status == Ended || (b.Status == Silent && a.Status == Firing) {
			joined = a
		}
		joined.Severity = worse(a.Severity, b.Severity)
		joined.HeardAt = later(a.HeardAt, b.HeardAt)
	}
	joined.Occurrences = a.Occurrences + b.Occurrences
	return joined
}

// absorb is join for two records of one alert that were kept apart until their incidents merged.
// Episodes with no start time cannot be compared, so the record that was heard of last wins.
// In a tie, the unresolved one wins.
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
