package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// maxTrendRows bounds what one look at the trends reads, of departures and of pending reviews each.
const maxTrendRows = 20_000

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

// add counts a time in its step. A time before the period is left out, and a time after it goes in the last step.
func (p Period) add(counts []int, at time.Time) {
	if at.Before(p.From) {
		return
	}
	step := int(at.Sub(p.From) / p.Step)
	counts[min(step, p.Steps-1)]++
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
	pending, err := pendingApprovals(r, project)
	if err != nil {
		return Trends{}, err
	}
	return trendsOf(period, departed, waiting, pending), nil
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
	departures, err := store.All(r, scan, query, project, from, maxTrendRows)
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
	return store.All(r, scan, query, project, maxTrendRows)
}

func trendsOf(period Period, departed, waiting []Departure, pending int) Trends {
	stays := slices.Concat(departed, waiting)
	t := Trends{
		Period:     period,
		Arrivals:   make([]int, period.Steps),
		Decisions:  make([]int, period.Steps),
		Depth:      make([]int, period.Steps),
		People:     loadByPerson(departed),
		Runs:       waitByRun(stays),
		Categories: habitByCategory(departed),
		Partial:    len(departed) == maxTrendRows || len(waiting) == maxTrendRows,
	}
	for _, stay := range stays {
		period.add(t.Arrivals, stay.OpenedAt)
	}
	departures := make([]int, period.Steps)
	for _, d := range departed {
		period.add(departures, d.At)
		if d.ByPerson() {
			period.add(t.Decisions, d.At)
		}
	}
	// The depth is known only for now, so it is worked out backwards from there.
	depth := pending
	for i := period.Steps - 1; i >= 0; i-- {
		t.Depth[i] = depth
		depth += departures[i] - t.Arrivals[i]
	}
	return t
}
