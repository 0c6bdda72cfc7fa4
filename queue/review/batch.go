package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MaxBatch is the most reviews in one batch.
const MaxBatch = 500

// Batch decides several reversible approvals of one category in one step.
type Batch struct {
	Note    string      `json:"note,omitempty" doc:"Recorded with each decision. Required if any is a rejection."`
	Reviews []BatchItem `json:"reviews"`
	// NoteIsReason says that the note is why some are rejected, so it is not recorded with the others.
	NoteIsReason bool `json:"-"`
}

// BatchItem names one review, the revision that was read, and the choice for it.
type BatchItem struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	Choice   string `json:"choice"`
}

// BatchResult says what became of one item.
type BatchResult struct {
	ID     string `json:"id"`
	State  State  `json:"state,omitempty"`
	Code   string `json:"code,omitempty" doc:"Why this one was not decided; absent if it was."`
	Detail string `json:"detail,omitempty"`
}

// DecideBatch records each item as its own decision. One that is refused does not hold up the rest.
//
// A large batch is committed in pieces, so that other commands get their turns. After an error some items may have
// been decided, and sending the same batch again decides the others.
func (s *Service) DecideBatch(ctx context.Context, actor policy.Actor, batch Batch) ([]BatchResult, error) {
	run := batchRun{service: s, note: batch.Note, noteIsReason: batch.NoteIsReason}
	do := func(piece func(*store.Tx) error) error {
		return s.guard.Do(ctx, actor, policy.Approve, func(tx *store.Tx, actor policy.Actor) error {
			run.tx = tx
			run.actor = actor
			return piece(tx)
		})
	}
	if invalid := batch.validate(); invalid != nil {
		// This goes through the guard too, which refuses and records a caller who may not approve.
		return nil, do(func(*store.Tx) error { return invalid })
	}
	results := make([]BatchResult, len(batch.Reviews))
	positions := make([]int, len(batch.Reviews))
	for i := range positions {
		positions[i] = i
	}
	err := store.InPieces(positions, do, func(_ *store.Tx, i int) (err error) {
		results[i], err = run.decide(batch.Reviews[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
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

// batchRun is what the items of one batch share while they are decided. Each piece has its own tx and actor.
type batchRun struct {
	service      *Service
	tx           *store.Tx
	actor        policy.Actor
	note         string
	noteIsReason bool
	category     *string // The first item that can be batched sets this, and the others must match it.
}

// decide turns an item's refusal into its result. A batch carries no edits, so a refusal leaves nothing half done.
func (b *batchRun) decide(item BatchItem) (BatchResult, error) {
	result := BatchResult{ID: item.ID}
	if err := b.cast(item); err != nil {
		refusal, ok := problem.As(err)
		if !ok || refusal.Kind == problem.Unavailable {
			return result, err
		}
		result.Code = refusal.Code
		result.Detail = refusal.Detail
	}
	review, err := Find(b.tx, b.tx.Stream(), item.ID)
	if problem.Is(err, problem.NotFound) || !b.actor.Sees(review.SeenBy()) {
		return result, nil
	}
	result.State = review.State
	return result, err
}

func (b *batchRun) cast(item BatchItem) error {
	review, err := b.service.FindNamed(b.tx, b.actor, item.ID)
	if err != nil {
		return err
	}
	if err := review.RequireTeam(b.actor); err != nil {
		return err
	}
	if item.Choice != Reject {
		// A newer policy may take the review out of batches, so it is applied before that is checked.
		if review.State == Pending {
			review, err = b.service.tighten(b.tx, review)
			if err != nil {
				return err
			}
		}
		if err := review.MayGrant(b.actor); err != nil {
			return err
		}
	}
	if why := review.WhySingle(); why != "" {
		return problem.New(problem.Conflict, "individual_only", "this review is decided on its own, because %s", why)
	}
	if b.category == nil {
		b.category = &review.Category
	}
	if *b.category != review.Category {
		return problem.New(problem.Conflict, "individual_only",
			"a batch holds one category, and this one is for %q", *b.category)
	}
	ballot := Ballot{Choice: item.Choice, Revision: item.Revision}
	if item.Choice == Reject || !b.noteIsReason {
		ballot.Note = b.note
	}
	return b.service.Cast(b.tx, b.actor, review, ballot)
}

// singleCategories are decided one at a time whatever the policy says.
var singleCategories = []string{"release", "rights"}

// WhySingle says why the review cannot join a batch, or "" if it can.
func (r Review) WhySingle() string {
	switch {
	case r.Kind != Approval:
		return "it is not an approval"
	case r.Irreversibility != risk.Reversible:
		return "it is " + string(r.Irreversibility)
	case slices.Contains(singleCategories, strings.ToLower(strings.TrimSpace(r.Category))):
		return "reviews of category " + r.Category + " always are"
	case r.Supersedes != "":
		return "it is a new version of an earlier review"
	case r.Individual:
		return "a rule says so"
	case len(r.OutsideScope) > 0:
		return "it is outside its token's usual work"
	default:
		return ""
	}
}
