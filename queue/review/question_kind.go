package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// questionKind is the Kind of a review in which an agent asks for values, and not for leave to act. It has no
// action, so the gate takes nothing from it.
type questionKind struct{}

func (questionKind) Permission() policy.Permission { return policy.Approve }

func (questionKind) Options(_ store.Reader, review Review, _ time.Time) ([]Option, error) {
	// Only the agent knows what an answer leads to, so it is guarded like one of the agent's own choices.
	answer := Option{
		Choice:     Choice{Answer, "Send the answer"},
		Grants:     true,
		NeedsCheck: review.Irreversibility == risk.Irreversible,
	}
	decline := Option{Choice: Choice{Reject, "Decline"}}
	return slices.Concat([]Option{answer}, review.sendBackOptions(), []Option{decline}), nil
}

// Quorum is always one, since two people would seldom write the same words.
func (questionKind) Quorum(*store.Tx, Review, Vote) (int, error) { return 1, nil }

func (questionKind) Close(*store.Tx, Review) error { return nil }

// validateQuestion checks the form, and refuses the fields of a request that only an approval can have.
func (q Request) validateQuestion() error {
	switch {
	case q.Question == nil:
		return nil
	case q.Action != nil:
		return problem.Field("action", "cannot be given together with question, since an answer approves nothing; "+
			"ask for the approval in a review of its own")
	case len(q.Choices) > 0:
		return problem.Field("choices", "cannot be given together with question; add a field of type choice")
	default:
		return q.Question.validate()
	}
}

// forQuestion drops from a ruling what only makes sense for an action: an automatic approval, a quorum, a price and
// the demands of the gate. What says who may answer, and by when, stays. So does a denial.
func forQuestion(ruling policy.Ruling) policy.Ruling {
	drop := func(e *policy.Effects) {
		e.AutoApprove = false
		e.Quorum = 0
		e.RequireApproval = false
		e.RequireBudget = false
	}
	drop(&ruling.Effects)
	ruling.Matches = slices.Clone(ruling.Matches)
	for i := range ruling.Matches {
		drop(&ruling.Matches[i].Effects)
	}
	ruling.Terms = policy.Terms{}
	ruling.Limits = nil
	return ruling
}
