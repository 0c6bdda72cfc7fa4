package review_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func TestAnApprovalAtTheDeadlineHasOneOutcomeForBothSides(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		for late, want := range map[time.Duration]review.State{-time.Microsecond: review.Approved, 0: review.Expired, time.Second: review.Expired} {
			id := w.Submit(agent, review.Request{Key: late.String(), Due: within(time.Minute)}).ID
			told := make(chan review.State)
			go func() {
				ended, _ := w.Reviews.Get(t.Context(), agent, id, time.Hour)
				told <- ended.State
			}()
			w.Clock.Advance(time.Minute + late) // and no sweep
			if err := cast(w, dana, id, approval(1)); want == review.Expired {
				w.Refused(err, "expired")
			} else {
				w.OK(err)
			}
			if got := <-told; got != want {
				t.Errorf("%s late: the agent was told %s, want %s", late, got, want)
			}
			w.Advance(time.Hour)
			wantState(w, id, want)
		}
	})
}

func TestSilenceNeverApproves(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("studio")
		request := review.Request{Key: "a", Due: review.Due{Deadline: w.Clock.Now().Add(time.Hour)}}
		expires := w.Submit(agent, request).ID
		escalates := w.Submit(agent, review.Request{Key: "b", Due: within(time.Hour), OnDeadline: review.Escalate}).ID
		w.Advance(time.Hour)
		w.Advance(time.Hour)
		if w.Submit(agent, request).State != review.Expired || w.Review(expires).Waited(w.Clock.Now()) != time.Hour {
			t.Error("a repeat after the deadline should find the expired review")
		}
		if got := w.Review(escalates); got.State != review.Pending || !got.Overdue || len(w.Events("review.overdue")) != 1 {
			t.Errorf("got %+v", got.Review)
		}
		w.Decide(w.Person("dana", policy.Approver), escalates, review.Approve)
	})
}

func TestACancelledRunLeavesTheQueueAndTheLoad(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		var ids []string
		for i := range 8 {
			ids = append(ids, w.Submit(agent, review.Request{Key: fmt.Sprint(i), Origin: trace.Origin{RunID: "ep4"}}).ID)
		}
		w.Decide(dana, ids[0], review.Approve)
		w.Advance(20 * time.Minute)
		kept := w.Submit(agent, review.Request{Key: "other", Origin: trace.Origin{RunID: "ep5"}})

		count, err := w.Reviews.CancelRun(t.Context(), agent, "ep4", "")
		w.OK(err)
		status, err := w.Pressure.Status(t.Context(), agent)
		w.OK(err)
		if count != 8 || status.Pending != 1 || status.MedianWaitSeconds != 0 || status.Level != "open" {
			t.Errorf("cancelled %d, leaving %+v", count, status)
		}
		wantState(w, ids[0], review.Cancelled)
		wantState(w, kept.ID, review.Pending)
	})
}

func TestACancelledRunIsNotFundedByAHalfGivenTopUp(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana, omar := w.Agent("studio"), w.Person("dana", policy.BudgetOwner), w.Person("omar", policy.BudgetOwner)
		w.Policy("budgets: {top_up_limit: 1}")
		ten := money.Amount(10_000_000)
		_, _, err := w.Budgets.Create(t.Context(), dana, budget.Request{Name: "shots", Ceiling: &ten, RunCeiling: &ten})
		w.OK(err)
		asked, err := w.Budgets.TopUp(t.Context(), agent, "shots", budget.TopUpRequest{Key: "more", Amount: ten, Reason: "retakes", RunID: "ep4"})
		w.OK(err)
		add := review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: &ten}
		w.OK(cast(w, dana, asked.ReviewID, add))

		w.OK(second(w.Reviews.CancelRun(t.Context(), w.Agent("limited", "render.*"), "ep4", "")))
		wantState(w, asked.ReviewID, review.Pending)
		w.OK(second(w.Reviews.CancelRun(t.Context(), agent, "ep4", "")))
		w.Refused(cast(w, omar, asked.ReviewID, add), "already_decided")
		if got := w.Review(asked.ReviewID); got.State != review.Cancelled || len(got.Votes) != 1 || len(w.Events("budget.topped_up")) != 0 {
			t.Errorf("got %+v", got.Review)
		}
	})
}

func TestWhoMayReopenWhat(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		reopen := func(actor policy.Actor, id string) error {
			return second(w.Reviews.Reopen(t.Context(), actor, id, review.Reopening{}))
		}
		id := w.Submit(agent, review.Request{Key: "k", Due: within(time.Hour)}).ID
		w.Advance(2 * time.Hour)
		w.OK(reopen(agent, id))
		w.OK(reopen(agent, id))
		if got := w.Review(id); got.State != review.Pending || got.Revision != 2 || !got.Deadline.Equal(w.Clock.Now().Add(time.Hour)) {
			t.Fatalf("got %+v", got.Review)
		}
		w.Refused(cast(w, dana, id, approval(1)), "revision_changed")

		w.Decide(dana, id, review.Reject)
		w.Refused(reopen(agent, id), "forbidden")
		w.Refused(second(w.Reviews.Cancel(t.Context(), agent, id, "")), "already_decided") // nor by way of cancelling
		w.OK(reopen(dana, id))

		w.Decide(dana, id, review.Approve)
		w.Refused(reopen(agent, id), "already_decided")
		fresh := w.Review(id).Document("", w.Clock.Now())
		w.Advance(24 * time.Hour)
		if old := w.Review(id).Document("", w.Clock.Now()); fresh.Lapsed || !old.Lapsed {
			t.Errorf("lapsed is %t at first, and %t after a day", fresh.Lapsed, old.Lapsed)
		}
		w.OK(reopen(agent, id)) // the approval has lapsed
		w.Decide(dana, id, review.Approve)
		w.OK(w.Store.Do(t.Context(), store.Command{Stream: w.Project, Actor: agent.String(), Run: func(tx *store.Tx) error { return review.Use(tx, id, "action") }}))
		w.Refused(second(w.Reviews.Cancel(t.Context(), agent, id, "")), "approval_used")
	})
}

func TestASupersededInputMakesWorkStale(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		from := func(key, version string) review.Request {
			return review.Request{Key: key, Title: key, Inputs: map[string]string{"mara": version}}
		}
		set := func(version string, rollback bool) error {
			return second(w.Reviews.SetInput(t.Context(), agent, review.Input{Name: "mara", Version: version, Rollback: rollback}))
		}
		pending, approved, rejected, fresh := w.Submit(agent, from("a", "v3")), w.Submit(agent, from("b", "v3")), w.Submit(agent, from("c", "v3")), w.Submit(agent, from("d", "v4"))
		w.Decide(dana, approved.ID, review.Approve)
		w.Decide(dana, rejected.ID, review.Reject)

		w.Refused(second(w.Reviews.SetInput(t.Context(), w.Agent("renderer", "render.*"), review.Input{Name: "mara", Version: "v4"})), "forbidden")
		wantState(w, approved.ID, review.Approved)
		w.OK(second(w.Reviews.SetInput(t.Context(), w.Agent("designer", "draw.*", "input.set"), review.Input{Name: "mara", Version: "v4"})))
		w.OK(set("v4", false))
		for id, want := range map[string]review.State{pending.ID: review.Stale, approved.ID: review.Stale, rejected.ID: review.Rejected, fresh.ID: review.Pending} {
			wantState(w, id, want)
		}
		w.Refused(cast(w, dana, approved.ID, approval(1)), "already_decided")
		w.Refused(submit(w, agent, from("e", "v3")), "context_stale")
		w.Refused(set("v3", false), "superseded")

		w.OK(second(w.Reviews.Reopen(t.Context(), agent, pending.ID, review.Reopening{Inputs: map[string]string{"mara": "v4"}})))
		w.OK(set("v3", true))
		wantState(w, pending.ID, review.Stale)
	})
}

func TestAClaimBlocksNobodyAndLapsesWhenIdle(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana, omar := w.Person("dana", policy.Approver), w.Person("omar", policy.Approver)
		id := w.Submit(w.Agent("studio"), review.Request{Key: "k"}).ID
		wantClaim := func(want string) {
			t.Helper()
			if got := w.Review(id).ClaimedBy(w.Clock.Now()); got != want {
				t.Fatalf("claimed by %q, want %q", got, want)
			}
		}
		w.OK(second(w.Reviews.Claim(t.Context(), dana, id)))
		w.Advance(9 * time.Minute)
		w.OK(second(w.Reviews.Comment(t.Context(), dana, id, "still here")))
		w.OK(second(w.Reviews.Unclaim(t.Context(), omar, id)))
		w.Advance(9 * time.Minute)
		wantClaim("dana")
		w.Advance(time.Minute)
		wantClaim("")
		w.OK(second(w.Reviews.Claim(t.Context(), dana, id)))
		w.Decide(omar, id, review.Approve)
		wantClaim("")
	})
}
