package review

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MaxBatch is the most reviews in one batch.
const MaxBatch = 500

// Batch decides several reversible approvals of one category in one step.
type Batch struct {
	Note    string      `json:"note,omitempty" doc:"Recorded with each decision. Required if any is a rejection."`
	Reviews []BatchItem `json:"reviews"`
}

// BatchItem names one review, the revision that was read, and the choice for it.
type BatchItem struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	Choice   string `json:"choice"`
}

// BatchResult is how one item fared.
type BatchResult struct {
	ID     string `json:"id"`
	State  State  `json:"state,omitempty"`
	Code   string `json:"code,omitempty" doc:"Why this one was not decided; absent if it was."`
	Detail string `json:"detail,omitempty"`
}

// DecideBatch records each item as its own decision. One that is refused does not hold up the rest.
func (s *Service) DecideBatch(ctx context.Context, actor policy.Actor, batch Batch) (results []BatchResult, err error) {
	err = s.guard.Do(ctx, actor, policy.Approve, func(tx *store.Tx, actor policy.Actor) error {
		if err := batch.validate(); err != nil {
			return err
		}
		run := batchRun{service: s, tx: tx, actor: actor, note: batch.Note}
		results = make([]BatchResult, len(batch.Reviews))
		for i, item := range batch.Reviews {
			if results[i], err = run.decide(item); err != nil {
				return err
			}
		}
		return nil
	})
	return results, err
}

func (b Batch) validate() error {
	if len(b.Reviews) == 0 {
		return problem.Field("reviews", "must name at least one review")
	}
	for i, item := range b.Reviews {
		if err := check.Key(fmt.Sprintf("reviews[%d].id", i), item.ID); err != nil {
			return err
		}
		if item.Choice == Reject && check.Required("note", b.Note) != nil {
			return problem.Field("note", "is required to reject: say why")
		}
	}
	return cmp.Or(check.Count("reviews", len(b.Reviews), MaxBatch), check.Text("note", b.Note, check.MaxNote))
}

type batchRun struct {
	service  *Service
	tx       *store.Tx
	actor    policy.Actor
	note     string
	category *string // that of the first item that could be batched
}

// decide turns an item's refusal into its result. A batch carries no edits, so a refusal leaves nothing half done.
func (b *batchRun) decide(item BatchItem) (BatchResult, error) {
	result := BatchResult{ID: item.ID}
	err := b.cast(item)
	if refusal, ok := problem.As(err); ok && refusal.Kind != problem.Unavailable {
		result.Code, result.Detail, err = refusal.Code, refusal.Detail, nil
	}
	if err == nil {
		result.State, err = store.Value[State](b.tx, "SELECT state FROM reviews WHERE project = ? AND id = ?", b.tx.Stream(), item.ID)
	}
	return result, err
}

func (b *batchRun) cast(item BatchItem) error {
	review, err := FindCurrent(b.tx, item.ID)
	if err == nil && review.State == Pending && item.Choice != Reject {
		review, err = b.service.tighten(b.tx, review)
	}
	if err != nil {
		return err
	}
	if item.Choice != Reject {
		if err := review.MayGrant(b.actor); err != nil {
			return err
		}
	}
	if why := review.WhySingle(); why != "" {
		return problem.New(problem.Conflict, "individual_only", "this review is decided on its own, because %s", why)
	}
	if b.category = cmp.Or(b.category, &review.Category); *b.category != review.Category {
		return problem.New(problem.Conflict, "individual_only", "a batch holds one category, and this one is for %q", *b.category)
	}
	return b.service.Cast(b.tx, b.actor, review, Ballot{Choice: item.Choice, Revision: item.Revision, Note: b.note})
}
