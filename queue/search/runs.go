package search

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// RunCounts is what a run holds, or a change in that.
type RunCounts struct {
	Reviews, Actions int
	Waiting          int // These reviews are pending.
	InDoubt          int // These actions may have had an effect that nobody has accounted for.
}

// RunSummary is a run as a list shows it.
type RunSummary struct {
	ID string
	RunCounts
	// ActiveAt is when one of its reviews last changed state, or one of its actions began.
	ActiveAt time.Time
}

var runTable = store.NewTable("runs", "project, id, seq, reviews, actions, waiting, in_doubt").Summing(2, "reviews")

// CountInRun adds a change to a run's counts, without reading them. The run becomes as recent as the event seq,
// unless it is more recent already. Work that names no run is not counted.
func CountInRun(w store.Writer, project, runID string, seq int64, change RunCounts) error {
	if runID == "" {
		return nil
	}
	return runTable.Put(w, project, runID, seq, change.Reviews, change.Actions, change.Waiting, change.InDoubt)
}

// runGroups are the parts of the list of runs, in order. Each is the condition of a partial index.
var runGroups = []string{"in_doubt > 0", "in_doubt = 0 AND waiting > 0", "in_doubt = 0 AND waiting = 0"}

const runColumns = `seq, id, reviews, actions, waiting, in_doubt,
	(SELECT at FROM events WHERE stream = runs.project AND events.seq = runs.seq)`

func scanRun(row store.Row) (numbered[RunSummary], error) {
	var seq int64
	var run RunSummary
	err := row.Scan(&seq, &run.ID, &run.Reviews, &run.Actions, &run.Waiting, &run.InDoubt, &run.ActiveAt)
	return numbered[RunSummary]{seq, run}, err
}

// FindRun reads one run by its ID.
func FindRun(r store.Reader, project, id string) (RunSummary, bool, error) {
	run, found, err := store.One(r, scanRun, "SELECT "+runColumns+" FROM runs WHERE project = ? AND id = ?", project, id)
	return run.item, found, err
}

// Runs lists the runs whose IDs have all the query's words: those in doubt, then those that wait, then the rest.
// In each group the most recent is first. Only an empty Next means that it has looked everywhere.
func Runs(r store.Reader, project string, q Query, paging store.Paging) (store.Page[RunSummary], error) {
	var page store.Page[RunSummary]
	first, before, err := paging.CursorPair()
	if err != nil {
		return page, err
	}
	if first < 0 || first >= int64(len(runGroups)) || before < 0 {
		return page, store.ErrCursor
	}
	for group := first; group < int64(len(runGroups)); group++ {
		s := scan{table: "runs", columns: runColumns, match: q.hasWords("lower(id)")}
		s.within.And("project = ? AND "+runGroups[group], project)
		runs, next, err := readScan(r, s, scanRun, before, paging.Size()-len(page.Items))
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, runs...)
		if next > 0 {
			page.Next = store.PairCursor(group, next)
			break
		}
		before = 0
	}
	return page, nil
}
