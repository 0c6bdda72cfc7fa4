package queue

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const (
	surroundingsShown = 5
	// More are read than are shown, because the reader may not see some of them.
	surroundingsRead = 20
)

// Surroundings is what helps a person to judge a pending review. Both lists have the latest first.
type Surroundings struct {
	Before     []RunStep       // The same run did these just before it asked.
	Precedents []review.Review // People decided these reviews of the same action.
}

// RunStep is one thing that a run did: a review, an action, or a review and the action that used its approval.
type RunStep struct {
	Review *review.Review
	Action *gate.Action
}

// At is when the step began.
func (s RunStep) At() time.Time {
	if s.Review != nil {
		return s.Review.CreatedAt
	}
	return s.Action.CreatedAt()
}

// Surroundings reads the surroundings of a review that the actor has read. They are empty unless it is an agent's
// and is pending.
func (q *Queue) Surroundings(ctx context.Context, actor policy.Actor, asked review.Review) (Surroundings, error) {
	if asked.State != review.Pending || !asked.Kind.FromAgent() {
		return Surroundings{}, nil
	}
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) (Surroundings, error) {
		before, err := stepsBefore(r, asked)
		if err != nil {
			return Surroundings{}, err
		}
		precedents, err := asked.Precedents(r, surroundingsRead)
		if err != nil {
			return Surroundings{}, err
		}
		return Surroundings{
			Before:     before[:min(len(before), surroundingsShown)],
			Precedents: precedents[:min(len(precedents), surroundingsShown)],
		}, nil
	})
}

func stepsBefore(r store.Reader, asked review.Review) ([]RunStep, error) {
	if asked.RunID == "" {
		return nil, nil
	}
	reviews, err := asked.EarlierInRun(r, surroundingsRead)
	if err != nil {
		return nil, err
	}
	earlier := store.Paging{Cursor: store.NumberCursor(asked.MovedSeq), Limit: surroundingsRead}
	actions, err := gate.Filter{RunID: asked.RunID, Paging: earlier}.Read(r, asked.Project)
	if err != nil {
		return nil, err
	}
	var steps []RunStep
	for i := range reviews {
		steps = append(steps, RunStep{Review: &reviews[i]})
	}
	for i, action := range actions.Items {
		approved := slices.IndexFunc(reviews, func(r review.Review) bool { return r.UsedBy == action.ActionID })
		if approved >= 0 {
			steps[approved].Action = &actions.Items[i]
		} else {
			steps = append(steps, RunStep{Action: &actions.Items[i]})
		}
	}
	slices.SortStableFunc(steps, func(a, b RunStep) int { return b.At().Compare(a.At()) })
	return steps, nil
}
