package report

import "time"

// Elapsed is the time from a run's first fault to its first detection, or to its last
// event of any other kind: a run that relapses has recovered only when it does so for good.
// It reads the whole timeline.
func (r *Report) Elapsed(run string, kind EventKind) (time.Duration, bool) {
	took, happened := r.elapsed(kind, func(id string) bool { return id == run })[run]
	return took, happened
}

// elapsed is Elapsed for each of the wanted runs that has such an event.
func (r *Report) elapsed(kind EventKind, wanted func(run string) bool) map[string]time.Duration {
	starts := map[string]time.Time{}
	for _, event := range r.Timeline {
		if event.Kind != FaultStarted || !wanted(event.Run) {
			continue
		}
		if start, seen := starts[event.Run]; !seen || event.At.Before(start) {
			starts[event.Run] = event.At
		}
	}
	times := map[string]time.Duration{}
	for _, event := range r.Timeline {
		start, started := starts[event.Run]
		if event.Kind != kind || !started || event.At.Before(start) { // what came before the fault says nothing of it
			continue
		}
		took := event.At.Sub(start)
		keepEarliest := kind == FaultDetected // of any other kind, the latest event counts
		if other, seen := times[event.Run]; !seen || (took < other) == keepEarliest {
			times[event.Run] = took
		}
	}
	return times
}
