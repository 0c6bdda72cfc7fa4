package review

import (
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// words is the text in which a search looks. None of it can be erased.
func (r Review) words() string {
	words := []string{r.Title, r.Key, r.Action, r.Category, r.RunID, policy.NameOf(r.SubmittedBy)}
	return strings.ToLower(strings.Join(words, "\n"))
}

func (r Review) searchEntry() search.Entry {
	return search.Entry{
		Kind:        search.Review,
		ID:          r.ID,
		TraceID:     r.TraceID,
		RootTraceID: r.RootTraceID,
		Words:       []string{r.words()},
		MayChange:   !r.Kind.FromAgent(), // Only Sluice's own questions are revised.
	}
}

// updateSearch keeps a review's entry and its run's counts in step with it. For a new review, before is zero.
func updateSearch(w store.Writer, e store.Event, before, after Review) error {
	switch {
	case before.ID == "":
		if err := search.Add(w, e, after.searchEntry()); err != nil {
			return err
		}
		return search.CountInRun(w, after.Project, after.RunID, after.MovedSeq, search.RunCounts{Reviews: 1, Waiting: 1})
	case before.Title != after.Title:
		return search.Update(w, after.Project, after.searchEntry())
	case before.MovedSeq != after.MovedSeq:
		change := search.RunCounts{Waiting: after.pendingCount() - before.pendingCount()}
		return search.CountInRun(w, after.Project, after.RunID, after.MovedSeq, change)
	default:
		return nil
	}
}

func (r Review) pendingCount() int {
	if r.State == Pending {
		return 1
	}
	return 0
}
