package review

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// Departure is one approval or question leaving the queue, other than by a rule.
// The load and the trends are measured from these.
type Departure struct {
	OpenedAt, At time.Time
	State        State
	Category     string
	RunID        string
	Voters       []string
}

// Wait is how long it was in the queue.
func (d Departure) Wait() time.Duration { return d.At.Sub(d.OpenedAt) }

// ByPerson reports whether somebody decided it.
func (d Departure) ByPerson() bool {
	return d.State == Approved || d.State == Rejected || d.State == Answered
}

// decider is the person whose vote closed the review. It must have been decided by a person.
func (d Departure) decider() string { return d.Voters[len(d.Voters)-1] }

// isDeparture reports whether a change of a review is a Departure.
func isDeparture(before, after Review) bool {
	left := before.State == Pending && after.State != Pending
	return left && after.Kind.FromAgent() && !after.decidedByRule() && !after.UnderAllowance()
}

func recordDeparture(w store.Writer, e store.Event, r Review) error {
	voters := make([]string, len(r.Votes))
	for i, vote := range r.Votes {
		voters[i] = vote.By
	}
	return departureTable.Put(w,
		r.Project, r.ClosedAt, e.Seq, r.OpenedAt, r.State, r.Category, r.RunID, store.JSON(voters), r.Team)
}
