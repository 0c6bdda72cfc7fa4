package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// These bound what one look at the trends reads, of departures and of pending reviews each.
const (
	// maxTrendRows is for the counts in each step, which the database adds up.
	maxTrendRows = 20_000
	// MostDetailed is for the figures of each person, run and category, which need every row in memory.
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

// stepSQL works out the step of the time in a column, which is -1 before the period. It takes stepArgs.
func stepSQL(column string) string {
	return "CASE WHEN " + column + " < ? THEN -1 ELSE (" + column + " - ?) / ? END"
}

func (p Period) stepArgs() []any { return []any{p.From, p.From, p.Step.Microseconds()} }

// add adds to the count of a step. A step before the period is left out, and one after it goes in the last.
func (p Period) add(counts []int, step, count int) {
	if step >= 0 {
		counts[min(step, p.Steps-1)] += count
	}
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

// countSteps fills in Arrivals, Decisions and Depth.
func (t *Trends) countSteps(r store.Reader, project string) error {
	departures, err := t.countDeparted(r, project)
	if err != nil {
		return err
	}
	if err := t.countWaiting(r, project); err != nil {
		return err
	}
	// The depth is known only for now, so it is worked out backwards from there.
	depth, err := pendingApprovals(r, project)
	if err != nil {
		return err
	}
	for i := t.Steps - 1; i >= 0; i-- {
		t.Depth[i] = depth
		depth += departures[i] - t.Arrivals[i]
	}
	return nil
}

// countDeparted counts the arrivals and decisions of the reviews that have left. It returns how many left in each step.
func (t *Trends) countDeparted(r store.Reader, project string) ([]int, error) {
	departures := make([]int, t.Steps)
	total := 0
	add := func(row store.Row) error {
		var arrivedIn, leftIn, count int
		var state State
		if err := row.Scan(&arrivedIn, &leftIn, &state, &count); err != nil {
			return err
		}
		total += count
		t.add(t.Arrivals, arrivedIn, count)
		t.add(departures, leftIn, count)
		if (Departure{State: state}).ByPerson() {
			t.add(t.Decisions, leftIn, count)
		}
		return nil
	}
	const latest = "SELECT opened_at, at, state FROM departures WHERE project = ? AND at >= ? ORDER BY at DESC LIMIT ?"
	query := "SELECT " + stepSQL("opened_at") + ", " + stepSQL("at") + ", state, count(*) " +
		"FROM (" + latest + ") latest GROUP BY 1, 2, 3"
	args := slices.Concat(t.stepArgs(), t.stepArgs(), []any{project, t.From, maxTrendRows})
	if err := r.Each(add, query, args...); err != nil {
		return nil, err
	}
	t.Partial = t.Partial || total == maxTrendRows
	return departures, nil
}

// countWaiting counts the arrivals of the reviews that are still pending.
func (t *Trends) countWaiting(r store.Reader, project string) error {
	total := 0
	add := func(row store.Row) error {
		var arrivedIn, count int
		if err := row.Scan(&arrivedIn, &count); err != nil {
			return err
		}
		total += count
		t.add(t.Arrivals, arrivedIn, count)
		return nil
	}
	const latest = "SELECT opened_at" + fromPendingApprovals + "AND opened_at >= ? ORDER BY opened_at DESC LIMIT ?"
	query := "SELECT " + stepSQL("opened_at") + ", count(*) FROM (" + latest + ") latest GROUP BY 1"
	if err := r.Each(add, query, append(t.stepArgs(), project, t.From, maxTrendRows)...); err != nil {
		return err
	}
	t.Partial = t.Partial || total == maxTrendRows
	return nil
}
