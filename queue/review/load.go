package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/store"
)

// recentDepartures bounds what one measurement reads. With more, it looks back less far.
const recentDepartures = 1000

// MeasureLoad implements pressure.Gauge. Only approvals and questions count, and cancelled ones are left out.
func MeasureLoad(r store.Reader, project string, now time.Time, window time.Duration) (pressure.Load, error) {
	pending, err := pendingApprovals(r, project)
	if err != nil {
		return pressure.Load{}, err
	}
	age, err := medianAge(r, project, pending, now)
	if err != nil {
		return pressure.Load{}, err
	}
	recent, err := latestWaits(r, project, now.Add(-window))
	if err != nil {
		return pressure.Load{}, err
	}
	load := pressure.Load{Pending: pending, PendingAge: age, Span: window}
	if len(recent) == recentDepartures {
		load.Span = now.Sub(recent[len(recent)-1].At)
	}
	waits := make([]time.Duration, len(recent))
	for i, departure := range recent {
		waits[i] = departure.Wait()
		if departure.ByPerson() {
			load.Cleared++
		}
	}
	load.RecentWait = median(waits)
	return load, nil
}

// latestWaits reads the times and the states of the departures after a time, latest first.
func latestWaits(r store.Reader, project string, after time.Time) ([]Departure, error) {
	const query = `SELECT opened_at, at, state FROM departures
		WHERE project = ? AND at > ? AND state <> 'cancelled' ORDER BY at DESC LIMIT ?`
	scan := func(row store.Row) (Departure, error) {
		var d Departure
		err := row.Scan(&d.OpenedAt, &d.At, &d.State)
		return d, err
	}
	return store.All(r, scan, query, project, after, recentDepartures)
}

// fromPendingApprovals is for queries that sort by opened_at. Appending an empty text hides the kind from the
// planner, which keeps it on the index by age.
const fromPendingApprovals = " FROM reviews WHERE project = ? AND state = 'pending' AND " +
	"kind || '' IN ('approval', 'question') "

// medianAge is the median age of the pending approvals, given how many there are.
func medianAge(r store.Reader, project string, pending int, now time.Time) (time.Duration, error) {
	if pending == 0 {
		return 0, nil
	}
	const query = "SELECT opened_at" + fromPendingApprovals + "ORDER BY opened_at LIMIT ? OFFSET ?"
	inMiddle := 2 - pending%2
	opened, err := store.All(r, store.Column[time.Time], query, project, inMiddle, (pending-1)/2)
	if err != nil {
		return 0, err
	}
	var ages []time.Duration
	for _, at := range opened {
		ages = append(ages, max(0, now.Sub(at)))
	}
	return median(ages), nil
}

// median sorts values in place. The median of no values is zero.
func median(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
