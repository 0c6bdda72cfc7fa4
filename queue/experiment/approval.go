package experiment

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Category is the category of this slice's reviews.
const Category = "experiment"

// planKind is the review that approves one revision of a plan.
type planKind struct{}

func (planKind) Permission() policy.Permission { return policy.ReviewExperiments }

func (planKind) Options(reader store.Reader, asked review.Review, now time.Time) ([]review.Option, error) {
	revision, err := records{reader, asked.Project, now}.revisionUnder(asked)
	if err != nil {
		return nil, err
	}
	hint := "After that, only reports of this exact revision can qualify."
	weakenings := words.Count(revision.Weakenings, "weakening")
	switch {
	case revision.Weakenings > 0 && revision.Replaces > 0:
		hint = fmt.Sprintf("It has %s compared with revision %d. %s", weakenings, revision.Replaces, hint)
	case revision.Weakenings > 0:
		hint = fmt.Sprintf("It has %s: review questions that it marks as not applicable. %s", weakenings, hint)
	}
	return []review.Option{
		{
			Choice:     review.Choice{ID: review.Approve, Label: "Approve the plan"},
			Hint:       hint,
			Grants:     true,
			NeedsCheck: revision.Weakenings > 0,
		},
		{Choice: review.Choice{ID: review.Reject, Label: "Reject"}, NeedsNote: true},
	}, nil
}

func (planKind) Quorum(*store.Tx, review.Review, review.Vote) (int, error) { return 1, nil }

func (planKind) Close(tx *store.Tx, decided review.Review) error {
	revision, err := recordsIn(tx).revisionUnder(decided)
	if err != nil {
		return err
	}
	subject := PlanSubject(revision.PlanID)
	note := decided.Decision.Note
	if decided.State != review.Approved {
		return tx.Append(subject, RevisionRejected{Number: revision.Number, Note: note})
	}
	if err := tx.Append(subject, RevisionApproved{Number: revision.Number, Note: note}); err != nil {
		return err
	}
	return fixByLatestRun(tx, revision.PlanID)
}

// revisionUnder finds the revision that a review decides. Its key is the plan's ID, a slash and the number.
func (r records) revisionUnder(asked review.Review) (Revision, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(asked.Key, asked.About+"/"))
	if err != nil {
		return Revision{}, err
	}
	return r.revision(asked.About, number)
}
