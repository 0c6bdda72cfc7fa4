package store

import "sync"

// gathering keeps commands from the writer while Together collects them.
type gathering struct {
	jobs []*job
	// queued is signalled for each job that is added.
	queued chan struct{}
}

// Together runs calls so that their first commands share a batch. It is for tests: see storetest.InOneBatch.
func (s *Store) Together(calls ...func()) {
	w := s.writer
	g := &gathering{queued: make(chan struct{}, 1)}
	w.mu.Lock()
	w.gathering = g
	w.mu.Unlock()

	var running sync.WaitGroup
	for _, call := range calls {
		returned := make(chan struct{})
		running.Go(func() {
			defer close(returned)
			call()
		})
		select {
		case <-g.queued:
		case <-returned:
		}
	}
	w.endGathering()
	running.Wait()
}

// endGathering hands the gathered jobs to their lanes all at once, telemetry among the rest.
func (w *writer) endGathering() {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous := map[*lane]*job{}
	for _, j := range w.gathering.jobs {
		l, isNew := w.laneFor(j)
		if isNew {
			w.running.Go(func() { w.drain(l, w.startBatch(l, false)) })
		}
		if before := previous[l]; before != nil {
			before.keepsBatchOpen = true
		}
		previous[l] = j
		l.forced = append(l.forced, j)
	}
	w.gathering = nil
}
