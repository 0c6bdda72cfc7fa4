package budget

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	// mostRunsNamed bounds each list of runs here.
	mostRunsNamed = 20
	// dearestLines is among how many lines of costs the dearest runs are looked for.
	dearestLines = 200
)

// Runs are the runs that an owner is likely to ask about.
type Runs struct {
	// Dearest has the runs that spent most in the present month, or ever if the budget has no months.
	Dearest []Cost
	// Stopped has the IDs of runs that have hit their own ceiling.
	Stopped []string
}

// IDs lists each of the runs once.
func (r Runs) IDs() []string {
	ids := slices.Clone(r.Stopped)
	for _, run := range r.Dearest {
		if !slices.Contains(ids, run.RunID) {
			ids = append(ids, run.RunID)
		}
	}
	return ids
}

// Runs reads a budget's dearest runs, and those that their ceiling has stopped.
func (s *Service) Runs(ctx context.Context, actor policy.Actor, name string) (Runs, error) {
	return querySnapshot(ctx, s, actor, name, func(r store.Reader, b Budget) (Runs, error) {
		return b.runs(r, s.guard.Store().Now())
	})
}

func (b Budget) runs(r store.Reader, now time.Time) (Runs, error) {
	// A run has a line for each vendor. The dearest lines name the runs, and all of a run's lines give its total.
	const dearestRuns = `SELECT run_id, total FROM (
			SELECT run_id, (
				SELECT CAST(sum(spent) AS BIGINT) FROM cost_lines line
				WHERE project = ? AND budget = ? AND line.run_id = run.run_id AND line.run_id <> '' AND month || '' = ?
			) AS total
			FROM (
				SELECT DISTINCT run_id FROM (
					SELECT run_id FROM cost_lines
					WHERE project = ? AND budget = ? AND month = ? AND run_id <> '' AND spent > 0
					ORDER BY spent DESC LIMIT ?) dearest) run) totals
		WHERE total > 0 ORDER BY total DESC, run_id LIMIT ?`
	month := b.MonthOf(now)
	dearest, err := store.All(r, scanRunCost, dearestRuns,
		b.Project, b.Name, month, b.Project, b.Name, month, dearestLines, mostRunsNamed)
	if err != nil {
		return Runs{}, err
	}
	const stoppedRuns = `SELECT run_id FROM budget_questions
		WHERE project = ? AND budget = ? AND pending = 1 AND kind = '' AND run_id <> '' LIMIT ?`
	stopped, err := store.All(r, store.Column[string], stoppedRuns, b.Project, b.Name, mostRunsNamed)
	slices.Sort(stopped)
	return Runs{Dearest: dearest, Stopped: stopped}, err
}

func scanRunCost(row store.Row) (c Cost, err error) {
	err = row.Scan(&c.RunID, &c.Spent)
	return c, err
}

// usedByRun adds up what a run has spent and holds, in all months.
func (b Budget) usedByRun(r store.Reader, runID string) (Balance, error) {
	const query = `SELECT 0, CAST(coalesce(sum(spent), 0) AS BIGINT), CAST(coalesce(sum(held), 0) AS BIGINT)
		FROM cost_lines WHERE project = ? AND budget = ? AND run_id = ? AND run_id <> ''`
	used, _, err := store.One(costTable.Only(r, "run_id", runID), scanBalance, query, b.Project, b.Name, runID)
	// A refund may have named the run for more than it had spent, which must not give it extra room.
	used.Spent = max(0, used.Spent)
	return used, err
}

// runWarning says that a run may be mistyped, if no call of it has held money from the budget or been stopped by it.
func (b Budget) runWarning(r store.Reader, runID string, now time.Time) (string, error) {
	if runID == "" {
		return "", nil
	}
	const query = `SELECT 1 FROM cost_lines
			WHERE project = ? AND budget = ? AND run_id = ? AND run_id <> '' AND by_hand = 0
		UNION ALL SELECT 1 FROM budget_questions
			WHERE project = ? AND budget = ? AND month = '' AND run_id = ? AND stands = 1
		LIMIT 1`
	known, err := store.Value[bool](r, query, b.Project, b.Name, runID, b.Project, b.Name, runID)
	if err != nil || known {
		return "", err
	}
	runs, err := b.runs(r, now)
	if err != nil {
		return "", err
	}
	const format = "no call of run %s has used budget %s so far%s"
	return fmt.Sprintf(format, runID, b.Name, words.Suggestion(runID, runs.IDs())), nil
}
