// Package pressure paces upstream fan-out to what reviewers can clear: the admission law and its grants.
package pressure

import (
	"time"

	"github.com/sluice-console/sluice/policy"
)

// Level is how freely upstream may start work.
type Level string

// The levels.
const (
	Open   Level = "open"   // not congested
	Slowed Level = "slowed" // congested, with room
	Paused Level = "paused" // congested with no room, or paused by hand
)

// Load describes the approvals that wait for one team. Its lengths of time count only working hours.
type Load struct {
	Pending    int
	PendingAge time.Duration // median age of those pending
	RecentWait time.Duration // median wait of those that left lately
	Cleared    int           // decisions by people during Span
	Span       time.Duration
	ClosedAt   time.Time // when the working hours ended; zero while they are open
}

// Wait is the figure that is held against the SLO. Counting the age of what is still
// pending makes an unattended queue look congested instead of idle.
func (l Load) Wait() time.Duration {
	if l.Pending == 0 {
		return 0
	}
	return max(l.PendingAge, l.RecentWait)
}

// Status is what the admission law concludes from a load.
type Status struct {
	Team              string  `json:"team,omitempty" doc:"Absent for the reviews that have no team."`
	Level             Level   `json:"level" enum:"open,slowed,paused"`
	MedianWaitSeconds float64 `json:"median_wait_seconds"`
	SLOSeconds        float64 `json:"slo_seconds"`
	Congested         bool    `json:"congested"`
	Pending           int     `json:"pending"`
	Admitted          int     `json:"admitted" doc:"Admissions that are granted and not yet used."`
	Limit             int     `json:"limit" doc:"The most work that may be in flight: pending plus admitted."`
	Room              int     `json:"room"`
	PausedBy          string  `json:"paused_by,omitempty" doc:"Set while an operator has paused upstream."`
	PauseReason       string  `json:"pause_reason,omitempty"`

	OpensAt time.Time `json:"opens_at,omitzero" doc:"Set outside working hours: when they start again."`
}

// Wait is the median wait.
func (s Status) Wait() time.Duration {
	return time.Duration(s.MedianWaitSeconds * float64(time.Second))
}

// SLO is the target for the median wait.
func (s Status) SLO() time.Duration { return time.Duration(s.SLOSeconds * float64(time.Second)) }

// retryAfter is how long a caller who got nothing should wait: a small part of the SLO.
func (s Status) retryAfter() time.Duration {
	return min(max(s.SLO()/30, time.Second), 30*time.Second).Round(time.Second)
}

// state is what the law remembers between readings.
type state struct {
	level       Level
	congested   bool
	pausedBy    string
	pauseReason string
	// heldLimit is the limit that applied when the working hours ended at closedAt.
	heldLimit int
	closedAt  time.Time
}

// holdsLimit reports whether the hours are closed, and the limit for this closing is on record.
func (s state) holdsLimit(load Load) bool {
	return !load.ClosedAt.IsZero() && load.ClosedAt.Equal(s.closedAt)
}

// assess is the admission law. It limits the work in flight at all times, and not only when reviewers are behind.
//
// By Little's law, if the work in flight is a share of what reviewers clear in one SLO, then the wait is
// that same share of the SLO. A limit that applied only after a breach would let in a backlog that takes
// many SLOs to clear. Congestion starts above the SLO and ends only well below it, so the level does not flap.
func assess(p policy.Pressure, before state, load Load, admitted int) Status {
	wait := load.Wait().Seconds()
	slo := p.SLO.Std().Seconds()
	s := Status{
		MedianWaitSeconds: wait,
		SLOSeconds:        slo,
		Congested:         wait > slo || (before.congested && wait >= p.ClearBelow*slo),
		Pending:           load.Pending,
		Admitted:          admitted,
		PausedBy:          before.pausedBy,
		PauseReason:       before.pauseReason,
	}
	fill := p.Fill
	if s.Congested {
		fill = p.CongestedFill
	}
	perSLO := float64(load.Cleared) * slo / max(load.Span.Seconds(), 1e-3)
	limit := perSLO * fill
	if before.holdsLimit(load) {
		limit = float64(before.heldLimit)
	}
	s.Limit = max(p.MinInFlight, int(min(limit, float64(p.MaxInFlight))))
	s.Room = max(0, s.Limit-s.Pending-s.Admitted)

	switch {
	case s.PausedBy != "" || (s.Congested && s.Room == 0):
		s.Level = Paused
		s.Room = 0
	case s.Congested:
		s.Level = Slowed
	default:
		s.Level = Open
	}
	return s
}
