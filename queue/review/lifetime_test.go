package review_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func TestAnApprovalAtTheDeadlineHasOneOutcomeForBothSides(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for late, want := range map[time.Duration]review.State{
			-time.Microsecond: review.Approved,
			0:                 review.Expired,
			time.Second:       review.Expired,
		} {
			id := f.Submit(f.agent, review.Request{Key: late.String(), Due: within(time.Minute)}).ID
			told := f.await(id)
			f.Clock.Advance(time.Minute + late) // No sweep runs, so the decision itself must see the deadline.
			if err := f.cast(f.dana, id, approval(1)); want == review.Expired {
				f.Refused(err, "expired")
			} else {
				f.OK(err)
			}
			if got := <-told; got != want {
				t.Errorf("%s late: the agent was told %s, want %s", late, got, want)
			}
			f.Advance(time.Hour)
			f.wantState(id, want)
		}
	})
}

func TestSilenceNeverApproves(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := review.Request{Key: "a", Due: review.Due{Deadline: f.Clock.Now().Add(time.Hour)}}
		expires := f.Submit(f.agent, request).ID
		escalates := f.Submit(f.agent, review.Request{Key: "b", Due: within(time.Hour), OnDeadline: review.Escalate}).ID
		f.Advance(time.Hour)
		f.Advance(time.Hour)
		if f.Submit(f.agent, request).State != review.Expired || f.Review(expires).Waited(f.Clock.Now()) != time.Hour {
			t.Error("a repeat after the deadline should find the expired review")
		}
		got := f.Review(escalates)
		if got.State != review.Pending || !got.Overdue || len(f.Events("review.overdue")) != 1 {
			t.Errorf("got %+v", got.Review)
		}
		f.Decide(f.dana, escalates, review.Approve)
	})
}

func TestACancelledRunLeavesTheQueueAndTheLoad(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var ids []string
		for i := range 8 {
			request := review.Request{Key: fmt.Sprint(i), Origin: trace.Origin{RunID: "ep4"}}
			ids = append(ids, f.Submit(f.agent, request).ID)
		}
		f.Decide(f.dana, ids[0], review.Approve)
		f.Advance(20 * time.Minute)
		kept := f.Submit(f.agent, review.Request{Key: "other", Origin: trace.Origin{RunID: "ep5"}})

		count, err := f.Reviews.CancelRun(t.Context(), f.agent, "ep4", "")
		f.OK(err)
		status, err := f.Pressure.Status(t.Context(), f.agent)
		f.OK(err)
		if count != 8 || status.Pending != 1 || status.MedianWaitSeconds != 0 || status.Level != "open" {
			t.Errorf("cancelled %d, leaving %+v", count, status)
		}
		f.wantState(ids[0], review.Cancelled)
		f.wantState(kept.ID, review.Pending)
	})
}

func TestACancelledRunIsNotFundedByAHalfGivenTopUp(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ines, omar := f.Person("ines", policy.BudgetOwner), f.Person("omar", policy.BudgetOwner)
		f.Policy("budgets: {top_up_limit: 1}")
		ten := dollars(10)
		_, _, err := f.Budgets.Create(t.Context(), ines, budget.Request{Name: "shots", Ceiling: ten, RunCeiling: ten})
		f.OK(err)
		topUp := budget.TopUpRequest{Key: "more", Amount: *ten, Reason: "retakes", RunID: "ep4"}
		asked, err := f.Budgets.TopUp(t.Context(), f.agent, "shots", topUp)
		f.OK(err)
		add := review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: ten}
		f.OK(f.cast(ines, asked.ReviewID, add))

		f.OK(errorOf(f.Reviews.CancelRun(t.Context(), f.Agent("limited", "render.*"), "ep4", "")))
		f.wantState(asked.ReviewID, review.Pending)
		f.OK(errorOf(f.Reviews.CancelRun(t.Context(), f.agent, "ep4", "")))
		f.Refused(f.cast(omar, asked.ReviewID, add), "already_decided")
		got := f.Review(asked.ReviewID)
		if got.State != review.Cancelled || len(got.Votes) != 1 || len(f.Events("budget.topped_up")) != 0 {
			t.Errorf("got %+v", got.Review)
		}
	})
}

func TestWhoMayReopenWhat(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.Submit(f.agent, review.Request{Key: "k", Due: within(time.Hour)}).ID
		reopen := func(actor policy.Actor) error {
			return errorOf(f.Reviews.Reopen(t.Context(), actor, id, review.Reopening{}))
		}
		cancel := func() error { return errorOf(f.Reviews.Cancel(t.Context(), f.agent, id, "")) }

		// The agent may reopen what has expired.
		f.Advance(2 * time.Hour)
		f.OK(reopen(f.agent))
		f.OK(reopen(f.agent))
		got := f.Review(id)
		if got.State != review.Pending || got.Revision != 2 || !got.Deadline.Equal(f.Clock.Now().Add(time.Hour)) {
			t.Fatalf("got %+v", got.Review)
		}
		f.Refused(f.cast(f.dana, id, approval(1)), "revision_changed")

		// Only a person may reopen a rejection. The agent cannot get round that by cancelling first.
		f.Decide(f.dana, id, review.Reject)
		f.Refused(reopen(f.agent), "forbidden")
		f.Refused(cancel(), "already_decided")
		f.OK(reopen(f.dana))

		// An approval can be reopened once it has lapsed.
		f.Decide(f.dana, id, review.Approve)
		f.Refused(reopen(f.agent), "already_decided")
		fresh := f.Review(id).Document("", f.Clock.Now())
		f.Advance(24 * time.Hour)
		if old := f.Review(id).Document("", f.Clock.Now()); fresh.Lapsed || !old.Lapsed {
			t.Errorf("lapsed is %t at first, and %t after a day", fresh.Lapsed, old.Lapsed)
		}
		f.OK(reopen(f.agent))

		// A used approval cannot be cancelled.
		f.Decide(f.dana, id, review.Approve)
		use := func(tx *store.Tx) error { return review.Use(tx, id, "action") }
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Actor: f.agent.String(), Run: use}))
		f.Refused(cancel(), "approval_used")
	})
}

func TestASupersededInputMakesWorkStale(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		madeFrom := func(key, version string) review.Request {
			return review.Request{Key: key, Title: key, Inputs: map[string]string{"mara": version}}
		}
		set := func(actor policy.Actor, version string, rollback bool) error {
			input := review.Input{Name: "mara", Version: version, Rollback: rollback}
			return errorOf(f.Reviews.SetInput(t.Context(), actor, input))
		}
		pending := f.Submit(f.agent, madeFrom("a", "v3")).ID
		approved := f.Submit(f.agent, madeFrom("b", "v3")).ID
		rejected := f.Submit(f.agent, madeFrom("c", "v3")).ID
		fresh := f.Submit(f.agent, madeFrom("d", "v4")).ID
		f.Decide(f.dana, approved, review.Approve)
		f.Decide(f.dana, rejected, review.Reject)

		f.Refused(set(f.Agent("renderer", "render.*"), "v4", false), "forbidden")
		f.wantState(approved, review.Approved)
		f.OK(set(f.Agent("designer", "draw.*", "input.set"), "v4", false))
		f.OK(set(f.agent, "v4", false))
		f.wantState(pending, review.Stale)
		f.wantState(approved, review.Stale)
		f.wantState(rejected, review.Rejected)
		f.wantState(fresh, review.Pending)
		f.Refused(f.cast(f.dana, approved, approval(1)), "already_decided")
		f.Refused(f.trySubmit(f.agent, madeFrom("e", "v3")), "context_stale")
		f.Refused(set(f.agent, "v3", false), "superseded")

		reopening := review.Reopening{Inputs: map[string]string{"mara": "v4"}}
		f.OK(errorOf(f.Reviews.Reopen(t.Context(), f.agent, pending, reopening)))
		f.OK(set(f.agent, "v3", true))
		f.wantState(pending, review.Stale)
	})
}

func TestAClaimBlocksNobodyAndLapsesWhenIdle(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		omar := f.Person("omar", policy.Approver)
		id := f.Submit(f.agent, review.Request{Key: "k"}).ID
		wantClaim := func(want string) {
			t.Helper()
			if got := f.Review(id).ClaimedBy(f.Clock.Now()); got != want {
				t.Fatalf("claimed by %q, want %q", got, want)
			}
		}
		f.OK(errorOf(f.Reviews.Claim(t.Context(), f.dana, id)))
		f.Advance(9 * time.Minute)
		f.OK(errorOf(f.Reviews.Comment(t.Context(), f.dana, id, "still here")))
		f.OK(errorOf(f.Reviews.Unclaim(t.Context(), omar, id)))
		f.Advance(9 * time.Minute)
		wantClaim("dana")
		f.Advance(time.Minute)
		wantClaim("")
		f.OK(errorOf(f.Reviews.Claim(t.Context(), f.dana, id)))
		f.Decide(omar, id, review.Approve)
		wantClaim("")
	})
}
