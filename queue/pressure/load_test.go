package pressure_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
)

func wantLoad(w *queuetest.World, agent policy.Actor, pending int, wait time.Duration) {
	w.T.Helper()
	status, err := w.Pressure.Status(w.T.Context(), agent)
	w.OK(err)
	if status.Pending != pending || status.Wait() != wait {
		w.T.Fatalf("got %+v, want %d pending and a wait of %s", status, pending, wait)
	}
}

// askOtherKinds puts a budget escalation and an unknown outcome in the queue, and returns their reviews.
func askOtherKinds(w *queuetest.World, agent, admin policy.Actor) (escalation, outcome string) {
	w.T.Helper()
	ctx := w.T.Context()
	_, _, err := w.Budgets.Create(ctx, admin, budget.Request{Name: "renders", Ceiling: new(money.Unit)})
	w.OK(err)
	request := gate.Request{
		Key:             "dear",
		Action:          review.Action{Name: "render"},
		Irreversibility: risk.Reversible,
		Budget:          "renders",
		Cost:            new(2 * money.Unit),
	}
	_, err = w.Gate.Begin(ctx, agent, request)
	w.Refused(err, "budget_exhausted")
	refusal, _ := problem.As(err)

	request.Key = "lost"
	request.Cost = new(money.Unit)
	grant, err := w.Gate.Begin(ctx, agent, request)
	w.OK(err)
	lost, err := w.Gate.Report(ctx, agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown})
	w.OK(err)
	return refusal.Extra["review_id"].(string), lost.OutcomeReviewID
}

func TestOnlyApprovalsAreLoad(t *testing.T) {
	queuetest.Each(t, func(_ *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Admin)
		escalation, outcome := askOtherKinds(w, agent, dana)
		w.Advance(time.Hour)
		wantLoad(w, agent, 0, 0)

		w.Submit(agent, reversible("shot", ""))
		w.Advance(time.Minute)
		wantLoad(w, agent, 1, time.Minute)
		w.Decide(dana, escalation, budget.Cancel)
		w.Decide(dana, outcome, gate.Applied)
		wantLoad(w, agent, 1, time.Minute)
	})
}

func TestAnExpiryCountsForHalfAnHourAndAnAutomaticApprovalNever(t *testing.T) {
	queuetest.Each(t, func(_ *testing.T, w *queuetest.World) {
		w.Policy("rules: [{name: small, when: category == 'thumbnail', auto_approve: true}]")
		agent := w.Agent("studio")
		w.Submit(agent, review.Request{Key: "ignored", Due: review.Due{Timeout: duration.Duration(time.Hour)}})
		w.Advance(time.Hour)
		w.Submit(agent, review.Request{Key: "next"})
		w.Submit(agent, review.Request{Key: "small", Category: "thumbnail"})

		w.Advance(29 * time.Minute)
		wantLoad(w, agent, 1, time.Hour)
		w.Advance(time.Minute)
		wantLoad(w, agent, 1, 30*time.Minute)
	})
}

func TestAPauseTurnsAwayOnlyReversibleWorkForPeople(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy(`rules:
- {name: small, when: category == 'thumbnail', auto_approve: true}
- {name: grave, when: category == 'release', irreversibility: irreversible}`)
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Admin)
		_, err := w.Pressure.Pause(t.Context(), dana, "offsite")
		w.OK(err)
		_, _, err = w.Reviews.Submit(t.Context(), agent, reversible("shot", ""))
		w.Refused(err, "paused")

		for _, category := range []string{"thumbnail", "release"} {
			w.Submit(agent, review.Request{Key: category, Category: category, Irreversibility: risk.Reversible})
		}
		escalation, outcome := askOtherKinds(w, agent, dana)
		slow := incident.Notice{About: incident.About{Name: "Slow"}}
		receipt, err := w.Incidents.Receive(t.Context(), agent, []incident.Offer{{Notice: slow}})
		w.OK(err)
		if receipt.Accepted != 1 {
			t.Errorf("the alert got %+v", receipt)
		}
		if w.Review(escalation).State != review.Pending || w.Review(outcome).State != review.Pending {
			t.Error("a question is missing from the queue")
		}

		_, err = w.Pressure.Resume(t.Context(), dana)
		w.OK(err)
		w.Submit(agent, reversible("shot", ""))
	})
}

func TestThePolicySetsTheNumbersOfTheLaw(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		for i := range 8 {
			w.Decide(dana, w.Submit(agent, reversible(fmt.Sprint(i), "")).ID, review.Approve)
		}
		w.Submit(agent, reversible("waiting", ""))
		w.Advance(2 * time.Minute)

		for _, c := range []struct{ numbers, want string }{
			{"slo: 10m, fill: 0.5", "open 4"},
			{"slo: 10m, max_in_flight: 3", "open 3"},
			{"slo: 100s, congested_fill: 0.8", "paused 1"},
			{"slo: 10m, clear_below: 0.1, congested_fill: 0.25", "slowed 2"},
		} {
			w.Policy("pressure: {window: 10m, min_in_flight: 1, " + c.numbers + "}")
			w.Advance(0)
			if status := w.Pressure.Latest(w.Project); fmt.Sprint(status.Level, " ", status.Limit) != c.want {
				t.Errorf("with %s: got %+v, want %s", c.numbers, status, c.want)
			}
		}
	})
}

// Past 500 pending, a submission goes by the last sweep instead of measuring.
func TestAVeryLongQueuePausesUpstreamToo(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	agent := w.Agent("studio")
	for i := range 501 {
		w.Submit(agent, review.Request{Key: fmt.Sprint(i)})
	}
	w.Submit(agent, reversible("while nothing has waited long", ""))

	w.Advance(16 * time.Minute)
	_, _, err := w.Reviews.Submit(t.Context(), agent, reversible("more", ""))
	w.Refused(err, "paused")
}
