package incident

import (
	"cmp"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Waiting is the pending reviews of an incident's work.
type Waiting struct {
	PendingReviews int
	Approvals      int
	FirstReview    string          // the approval that the queue puts first
	OutcomeReview  string          // likewise for unknown outcomes
	Escalations    []review.Review // the first few of kind budget
	ReviewRuns     []string
}

// mostEscalations is how many budget reviews an incident reads in full.
const mostEscalations = 3

// readWaiting sums up the pending reviews that are on any of the traces or in any of the runs.
func readWaiting(r store.Reader, project string, traces, runs []string) (Waiting, error) {
	pending, err := review.PendingOn(r, project, traces, runs, MostNamed)
	if err != nil {
		return Waiting{}, err
	}
	return sumUpWaiting(r, project, pending)
}

func sumUpWaiting(r store.Reader, project string, pending []review.PendingRef) (Waiting, error) {
	ids := make([]string, len(pending))
	for i, p := range pending {
		ids[i] = p.ID
	}
	hidden, err := store.HiddenAmong(r, project, ids...)
	if err != nil {
		return Waiting{}, err
	}
	w := Waiting{PendingReviews: len(pending)}
	for _, p := range pending {
		if p.RunID != "" {
			w.ReviewRuns = append(w.ReviewRuns, p.RunID)
		}
		if p.Kind.FromAgent() {
			w.Approvals++
		}
		switch {
		case hidden[p.ID]: // It is counted, but the reader is not sent to it.
		case p.Kind.FromAgent():
			w.FirstReview = cmp.Or(w.FirstReview, p.ID)
		case p.Kind == review.Outcome:
			w.OutcomeReview = cmp.Or(w.OutcomeReview, p.ID)
		case p.Kind == review.Budget && len(w.Escalations) < mostEscalations:
			escalation, err := review.Find(r, project, p.ID)
			if err != nil {
				return Waiting{}, err
			}
			w.Escalations = append(w.Escalations, escalation)
		}
	}
	return w, nil
}
