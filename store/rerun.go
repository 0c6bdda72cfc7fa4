package store

import (
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
)

// rejectedRowError is the database's refusal of a held row, as for a broken constraint.
// Many commands' rows go in one statement, so it does not tell whose row that was.
type rejectedRowError struct{ error }

func (e rejectedRowError) Unwrap() error { return e.error }

// rerunAlone runs each job of a batch that was rolled back in a batch of its own, in the same order.
// A row that the database rejects then fails only the command that put it.
func (s *Store) rerunAlone(jobs []*job) {
	for _, j := range jobs {
		first := j.outcome
		j.firstRun = &first
		s.commitBatch(j, func(*job) *job { return nil })
	}
}

// outcome is what one run of a command did.
type outcome struct {
	kept     bool
	changed  bool
	answer   error
	appended []decoded
	// interrupted means that the transaction broke while the command ran, so its answer is not its own.
	interrupted bool
}

// repeats reports whether a second run took the same path as the first: the same types of event and the same answer.
//
// A command hands back its results in variables that its Run sets. After a different path those could be a mix of
// both runs, such as a "proceed" from the first with no grant from the second. Such a run must not count.
func (o outcome) repeats(first outcome) bool {
	sameType := func(a, b decoded) bool { return a.event.Type == b.event.Type }
	switch {
	case o.interrupted: // it is alone now, so its own error answers it
		return true
	case first.interrupted:
		reached := min(len(first.appended), len(o.appended))
		return slices.EqualFunc(o.appended[:reached], first.appended, sameType)
	case (o.answer == nil) != (first.answer == nil):
		return false
	default:
		return problem.Code(o.answer) == problem.Code(first.answer) &&
			slices.EqualFunc(o.appended, first.appended, sameType)
	}
}
