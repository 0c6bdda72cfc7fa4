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
func MeasureLoad(r store.Reader, project string, probe pressure.Probe) (pressure.Load, error) {
	team, err := readTeamLoad(r, project, probe.Team)
	if err != nil {
		return pressure.Load{}, err
	}
	age, err := team.medianAge(r, probe)
	if err != nil {
		return pressure.Load{}, err
	}
	recent, err := team.latestWaits(r, probe.Hours.Before(probe.Now, probe.Window))
	if err != nil {
		return pressure.Load{}, err
	}
	load := pressure.Load{Pending: team.pending, PendingAge: age, Span: probe.Window}
	if len(recent) == recentDepartures {
		load.Span = probe.Hours.Between(recent[len(recent)-1].At, probe.Now)
	}
	waits := make([]time.Duration, len(recent))
	for i, departure := range recent {
		waits[i] = probe.Hours.Between(departure.OpenedAt, departure.At)
		// Work done after hours adds no time to the span, so counting it would overstate the pace.
		if departure.ByPerson() && probe.Hours.IsOpen(departure.At) {
			load.Cleared++
		}
	}
	load.RecentWait = median(waits)
	return load, nil
}

// teamLoad says where to find the approvals and questions that belong to one team.
type teamLoad struct {
	project, team string
	lanes         []Lane // These hold the pending ones.
	pending       int
}

func readTeamLoad(r store.Reader, project, team string) (teamLoad, error) {
	backlog, err := ReadBacklog(r, project)
	lanes, pending := backlog.loadOn(team)
	return teamLoad{project: project, team: team, lanes: lanes, pending: pending}, err
}

// latestWaits reads the times and the states of the departures after a time, latest first.
func (l teamLoad) latestWaits(r store.Reader, after time.Time) ([]Departure, error) {
	const query = `SELECT opened_at, at, state FROM departures
		WHERE project = ? AND team = ? AND at > ? AND state <> 'cancelled' ORDER BY at DESC LIMIT ?`
	scan := func(row store.Row) (Departure, error) {
		var d Departure
		err := row.Scan(&d.OpenedAt, &d.At, &d.State)
		return d, err
	}
	return store.All(r, scan, query, l.project, l.team, after, recentDepartures)
}

// waiting selects columns of the pending ones that meet a condition, for a query that goes by opened_at.
func (l teamLoad) waiting(columns, condition string, args ...any) *union {
	// Appending an empty text hides the kind from the planner, which keeps it on the index by age.
	query := "SELECT " + columns + " FROM reviews WHERE project = ? AND lane = ? AND state = 'pending' AND " +
		"kind || '' IN ('approval', 'question') AND " + condition
	lanes := l.lanes
	if len(lanes) == 0 { // A union cannot be empty.
		lanes = []Lane{Lane(l.team)}
	}
	var all union
	for _, lane := range lanes {
		all.add(query, slices.Concat([]any{l.project, lane}, args)...)
	}
	return &all
}

// medianAge is the median age of the pending ones, in open time.
func (l teamLoad) medianAge(r store.Reader, probe pressure.Probe) (time.Duration, error) {
	if l.pending == 0 {
		return 0, nil
	}
	waiting := l.waiting("opened_at", "TRUE")
	query := waiting.sql() + " ORDER BY opened_at LIMIT ? OFFSET ?"
	inMiddle := 2 - l.pending%2
	opened, err := store.All(r, store.Column[time.Time], query, waiting.with(inMiddle, (l.pending-1)/2)...)
	if err != nil {
		return 0, err
	}
	var ages []time.Duration
	for _, at := range opened {
		ages = append(ages, probe.Hours.Between(at, probe.Now))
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
