package review_test

import (
	"encoding/json"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

func action(name, args string) *review.Action {
	return &review.Action{Name: name, Args: json.RawMessage(args)}
}

func previs(key string) review.Request {
	return review.Request{Key: key, Title: key, Category: "previs", Irreversibility: risk.Reversible}
}

func dollars(n int) *money.Amount { return new(money.Amount(n) * money.Unit) }

func wantState(w *queuetest.World, id string, want review.State) {
	w.T.Helper()
	if got := w.Review(id).State; got != want {
		w.T.Fatalf("the review is %s, want %s", got, want)
	}
}

// second drops a result that the test does not look at.
func second[T any](_ T, err error) error { return err }

func submit(w *queuetest.World, actor policy.Actor, request review.Request) error {
	_, _, err := w.Reviews.Submit(w.T.Context(), actor, request)
	return err
}
