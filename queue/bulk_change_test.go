package queue_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// many is more reviews than one command closes.
const many = 105

func shot(n int) review.Request {
	return review.Request{
		Key:    fmt.Sprint("shot-", n),
		Title:  "Render a shot",
		Action: &review.Action{Name: "shot.render", Args: json.RawMessage(fmt.Sprintf(`{"shot": %d}`, n))},
		Inputs: map[string]string{"script": "v1"},
		Origin: trace.Origin{RunID: "episode"},
	}
}

func submitShots(w *queuetest.World, agent policy.Actor) []string {
	ids := make([]string, many)
	var submits []func()
	for n := range ids {
		submits = append(submits, func() { ids[n] = w.Submit(agent, shot(n)).ID })
	}
	storetest.InOneBatch(w.Store, submits...)
	return ids
}

// interrupted runs a request whose caller goes away once its first command has run, so that no row catches up.
func interrupted(w *queuetest.World, request func(context.Context) (int, error)) {
	ctx, cancel := context.WithCancel(w.T.Context())
	defer cancel()
	hangUp := store.Command{Stream: w.Project, Actor: store.SystemActor, Run: func(*store.Tx) error {
		cancel()
		return nil
	}}
	storetest.InOneBatch(w.Store,
		func() { _, _ = request(ctx) }, // Its caller never hears the answer.
		func() { w.OK(w.Store.Do(w.T.Context(), hangUp)) },
	)
}

func wantEventCount(w *queuetest.World, prefix string, want int) {
	w.T.Helper()
	if got := len(w.Events(prefix)); got != want {
		w.T.Fatalf("the log has %d events of %s, want %d", got, prefix, want)
	}
}

func wantReviewState(w *queuetest.World, id string, want review.State) {
	w.T.Helper()
	if got := w.Review(id).State; got != want {
		w.T.Fatalf("the review is %s, want %s", got, want)
	}
}

// largeCloses are the requests that close every review of submitShots.
var largeCloses = []struct {
	name, event string
	state       review.State
	request     func(context.Context, *queuetest.World, policy.Actor) (int, error)
}{
	{"run", "review.cancelled", review.Cancelled,
		func(ctx context.Context, w *queuetest.World, by policy.Actor) (int, error) {
			return w.Reviews.CancelRun(ctx, by, "episode", "")
		}},
	{"input", "review.stale", review.Stale,
		func(ctx context.Context, w *queuetest.World, by policy.Actor) (int, error) {
			return w.Reviews.SetInput(ctx, by, review.Input{Name: "script", Version: "v2"})
		}},
}

func TestALargeCloseIsCountedAndRecordedReviewByReview(t *testing.T) {
	t.Parallel()
	for _, c := range largeCloses {
		t.Run(c.name, func(t *testing.T) {
			queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
				agent := w.Agent("renderer")
				ids := submitShots(w, agent)
				w.Decide(w.Person("dana", policy.Approver), ids[0], review.Reject)
				for _, want := range []int{many - 1, 0} {
					closed, err := c.request(t.Context(), w, agent)
					if err != nil || closed != want {
						t.Fatalf("closed %d, want %d: %v", closed, want, err)
					}
				}
				wantEventCount(w, c.event, many-1)
				wantEventCount(w, "bulk_change.finished", len(w.Events("bulk_change.started")))
				wantReviewState(w, ids[0], review.Rejected)
				if by := w.Events(c.event)[0].Actor; by != agent.String() {
					t.Errorf("the review was closed by %s", by)
				}
			})
		})
	}
}

func TestALargeCloseBindsBeforeItsRowsCatchUp(t *testing.T) {
	t.Parallel()
	for _, c := range largeCloses {
		t.Run(c.name, func(t *testing.T) {
			queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
				agent := w.Agent("renderer")
				dana := w.Person("dana", policy.Approver)
				ids := submitShots(w, agent)
				w.Decide(dana, ids[0], review.Approve)
				w.Decide(dana, ids[1], review.Approve)
				interrupted(w, func(ctx context.Context) (int, error) { return c.request(ctx, w, agent) })
				wantEventCount(w, "bulk_change.started", 1)
				wantEventCount(w, c.event, 0)

				// The gate refuses an approval whether the call names it or not.
				for n, reviewID := range []string{ids[0], ""} {
					call := gate.Request{Key: shot(n).Key, Action: *shot(n).Action, ReviewID: reviewID, Origin: shot(n).Origin}
					if answer, err := w.Gate.Begin(t.Context(), agent, call); err == nil {
						t.Fatalf("the gate answered %+v", answer)
					}
				}
				ballot := review.Ballot{Choice: review.Approve, Revision: 1}
				if _, err := w.Reviews.Decide(t.Context(), dana, ids[2], ballot); err == nil {
					t.Fatal("a closed review was approved")
				}
				if again := w.Submit(agent, shot(3)); again.State != c.state {
					t.Fatalf("a repeated submission is %s", again.State)
				}
				wantReviewState(w, ids[4], c.state)

				later := shot(many)
				later.Inputs["script"] = "v2"
				laterID := w.Submit(agent, later).ID

				w.Advance(time.Minute)
				wantEventCount(w, c.event, many)
				wantEventCount(w, "bulk_change.finished", 1)
				wantReviewState(w, laterID, review.Pending)
			})
		})
	}
}

func TestALateMessageDoesNotUndoALargeChangeOfInput(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("renderer")
		ids := submitShots(w, agent)
		interrupted(w, func(ctx context.Context) (int, error) {
			return w.Reviews.SetInput(ctx, agent, review.Input{Name: "script", Version: "v2"})
		})
		old := review.Input{Name: "script", Version: "v1"}
		_, err := w.Reviews.SetInput(t.Context(), agent, old)
		w.Refused(err, "superseded")

		w.Advance(time.Minute)
		_, err = w.Reviews.SetInput(t.Context(), agent, old)
		w.Refused(err, "superseded")
		wantReviewState(w, ids[0], review.Stale)
	})
}

func TestARollbackRevivesNothingAndAReopenedReviewStaysOpen(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("renderer")
		ids := submitShots(w, agent)
		interrupted(w, func(ctx context.Context) (int, error) {
			return w.Reviews.SetInput(ctx, agent, review.Input{Name: "script", Version: "v2"})
		})
		stale, err := w.Reviews.SetInput(t.Context(), agent, review.Input{Name: "script", Version: "v1", Rollback: true})
		if err != nil || stale != 0 {
			t.Fatalf("the rollback made %d stale: %v", stale, err)
		}
		_, err = w.Reviews.Reopen(t.Context(), agent, ids[0], review.Reopening{})
		w.OK(err)

		w.Advance(time.Minute)
		wantReviewState(w, ids[0], review.Pending)
		wantReviewState(w, ids[1], review.Stale)
		w.OK(w.Reviews.CheckInputs(t.Context(), agent, map[string]string{"script": "v1"}))
	})
}

func TestALimitedTokenCancelsOnlyItsOwnActionsInALargeRun(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("renderer")
		submitShots(w, agent)
		payment := shot(many)
		payment.Action.Name = "invoice.pay"
		paymentID := w.Submit(agent, payment).ID

		cancelled, err := w.Reviews.CancelRun(t.Context(), w.Agent("limited", "shot.*"), "episode", "")
		if err != nil || cancelled != many {
			t.Fatalf("cancelled %d: %v", cancelled, err)
		}
		wantReviewState(w, paymentID, review.Pending)
		wantEventCount(w, "run.cancelled", 0)
	})
}

func TestAnOperatorCancelsOneAgentsPendingReviews(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		looping := w.Agent("looping")
		dana := w.Person("dana", policy.Admin)
		pending := w.Submit(looping, shot(0)).ID
		approved := w.Decide(dana, w.Submit(looping, shot(1)).ID, review.Approve).ID
		others := w.Submit(w.Agent("careful"), shot(2)).ID

		_, err := w.Reviews.CancelAgent(t.Context(), looping, "careful", "it is in my way")
		w.Refused(err, "forbidden")
		for _, want := range []int{1, 0} {
			cancelled, err := w.Reviews.CancelAgent(t.Context(), dana, "looping", "it loops")
			if err != nil || cancelled != want {
				t.Fatalf("cancelled %d, want %d: %v", cancelled, want, err)
			}
		}
		wantReviewState(w, pending, review.Cancelled)
		wantReviewState(w, approved, review.Approved)
		wantReviewState(w, others, review.Pending)
	})
}

func TestAnAgentCannotPileUpLargeCloses(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	agent := w.Agent("renderer")
	submitShots(w, agent)
	for range 32 {
		interrupted(w, func(ctx context.Context) (int, error) { return w.Reviews.CancelRun(ctx, agent, "episode", "") })
	}
	_, err := w.Reviews.CancelRun(t.Context(), agent, "episode", "")
	w.Refused(err, "overloaded")
	_, err = w.Reviews.CancelRun(t.Context(), w.Agent("other"), "episode", "")
	w.OK(err)

	w.Advance(time.Minute)
	wantEventCount(w, "review.cancelled", many)
	wantEventCount(w, "bulk_change.finished", 33)
}

func TestAClockStepUnderManyReviewsBindsBeforeTheirRowsCatchUp(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newClockFixture(w)
		var ids []string
		var call gate.Request
		f.whileFast(func() {
			ids = submitShots(w, f.agent)
			call = f.approve("given while fast", time.Hour)
		})
		f.wantExpired(call)
		wantEventCount(w, "bulk_change.started", 1)
		wantEventCount(w, "review.retimed", 0)
		if opened := w.Review(ids[0]).OpenedAt; opened.After(w.Clock.Now()) {
			t.Errorf("the review was opened at %s, which is still to come", opened)
		}

		// A cancellation on top of the step must not be lost behind it.
		cancelled, err := w.Reviews.CancelRun(t.Context(), f.agent, "episode", "")
		if err != nil || cancelled != many {
			t.Fatalf("cancelled %d: %v", cancelled, err)
		}
		w.Advance(time.Minute)
		wantEventCount(w, "review.retimed", many)
		wantEventCount(w, "review.cancelled", many)
		wantEventCount(w, "bulk_change.finished", 2)
	})
}
