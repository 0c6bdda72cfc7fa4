package queue

import (
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func (q *Queue) wireRecovery() {
	store.Declare[Restored](q.Store.Schema())
	review.RegisterErasure(q.Store.Schema())
	q.workers = append(q.workers, q.Store.MarkServing)
}
