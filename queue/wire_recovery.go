package queue

import "github.com/sluice-console/sluice/store"

func (q *Queue) wireRecovery() {
	store.Declare[Restored](q.Store.Schema())
	q.workers = append(q.workers, q.Store.MarkServing)
}
