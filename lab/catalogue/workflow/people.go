package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// slowReview is how long a reviewer who is behind leaves each review.
const slowReview = time.Second

// standIn does, with a person's token, what the plans leave to people: it approves drafts,
// refuses more money, and lifts a halt once an incident has said that work is waiting for that.
func (w Workflow) standIn(ctx context.Context) error {
	for pause(ctx, pollEvery) == nil {
		if err := errors.Join(w.answerReviews(ctx), w.liftHalts(ctx)); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, err) // a person would try again
		}
	}
	return nil
}

func (w Workflow) answerReviews(ctx context.Context) error {
	for review, err := range w.Sluice.Reviews(ctx, client.ReviewFilter{}) {
		if err != nil {
			return err
		}
		switch review.Kind {
		case "budget":
			_, err = w.Sluice.Decide(ctx, review.ID, client.Ballot{
				Choice:   "reduce_scope",
				Revision: review.Revision,
				Note:     "Keep the shots that passed.",
			})
		case "approval":
			err = w.lookAndApprove(ctx, review)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w Workflow) lookAndApprove(ctx context.Context, review client.Review) error {
	var render string
	w.RunID = review.RunID
	records, err := w.records(ctx)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(review.Metadata, &render); err != nil {
		return err
	}
	if records.Conditions[sandbox.Behind] && time.Since(review.CreatedAt) < slowReview {
		return nil
	}
	if _, err := w.read(ctx, w.Vendor, "/renders/"+render); err != nil {
		return err
	}
	_, err = w.Sluice.Decide(ctx, review.ID, client.Ballot{Choice: "approve", Revision: review.Revision})
	return err
}

func (w Workflow) liftHalts(ctx context.Context) error {
	for halt, err := range w.Sluice.Halts(ctx) {
		if err != nil {
			return err
		}
		if !w.isPaged(ctx) {
			return nil
		}
		if err := w.Sluice.LiftHalt(ctx, halt.ID); err != nil {
			return err
		}
	}
	return nil
}

func (w Workflow) isPaged(ctx context.Context) bool {
	for incident, err := range w.Sluice.Incidents(ctx, client.IncidentFilter{}) {
		if err == nil && incident.Title == "ProjectHalted" {
			return true
		}
	}
	return false
}
