package incident

import (
	"cmp"
	"maps"
	"slices"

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

type pendingReview struct {
	id, position, run string
	kind              review.KindName
}

func scanPending(row store.Row) (id string, p pendingReview, err error) {
	err = row.Scan(&p.id, &p.position, &p.run, &p.kind)
	return p.id, p, err
}

func (re reach) waiting(r store.Reader, project string) (w Waiting, err error) {
	pending := map[string]pendingReview{}
	for _, column := range re.columns {
		if among, args := re.among(column, project); err == nil && len(re.values) > 0 {
			err = r.Each(into(pending, scanPending), "SELECT id, position, run_id, kind FROM reviews WHERE state = 'pending' AND "+among+" LIMIT ?", append(args, MostNamed)...)
		}
	}
	for _, p := range slices.SortedFunc(maps.Values(pending), func(a, b pendingReview) int { return cmp.Compare(a.position, b.position) }) {
		if err == nil {
			err = w.add(r, project, p)
		}
	}
	return w, err
}

func (w *Waiting) add(r store.Reader, project string, p pendingReview) error {
	const mostEscalations = 3
	if w.PendingReviews++; p.run != "" {
		w.ReviewRuns = append(w.ReviewRuns, p.run)
	}
	switch {
	case p.kind == review.Approval:
		w.Approvals, w.FirstReview = w.Approvals+1, cmp.Or(w.FirstReview, p.id)
	case p.kind == review.Outcome:
		w.OutcomeReview = cmp.Or(w.OutcomeReview, p.id)
	case p.kind == review.Budget && len(w.Escalations) < mostEscalations:
		escalation, err := review.Find(r, project, p.id)
		w.Escalations = append(w.Escalations, escalation)
		return err
	}
	return nil
}
