package review

import (
	"math"
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// These bound what one look at the trends reads.
const (
	// maxCounted is for the charts, which count in indexes. They go no further back than this many arrivals or
	// departures.
	maxCounted = 100_000
	// MostDetailed is for the figures of each person, run and category, which need every row in memory. It bounds
	// the departures and the pending reviews each.
	MostDetailed = 1000
)

// Period is Steps equal steps of time, the last of which holds now.
type Period struct {
	From  time.Time
	Step  time.Duration
	Steps int
}

// LastPeriod is about length long, and keeps its step boundaries from one reading to the next.
func LastPeriod(now time.Time, length time.Duration, steps int) Period {
	step := length / time.Duration(steps)
	return Period{From: now.Truncate(step).Add(step - length), Step: step, Steps: steps}
}

// bounds gives the start and the end of a step, in microseconds. The last step has no end.
func (p Period) bounds(step int) (from, until int64) {
	start := p.From.Add(time.Duration(step) * p.Step)
	if step == p.Steps-1 {
		return start.UnixMicro(), math.MaxInt64
	}
	return start.UnixMicro(), start.Add(p.Step).UnixMicro()
}

// Trends is how approvals came and went over a period. Automatic approvals are left out.
type Trends struct {
	Period
	Arrivals, Decisions []int // These count what happened in each step.
	Depth               []int // This counts what was pending at the end of each step.
	People              []PersonLoad
	Runs                []RunWait
	Categories          []CategoryHabit
	Partial             bool // There was too much to read, so the earliest part is missing.
	LatestOnly          bool // People, Runs and Categories cover only the latest MostDetailed reviews.
}

// ReadTrends reads a project's trends.
func ReadTrends(r store.Reader, project string, period Period, now time.Time) (Trends, error) {
	departed, err := departuresSince(r, project, period.From)
	if err != nil {
		return Trends{}, err
	}
	waiting, err := stillWaiting(r, project, now)
	if err != nil {
		return Trends{}, err
	}
	t := Trends{
		Period:     period,
		Arrivals:   make([]int, period.Steps),
		Decisions:  make([]int, period.Steps),
		Depth:      make([]int, period.Steps),
		People:     loadByPerson(departed),
		Runs:       waitByRun(slices.Concat(departed, waiting)),
		Categories: habitByCategory(departed),
		LatestOnly: len(departed) == MostDetailed || len(waiting) == MostDetailed,
	}
	if err := t.countSteps(r, project); err != nil {
		return Trends{}, err
	}
	return t, nil
}

// departuresSince reads the latest departures, and returns them in the order of time.
func departuresSince(r store.Reader, project string, from time.Time) ([]Departure, error) {
	const query = `SELECT opened_at, at, state, category, run_id, voters FROM departures
		WHERE project = ? AND at >= ? ORDER BY at DESC, seq DESC LIMIT ?`
	scan := func(row store.Row) (Departure, error) {
		var d Departure
		err := row.Scan(&d.OpenedAt, &d.At, &d.State, &d.Category, &d.RunID, store.JSON(&d.Voters))
		return d, err
	}
	departures, err := store.All(r, scan, query, project, from, MostDetailed)
	slices.Reverse(departures)
	return departures, err
}

// stillWaiting reads the latest pending approvals, each as if it left the queue now.
func stillWaiting(r store.Reader, project string, now time.Time) ([]Departure, error) {
	const query = "SELECT opened_at, run_id" + fromPendingApprovals + "ORDER BY opened_at DESC LIMIT ?"
	scan := func(row store.Row) (Departure, error) {
		d := Departure{At: now, State: Pending}
		err := row.Scan(&d.OpenedAt, &d.RunID)
		return d, err
	}
	return store.All(r, scan, query, project, MostDetailed)
}

// countSteps fills in Arrivals, Decisions and Depth. The depth is known only for now, so it works backwards from there.
func (t *Trends) countSteps(r store.Reader, project string) error {
	depth, err := pendingApprovals(r, project)
	if err != nil {
		return err
	}
	var arrivals, departures int
	for step := t.Steps - 1; step >= 0; step-- {
		t.Depth[step] = depth
		if max(arrivals, departures) >= maxCounted {
			t.Partial = true
			continue
		}
		from, until := t.bounds(step)
		counted, err := readFlow(r, project, from, until)
		if err != nil {
			return err
		}
		t.Arrivals[step] = counted.arrivals
		t.Decisions[step] = counted.decisions
		depth += counted.departures - counted.arrivals
		arrivals += counted.arrivals
		departures += counted.departures
	}
	return nil
}

// flow counts the approvals that came and went in one step. A decision is a departure that a person caused.
type flow struct{ arrivals, departures, decisions int }

func readFlow(r store.Reader, project string, from, until int64) (flow, error) {
	const (
		arrivedAndLeft = "SELECT count(*) FROM departures WHERE project = ? AND opened_at >= ? AND opened_at < ?"
		arrivedAndWait = "SELECT count(*)" + fromPendingApprovals + "AND opened_at >= ? AND opened_at < ?"
		// These are the states of Departure.ByPerson.
		decided = "count(*) FILTER (WHERE state = 'approved' OR state = 'rejected' OR state = 'answered')"
		query   = "SELECT (" + arrivedAndLeft + ") + (" + arrivedAndWait + "), count(*), " + decided +
			" FROM departures WHERE project = ? AND at >= ? AND at < ?"
	)
	scan := func(row store.Row) (f flow, err error) {
		err = row.Scan(&f.arrivals, &f.departures, &f.decisions)
		return f, err
	}
	counted, _, err := store.One(r, scan, query, slices.Repeat([]any{project, from, until}, 3)...)
	return counted, err
}
