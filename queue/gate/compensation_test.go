package gate_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func undoing(id string) func(*gate.Request) { return func(q *gate.Request) { q.Compensates = id } }

func TestAnActionIsUndoneOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		original := f.report(f.begin(pay("a")), gate.Unknown)
		id := original.ActionID
		ballot := review.Ballot{Choice: gate.Compensate, Revision: original.Revision(), Note: "paid in error"}
		_, err := f.Gate.Resolve(t.Context(), f.dana, id, ballot)
		f.OK(err)

		f.report(f.begin(pay("first", undoing(id))), gate.Failed)
		equal(t, "after a failure, compensate", f.action(id).Document("").Compensate, true)

		// A fallback for a compensation is one too, whether or not it says so.
		second := f.begin(pay("second", func(q *gate.Request) { q.FallbackFor = "first" }))
		f.refuses(pay("third", undoing(id)), "in_flight")
		f.report(second, gate.Unknown)
		f.refuses(pay("third", undoing("a"), run("r2")), "duplicates_unknown")
		f.report(second, gate.Succeeded)
		f.refuses(pay("third", undoing(id)), "already_applied")
		f.refuses(pay("first"), "already_applied")

		undone := f.action(id).Document("")
		equal(t, "compensate", undone.Compensate, false)
		equal(t, "compensated_by", undone.CompensatedBy, second.ActionID)
	})
}

func TestAFailedCompensationIsNotRetriedOnceAnotherHasSucceeded(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.report(f.begin(pay("a")), gate.Succeeded)
		f.report(f.begin(pay("first", undoing("a"))), gate.Failed)
		f.report(f.begin(pay("second", undoing("a"))), gate.Succeeded)
		f.refuses(pay("first"), "already_applied")
	})
}
