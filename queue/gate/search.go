package gate

import (
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// addToSearch makes a new action findable, and counts it in its run. Nothing in its entry changes later.
func addToSearch(w store.Writer, e store.Event, a Action) error {
	entry := search.Entry{
		Kind:        search.Action,
		ID:          a.ActionID,
		TraceID:     a.TraceID,
		RootTraceID: a.RootTraceID,
		Words:       []string{a.Key, a.Name, a.Vendor, a.Budget, a.RunID},
	}
	if err := search.Add(w, e, entry); err != nil {
		return err
	}
	return search.CountInRun(w, a.Project, a.RunID, a.Seq, search.RunCounts{Actions: 1})
}

func countDoubtInRun(w store.Writer, before, after Action) error {
	if before.InDoubt() == after.InDoubt() {
		return nil
	}
	change := search.RunCounts{InDoubt: -1}
	if after.InDoubt() {
		change.InDoubt = +1
	}
	return search.CountInRun(w, after.Project, after.RunID, after.Seq, change)
}
