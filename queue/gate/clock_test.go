package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const year = 365 * duration.Day

// whileFast runs write under a clock that is a year fast. Then it corrects the clock, and lets Sluice notice.
func (f fixture) whileFast(write func()) {
	f.T.Helper()
	f.Clock.Advance(year)
	write()
	f.Advance(-year)
}

func TestAnApprovalFromAFastClockBlocksANightlyJobForOneDay(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.whileFast(func() {
			f.report(f.begin(f.approve(pay("used"))), gate.Succeeded)
			f.approve(pay("unused"))
			f.approve(pay("in a run", run("r1")))
		})
		f.Advance(review.WithoutRun - time.Second)
		f.refuses(pay("used", key("night 1")), "approval_used")
		f.refuses(pay("unused", run("night 1")), "approval_expired")

		f.Advance(2 * time.Second)
		f.begin(pay("used", key("night 2")))
		f.begin(pay("unused", run("night 2")))
		f.refuses(pay("in a run", run("r1")), "approval_expired")

		approved := f.approve(pay("used", key("asked again")), atRisk("5"))
		refusal := f.refuses(pay("used", key("night 3")), "approval_mismatch")
		equal(t, "the approval that binds", refusal.Extra["review_id"], any(approved.ReviewID))
	})
}

func TestAClockThatWasBrieflySlowFreesNoCallFromItsApproval(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.report(f.begin(f.approve(pay("a"))), gate.Succeeded)
		f.Advance(-year)
		f.refuses(pay("a", key("again")), "approval_used")
		f.Advance(year + time.Hour)
		f.refuses(pay("a", key("again")), "approval_used")
		f.Advance(review.WithoutRun)
		f.begin(pay("a", key("again")))
	})
}

func TestAnObjectionFromAFastClockStandsUntilAPersonApproves(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.whileFast(func() { f.Decide(f.dana, f.ask(pay("a")), review.Reject) })
		request := pay("a", key("b"), run("r1"))
		f.refuses(request, "approval_required")
		f.Advance(2 * review.WithoutRun)
		f.refuses(request, "approval_required")
		f.begin(f.approve(request))
	})
}

func TestAnUnknownOutcomeFromAFastClockBlocksItsDuplicatesAndCanBeSettledOnTime(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var id string
		f.whileFast(func() { id = f.report(f.begin(pay("a")), gate.Unknown).ActionID })
		duplicate := pay("a", key("b"), run("r1"))
		f.refuses(duplicate, "duplicates_unknown")

		f.Advance(89 * time.Second) // The lease is a minute, and the settle time is half a minute.
		equal(t, "the choices", f.choices(id), "applied compensate")
		f.Advance(time.Second)
		equal(t, "the choices", f.choices(id), "applied not_applied compensate")

		f.Advance(2 * review.WithoutRun)
		f.refuses(duplicate, "duplicates_unknown")
		f.choose(id, gate.NotApplied)
		f.begin(duplicate)
	})
}

// crowd begins more actions than one command retimes.
func (f fixture) crowd() {
	f.T.Helper()
	for i := range 51 {
		f.begin(pay(fmt.Sprint("crowd ", i), unpriced))
	}
}

// stepBack sets the clock back and lets Sluice record that, with no sweep of the gate.
func (f fixture) stepBack(step time.Duration) {
	f.T.Helper()
	f.Clock.Advance(-step)
	f.OK(f.Store.SweepClock(f.T.Context(), f.Project))
}

func TestAStepUnderManyActionsIsObeyedBeforeTheyAreRetimed(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Clock.Advance(year)
		f.crowd()
		f.begin(pay("abandoned"))
		beating := f.begin(pay("beating"))
		approved := f.approve(pay("approved"))
		f.report(f.begin(approved), gate.Failed)
		idempotent := pay("idempotent", recovery(gate.Idempotent), keyValidFor(2*time.Minute))
		f.report(f.begin(idempotent), gate.Unknown)
		f.stepBack(year)
		equal(t, "retimed actions", len(f.Events("action.retimed")), 0)

		f.Clock.Advance(30 * time.Second)
		f.refuses(approved, "approval_expired")
		f.refuses(approved, "approval_expired")
		equal(t, "lapses", len(f.Events(review.Lapsed{}.EventType())), 1)
		_, err := f.Gate.Heartbeat(t.Context(), f.agent, beating.ActionID, beating.AttemptID)
		f.OK(err)
		late := f.begin(pay("crowd 0", key("begun after the step"), unpriced))

		f.Clock.Advance(30 * time.Second)
		f.refuses(pay("abandoned", key("again")), "duplicates_unknown")
		f.refuses(idempotent, "outcome_unknown")

		f.Advance(29 * time.Second)
		equal(t, "unknowns", f.unknowns(), 53)
		equal(t, "the state after a heartbeat", f.action(beating.ActionID).State(), gate.Running)
		equal(t, "the state of the later action", f.action(late.ActionID).State(), gate.Running)
		f.Advance(time.Second)
		equal(t, "unknowns", f.unknowns(), 55)
		equal(t, "retimed actions", len(f.Events("action.retimed")), 55)
		equal(t, "finished retimings", len(f.Events("retiming.finished")), 1)
	})
}

func TestAnActionCatchesUpWithSeveralStepsInOrder(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Clock.Advance(year)
		f.crowd()
		f.stepBack(time.Hour)
		f.begin(pay("between the steps"))
		f.stepBack(2 * time.Hour)

		f.Advance(time.Minute - time.Second)
		equal(t, "unknowns", f.unknowns(), 0)
		equal(t, "retimings of an action", len(f.Events("action.retimed")), 2*51+1)
		f.Advance(time.Second)
		equal(t, "unknowns", f.unknowns(), 52)
	})
}
