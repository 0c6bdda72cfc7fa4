package review_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

// fixture is a project with an agent and an approver.
type fixture struct {
	*queuetest.World
	agent, dana policy.Actor
}

func newFixture(w *queuetest.World) fixture {
	return fixture{World: w, agent: w.Agent("studio"), dana: w.Person("dana", policy.Approver)}
}

// each runs a test on both databases.
func each(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newFixture(w)) })
}

// trySubmit is Submit for a request that may be refused.
func (f fixture) trySubmit(actor policy.Actor, request review.Request) error {
	_, _, err := f.Reviews.Submit(f.T.Context(), actor, request)
	return err
}

// cast is Decide for a ballot that may be refused.
func (f fixture) cast(person policy.Actor, id string, ballot review.Ballot) error {
	return errorOf(f.Reviews.Decide(f.T.Context(), person, id, ballot))
}

// await waits for a review in the background, as its agent would, and sends the state that the agent is told.
func (f fixture) await(id string) <-chan review.State {
	told := make(chan review.State, 1)
	go func() {
		ended, _ := f.Reviews.Get(f.T.Context(), f.agent, id, time.Hour) // After an error, the state is empty.
		told <- ended.State
	}()
	return told
}

func (f fixture) wantState(id string, want review.State) {
	f.T.Helper()
	if got := f.Review(id).State; got != want {
		f.T.Fatalf("the review is %s, want %s", got, want)
	}
}

// pagedKeys reads every page of a list, and returns the keys of its reviews.
func (f fixture) pagedKeys(actor policy.Actor, filter review.Filter) []string {
	var keys []string
	for {
		page, err := f.Reviews.List(f.T.Context(), actor, filter)
		f.OK(err)
		for _, item := range page.Items {
			keys = append(keys, item.Key)
		}
		if page.Next == "" {
			return keys
		}
		filter.Cursor = page.Next
	}
}

func action(name, args string) *review.Action {
	return &review.Action{Name: name, Args: json.RawMessage(args)}
}

// previs is a request for a preview of a shot, which can be decided in a batch.
func previs(key string) review.Request {
	return review.Request{Key: key, Title: key, Category: "previs", Irreversibility: risk.Reversible}
}

func approval(revision int) review.Ballot {
	return review.Ballot{Choice: review.Approve, Revision: revision}
}

func within(d time.Duration) review.Due { return review.Due{Timeout: duration.Duration(d)} }

func dollars(n int) *money.Amount { return new(money.Amount(n) * money.Unit) }

// errorOf drops a result that the test does not look at.
func errorOf[T any](_ T, err error) error { return err }
