package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/store"
)

// recentDepartures bounds what one measurement reads. With more, it looks back less far.
const recentDepartures = 1000

// Departure is one approval leaving the queue, other than by a rule.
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

func recordDeparture(w store.Writer, e store.Event, r Review) error {
	voters := make([]string, len(r.Votes))
	for i, vote := range r.Votes {
		voters[i] = vote.By
	}
	return departureTable.Put(w, r.Project, r.ClosedAt, e.Seq, r.OpenedAt, r.State, r.Category, r.RunID, store.JSON(voters))
}

// MeasureLoad implements pressure.Gauge. Only approvals count, and a cancelled one leaves no mark.
func MeasureLoad(r store.Reader, project string, now time.Time, window time.Duration) (load pressure.Load, err error) {
	if load.Pending, err = pendingApprovals(r, project); err != nil {
		return load, err
	}
	if load.PendingAge, err = medianAge(r, project, load.Pending, now); err != nil {
		return load, err
	}
	recent, err := store.All(r, func(row store.Row) (d Departure, err error) {
		err = row.Scan(&d.OpenedAt, &d.At, &d.State)
		return d, err
	}, "SELECT opened_at, at, state FROM departures WHERE project = ? AND at > ? AND state <> 'cancelled' ORDER BY at DESC LIMIT ?", project, now.Add(-window), recentDepartures)
	if load.Span = window; len(recent) == recentDepartures {
		load.Span = now.Sub(recent[len(recent)-1].At)
	}
	waits := make([]time.Duration, len(recent))
	for i, departure := range recent {
		if waits[i] = departure.Wait(); departure.ByPerson() {
			load.Cleared++
		}
	}
	load.RecentWait = median(waits)
	return load, err
}

func medianAge(r store.Reader, project string, pending int, now time.Time) (time.Duration, error) {
	if pending == 0 {
		return 0, nil
	}
	ages, err := store.All(r, func(row store.Row) (time.Duration, error) {
		opened, err := store.Column[time.Time](row)
		return max(0, now.Sub(opened)), err
	}, "SELECT opened_at FROM reviews WHERE project = ? AND state = 'pending' AND kind || '' = 'approval' ORDER BY opened_at LIMIT ? OFFSET ?", // || keeps the planner on the index by age
		project, 2-pending%2, (pending-1)/2)
	return median(ages), err
}

func median(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
