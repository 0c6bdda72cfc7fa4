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

// ReadTrends reads the trends of the reviews that have no team.
func ReadTrends(r store.Reader, project string, period Period, now time.Time) (Trends, error) {
	return readTeamTrends(r, project, "", period, now)
}

func readTeamTrends(r store.Reader, project, team string, period Period, now time.Time) (Trends, error) {
	load, err := readTeamLoad(r, project, team)
	if err != nil {
		return Trends{}, err
	}
	departed, err := load.departuresSince(r, period.From)
	if err != nil {
		return Trends{}, err
	}
	waiting, err := load.stillWaiting(r, now)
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
	if err := t.countSteps(r, load); err != nil {
		return Trends{}, err
	}
	return t, nil
}

// departuresSince reads the latest departures, and returns them in the order of time.
func (l teamLoad) departuresSince(r store.Reader, from time.Time) ([]Departure, error) {
	const query = `SELECT opened_at, at, state, category, run_id, voters FROM departures
		WHERE project = ? AND team = ? AND at >= ? ORDER BY at DESC, seq DESC LIMIT ?`
	scan := func(row store.Row) (Departure, error) {
		var d Departure
		err := row.Scan(&d.OpenedAt, &d.At, &d.State, &d.Category, &d.RunID, store.JSON(&d.Voters))
		return d, err
	}
	departures, err := store.All(r, scan, query, l.project, l.team, from, MostDetailed)
	slices.Reverse(departures)
	return departures, err
}

// stillWaiting reads the latest pending approvals, each as if it left the queue now.
func (l teamLoad) stillWaiting(r store.Reader, now time.Time) ([]Departure, error) {
	waiting := l.waiting("opened_at, run_id", "TRUE")
	scan := func(row store.Row) (Departure, error) {
		d := Departure{At: now, State: Pending}
		err := row.Scan(&d.OpenedAt, &d.RunID)
		return d, err
	}
	return store.All(r, scan, waiting.sql()+" ORDER BY opened_at DESC LIMIT ?", waiting.with(MostDetailed)...)
}

// countSteps fills in Arrivals, Decisions and Depth. The depth is known only for now, so it works backwards from there.
func (t *Trends) countSteps(r store.Reader, load teamLoad) error {
	depth := load.pending
	var arrivals, departures int
	for step := t.Steps - 1; step >= 0; step-- {
		t.Depth[step] = depth
		if max(arrivals, departures) >= maxCounted {
			t.Partial = true
			continue
		}
		from, until := t.bounds(step)
		counted, err := load.readFlow(r, from, until)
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

func (l teamLoad) readFlow(r store.Reader, from, until int64) (flow, error) {
	const (
		arrived        = "opened_at >= ? AND opened_at < ?"
		departures     = " FROM departures WHERE project = ? AND team = ? AND "
		arrivedAndLeft = "SELECT count(*)" + departures + arrived
		// These are the states of Departure.ByPerson.
		decided = "count(*) FILTER (WHERE state = 'approved' OR state = 'rejected' OR state = 'answered')"
	)
	waiting := l.waiting("1", arrived, from, until)
	arrivedAndWait := "SELECT count(*) FROM (" + waiting.sql() + ") waiting"
	query := "SELECT (" + arrivedAndWait + ") + (" + arrivedAndLeft + "), count(*), " + decided +
		departures + "at >= ? AND at < ?"
	args := waiting.with(slices.Repeat([]any{l.project, l.team, from, until}, 2)...)
	scan := func(row store.Row) (f flow, err error) {
		err = row.Scan(&f.arrivals, &f.departures, &f.decisions)
		return f, err
	}
	counted, _, err := store.One(r, scan, query, args...)
	return counted, err
}
