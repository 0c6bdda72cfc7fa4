package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// standInAsOperator does, with a person's token, what a worker behind the gateway cannot: it looks a call up in the
// vendor's records. If the call is there, it settles an unknown outcome as applied, and rejects a repeat.
func (w Workflow) standInAsOperator(ctx context.Context) error {
	for pause(ctx, pollEvery) == nil {
		if err := w.answerFromRecords(ctx); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, err) // A person would try again.
		}
	}
	return nil
}

func (w Workflow) answerFromRecords(ctx context.Context) error {
	choices := map[string]string{"outcome": "applied", "approval": "reject"}
	for review, err := range w.Sluice.Reviews(ctx, client.ReviewFilter{}) {
		if err != nil {
			return err
		}
		choice, answerable := choices[review.Kind]
		if !answerable {
			continue
		}
		found, err := w.findInRecords(ctx, review)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		ballot := client.Ballot{Choice: choice, Revision: review.Revision, Note: "The vendor's records have this call."}
		if _, err := w.Sluice.Decide(ctx, review.ID, ballot); err != nil {
			return err
		}
	}
	return nil
}

// findInRecords reports whether the vendor has carried out the order that a review is about.
func (w Workflow) findInRecords(ctx context.Context, review client.Review) (bool, error) {
	action := review.Action
	if review.Kind == "outcome" {
		record, err := w.Sluice.Action(ctx, review.About)
		if err != nil {
			return false, err
		}
		action = &record.Action
	}
	var call struct {
		Body sandbox.Order `json:"body"`
	}
	if err := json.Unmarshal(action.Args, &call); err != nil {
		return false, err
	}
	w.RunID = review.RunID
	records, err := w.records(ctx)
	return slices.ContainsFunc(records.Effects, func(e sandbox.Effect) bool { return e.Key == call.Body.Key }), err
}
