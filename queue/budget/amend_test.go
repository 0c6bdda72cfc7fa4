package budget_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func TestNewCeilingsNeverReachIntoAnEarlierMonth(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(nil)
		f.ceilings("", whole(200), nil)
		equal(t, "the ceiling", f.shots().Ceiling, *whole(100))
		equal(t, "the next one", fmt.Sprint(*f.shots().Upcoming), "{{200.00 0.00} 2027-02}")
		escalation := f.refusedCall("", 101, "budget_exhausted")
		equal(t, "the escalation", f.Review(escalation).State, review.Pending)

		f.toNextMonth() // February has no entry at all.
		equal(t, "the ceiling", f.shots().Ceiling, *whole(200))
		f.toNextMonth()
		f.change(budget.TopUp, 5, "", "")
		f.ceilings(budget.FromNextMonth, whole(900), nil)
		f.ceilings(budget.FromNow, whole(50), nil)
		equal(t, "what is upcoming", f.shots().Upcoming, nil)
		f.toNextMonth()
		f.wantMonth("2027-01", 100, 0, 0)
		f.wantMonth("2027-02", 200, 0, 0)
		f.wantMonth("2027-03", 55, 0, 0)
		f.wantMonth("2027-04", 50, 0, 0)
		equal(t, "the first record", f.shots().Authorizations[0].Amount, *whole(100))
	})
}

func TestACeilingCannotTakeBackWhatIsSpentOrHeld(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(nil)
		f.spend("", 30)
		running := f.hold("", 20)
		_, err := f.tryCeilings(budget.FromNow, whole(49), nil)
		f.Refused(err, "invalid")
		f.ceilings(budget.FromNow, whole(50), nil)
		f.finish(running, gate.Succeeded)

		escalation := f.refusedCall("", 10, "budget_exhausted")
		f.ceilings(budget.FromNow, whole(60), nil)
		equal(t, "the escalation", f.Review(escalation).Ending(), "answered automatically: dana raised the ceiling by 10.00")
		f.spend("", 10)

		f.Decide(f.dana, f.refusedCall("", 10, "budget_exhausted"), budget.Cancel)
		f.ceilings(budget.FromNow, whole(61), nil)
		equal(t, "the next question", f.Review(f.refusedCall("", 10, "budget_exhausted")).State, review.Pending)
	})
}

func TestAChangeOfCeilingsIsCheckedAndRecordedOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		request := budget.CeilingsRequest{Key: "k", Ceiling: whole(150), Reason: "a sequel"}
		_, err := f.Budgets.ChangeCeilings(ctx, f.agent, "render", request)
		f.Refused(err, "forbidden")
		before, err := f.Budgets.Get(ctx, f.dana, "render")
		f.OK(err)
		stale := store.WithSeen(ctx, before.Seen(f.Clock.Now()))
		for _, first := range []bool{true, false} {
			receipt, err := f.Budgets.ChangeCeilings(stale, f.dana, "render", request)
			f.OK(err)
			equal(t, "whether it is new", receipt.Created, first)
		}
		for _, c := range []struct {
			code    string
			request budget.CeilingsRequest
		}{
			{"key_reused", budget.CeilingsRequest{Key: "k", Ceiling: whole(151), Reason: "r"}},
			{"invalid", budget.CeilingsRequest{Key: "the same", Ceiling: whole(150), Reason: "r"}},
			{"invalid", budget.CeilingsRequest{Key: "nothing", Reason: "r"}},
			{"invalid", budget.CeilingsRequest{Key: "negative", RunCeiling: whole(-1), Reason: "r"}},
			{"invalid", budget.CeilingsRequest{Key: "no reason", Ceiling: whole(1)}},
			{"invalid", budget.CeilingsRequest{Key: "no months", Ceiling: whole(1), From: budget.FromNextMonth, Reason: "r"}},
			{"invalid", budget.CeilingsRequest{Key: "when", Ceiling: whole(1), From: "soon", Reason: "r"}},
		} {
			_, err := f.Budgets.ChangeCeilings(ctx, f.dana, "render", c.request)
			f.Refused(err, c.code)
		}
		_, err = f.Budgets.ChangeCeilings(stale, f.omar, "render", budget.CeilingsRequest{
			Key: "from an old page", Ceiling: whole(120), Reason: "r",
		})
		f.Refused(err, "revision_changed")
		_, err = f.Budgets.TopUp(ctx, f.dana, "render", budget.TopUpRequest{Key: "k", Amount: *whole(150), Reason: "r"})
		f.Refused(err, "key_reused")

		// A script that creates the budget at each start goes on working.
		again, created, err := f.Budgets.Create(ctx, f.dana, budget.Request{Name: "render", Ceiling: whole(100)})
		f.OK(err)
		equal(t, "the budget", fmt.Sprint(created, again.Ceiling, again.Balance), "false 150.00 {150.00 0.00 0.00}")
	})
}

func TestACeilingForEachRunBindsTheRunsUnderWay(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(nil)
		f.spend("r1", 20)
		running := f.hold("r1", 5)
		f.ceilings(budget.FromNow, nil, whole(30))
		f.refusedCall("", 1, "invalid")
		f.refusedCall("r1", 6, "budget_held")
		f.finish(running, gate.Succeeded)
		stopped := f.refusedCall("r1", 6, "budget_exhausted")

		f.ceilings(budget.FromNow, nil, whole(10))
		equal(t, "the escalation", f.Review(stopped).State, review.Pending)
		f.ceilings(budget.FromNextMonth, nil, whole(90))
		equal(t, "the escalation", f.Review(stopped).State, review.Pending)
		f.toNextMonth()
		equal(t, "the escalation", f.Review(stopped).State, review.Cancelled)

		f.change(budget.Reduction, 60, "r1", "")
		running = f.hold("r1", 5)
		shares, err := budget.SharesAt(f.Read(), f.Project, "r1", f.Clock.Now())
		f.OK(err)
		equal(t, "the run's share", fmt.Sprint(shares[0].Balance), "{30.00 25.00 5.00}")

		// What a run uses while no ceiling binds it counts when there is one again.
		f.ceilings(budget.FromNow, nil, whole(0))
		f.finish(running, gate.Failed)
		f.spend("r2", 40)
		f.spend("", 1)
		f.ceilings(budget.FromNow, nil, whole(45))
		f.refusedCall("r2", 6, "budget_exhausted")
		f.spend("r2", 5)
	})
}

func TestARaiseCountsTowardTheLimitLikeATopUp(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 50}")
		f.createShots(whole(10))
		equal(t, "a raise within the limit waits", f.ceilings("", whole(130), whole(30)).Pending, false)
		equal(t, "a top-up after it waits", f.change(budget.TopUp, 1, "", "").Pending, true)
		equal(t, "a cut waits", f.ceilings("", whole(20), nil).Pending, false)
		removal := f.ceilings("", nil, whole(0)).ReviewID
		equal(t, "the declined removal", f.Decide(f.omar, removal, review.Reject).State, review.Rejected)

		raise := f.ceilings("", whole(500), nil).ReviewID
		_, err := f.Reviews.Decide(t.Context(), f.dana, raise, review.Ballot{Choice: review.Approve, Revision: 1})
		f.Refused(err, "self_approval")
		f.toNextMonth()
		f.wantMonth("2027-02", 20, 0, 0)
		f.Decide(f.omar, raise, review.Approve)
		f.wantMonth("2027-01", 100, 0, 0)
		f.wantMonth("2027-02", 500, 0, 0)
		equal(t, "the record", f.lastAuthors(), "ceiling_change by dana and omar")
		equal(t, "the ceiling for each run", f.shots().RunCeiling, *whole(30))

		call := gate.Request{Key: "k", Action: review.Action{Name: "pay"}, ReviewID: raise}
		if _, err := f.Gate.Begin(t.Context(), f.agent, call); err == nil {
			t.Error("the gate took the owners' agreement for the approval of an action")
		}
	})
}

func TestAClosedBudgetTakesNoCallsAndStillKeepsItsBooks(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(nil)
		f.spend("", 30)
		running := f.hold("", 20)
		escalation := f.refusedCall("", 90, "budget_exhausted")
		f.ceilings("", whole(200), nil)
		for _, first := range []bool{true, false} {
			receipt, err := f.tryClose()
			f.OK(err)
			equal(t, "the receipt", fmt.Sprint(receipt.Created, receipt.Entry.Amount), fmt.Sprint(first, " 50.00"))
		}
		equal(t, "the escalation", f.Review(escalation).Ending(), "cancelled: its budget was closed")
		f.wantMonth("2027-01", 50, 30, 20)

		f.toNextMonth()
		f.finish(running, gate.Succeeded)
		f.change(budget.Refund, 45, "", "2027-01")
		f.wantMonth("2027-01", 50, 5, 0)
		f.wantMonth("2027-02", 0, 0, 0)
		f.refusedCall("", 1, "budget_closed")
		f.refusedCall("", 0, "budget_closed")
		_, err := f.tryChange(budget.TopUp, 1, "", "")
		f.Refused(err, "budget_closed")
		_, err = f.tryCeilings("", whole(1), nil)
		f.Refused(err, "budget_closed")
		again := budget.Request{Name: "shots", Ceiling: whole(100), Period: budget.Monthly}
		_, _, err = f.Budgets.Create(t.Context(), f.dana, again)
		f.Refused(err, "budget_closed")
		equal(t, "warnings", len(f.Events("budget.low")), 0)
	})
}

func TestClosingTakesTwoOwnersAndEndsAnyNumberOfRequests(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 5}")
		f.createShots(nil)
		f.spend("", 30)
		refund := f.change(budget.Refund, 10, "", "").ReviewID
		var asked []string
		for n := range 53 {
			request := budget.TopUpRequest{Key: fmt.Sprint(n), Amount: *whole(1), Reason: "more"}
			receipt, err := f.Budgets.TopUp(t.Context(), f.agent, "shots", request)
			f.OK(err)
			asked = append(asked, receipt.ReviewID)
		}
		stillPending := func() []string {
			return slices.DeleteFunc(slices.Clone(asked), func(id string) bool { return f.Review(id).State != review.Pending })
		}
		closing, err := f.tryClose()
		f.OK(err)
		again, err := f.tryClose()
		f.OK(err)
		equal(t, "the second proposal", again.ReviewID, closing.ReviewID)

		// The proposer no longer counts, so it takes two others.
		f.OK(f.Accounts.SetRoles(t.Context(), f.Local(), "dana", []policy.Role{policy.Viewer}))
		f.Decide(f.omar, closing.ReviewID, review.Approve)
		f.spend("", 1)
		fin := f.Person("fin", policy.BudgetOwner)
		f.Decide(fin, closing.ReviewID, review.Approve)
		equal(t, "the record", f.lastAuthors(), "closure by omar and fin")

		left := stillPending()
		equal(t, "the requests that are left to the sweep", len(left), 3)
		f.Refused(f.vote(f.omar, left[0], 1), "already_decided")
		f.Advance(time.Second)
		equal(t, "the requests that are left", len(stillPending()), 0)
		f.OK(f.vote(f.omar, refund, 10))
		f.OK(f.vote(fin, refund, 10))
		f.wantMonth("2027-01", 31, 21, 0)
	})
}

func TestALowerCeilingReachesAMonthThatAFastClockHadOnlyRead(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.createShots(nil)
		f.Clock.Advance(31 * duration.Day)
		f.refusedCall("", 101, "budget_exhausted")
		f.Clock.Advance(-31 * duration.Day)
		f.ceilings(budget.FromNextMonth, whole(40), nil)
		f.Clock.Advance(32 * duration.Day)
		f.refusedCall("", 41, "budget_exhausted")
		f.spend("", 40)
	})
}

func TestALowerCeilingReachesAMonthThatAFastClockHadBegun(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.createShots(nil)
		f.Clock.Advance(31 * duration.Day)
		f.spend("", 10)
		f.Clock.Advance(-31 * duration.Day)
		f.Advance(0)
		f.ceilings(budget.FromNow, whole(40), nil)
		f.Advance(32 * duration.Day)
		f.refusedCall("", 31, "budget_exhausted")
		f.spend("", 30)
	})
}
