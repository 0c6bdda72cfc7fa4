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

func (p Period) add(counts []int, at time.Time) {
	if i := int(at.Sub(p.From) / p.Step); !at.Before(p.From) {
		counts[min(i, p.Steps-1)]++
	}
}

// Trends is how approvals came and went over a period. Automatic approvals are left out.
type Trends struct {
	Period
	Arrivals, Decisions []int // in each step
	Depth               []int // pending at the end of each step
	People              []PersonLoad
	Runs                []RunWait
	Categories          []CategoryHabit
	Partial             bool // there was too much to read, so the earliest is missing
}

// ReadTrends reads a project's trends.
func ReadTrends(r store.Reader, project string, period Period, now time.Time) (Trends, error) {
	left, err := store.All(r, func(row store.Row) (d Departure, err error) {
		err = row.Scan(&d.OpenedAt, &d.At, &d.State, &d.Category, &d.RunID, store.JSON(&d.Voters))
		return d, err
	}, "SELECT opened_at, at, state, category, run_id, voters FROM departures WHERE project = ? AND at >= ? ORDER BY at DESC, seq DESC LIMIT ?", project, period.From, maxTrendRows)
	if err != nil {
		return Trends{}, err
	}
	slices.Reverse(left)
	waiting, err := store.All(r, func(row store.Row) (d Departure, err error) {
		d.At, d.State = now, Pending
		err = row.Scan(&d.OpenedAt, &d.RunID)
		return d, err
	}, "SELECT opened_at, run_id FROM reviews WHERE project = ? AND state = 'pending' AND kind || '' = 'approval' ORDER BY opened_at DESC LIMIT ?", project, maxTrendRows)
	if err != nil {
		return Trends{}, err
	}
	pending, err := pendingApprovals(r, project)
	return trendsOf(period, left, waiting, pending), err
}

func trendsOf(period Period, left, waiting []Departure, pending int) Trends {
	t := Trends{
		Period: period, Arrivals: make([]int, period.Steps), Decisions: make([]int, period.Steps), Depth: make([]int, period.Steps),
		Partial: len(left) == maxTrendRows || len(waiting) == maxTrendRows,
	}
	all, departures := slices.Concat(left, waiting), make([]int, period.Steps)
	for _, d := range all {
		period.add(t.Arrivals, d.OpenedAt)
	}
	for _, d := range left {
		if period.add(departures, d.At); d.ByPerson() {
			period.add(t.Decisions, d.At)
		}
	}
	for i := period.Steps - 1; i >= 0; i-- { // backwards from what is pending now
		t.Depth[i] = pending
		pending += departures[i] - t.Arrivals[i]
	}
	t.People, t.Runs, t.Categories = loadByPerson(left), waitByRun(all), habitByCategory(left)
	return t
}
