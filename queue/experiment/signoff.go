package experiment

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// signOffKind is the review in which someone other than its author stands behind a report.
type signOffKind struct{}

func (signOffKind) Permission() policy.Permission { return policy.ReviewExperiments }

func (signOffKind) Options(store.Reader, review.Review, time.Time) ([]review.Option, error) {
	return []review.Option{
		{
			Choice: review.Choice{ID: review.Approve, Label: "Sign off"}, Grants: true, NeedsNote: true,
			Hint: "Say in the note how you reproduced it. A sign-off changes no verdict.",
		},
		{Choice: review.Choice{ID: review.Reject, Label: "Reject"}, NeedsNote: true},
	}, nil
}

// Quorum also refuses the authors whom the review itself does not name.
func (signOffKind) Quorum(tx *store.Tx, asked review.Review, vote review.Vote) (int, error) {
	r, err := recordsIn(tx).report(asked.About)
	if err == nil && vote.Choice == review.Approve && r.WrittenBy(vote.By) {
		err = problem.New(problem.Forbidden, "self_approval", "%s is an author of this report, so someone else must sign it off", vote.By)
	}
	return 1, err
}

func (signOffKind) Close(tx *store.Tx, decided review.Review) error {
	if decided.State == review.Approved {
		return tx.Append(decided.About, SignedOff{Reproduced: decided.Decision.Note})
	}
	return tx.Append(decided.About, ReportRejected{Note: decided.Decision.Note})
}

func askForSignOff(tx *store.Tx, r Report, key string) error {
	terms := review.Terms{Kind: review.Report, Key: key, About: r.ID, Category: Category, Title: r.question()}
	if len(r.Authors) > 0 {
		terms.RequestedBy = r.Authors[0]
	}
	asked, err := review.Ask(tx, terms, r.reviewContent())
	if err != nil {
		return err
	}
	return tx.Append(r.ID, SignOffAsked{ReviewID: asked.ID})
}

func (r Report) question() string {
	kind := map[report.Verdict]string{report.Pass: "a passing", report.Fail: "a failed", report.Inconclusive: "an inconclusive"}[r.Verdict]
	return fmt.Sprintf("Sign off %s report: %s", kind, r.Title)
}

func (r Report) reviewContent() review.Content {
	metadata, _ := exactjson.Marshal(map[string]any{"report_id": r.ID, "plan_id": r.Plan.ID, "release": r.Release, "verdict": r.Verdict}) // plain data
	return review.Content{Metadata: metadata}
}

// supersedeSignOff takes the previous run of a plan for a release out of the queue, since only the latest counts.
// Reports that name no revision are left: an import's plan ID is only a guess.
func supersedeSignOff(tx *store.Tx, previous *Report, r Report) error {
	if previous == nil || previous.SignOff != SignOffPending || r.Plan.Digest == "" || !r.sighting().after(previous.sighting()) {
		return nil
	}
	if err := review.Withdraw(tx, previous.ReviewID, "a later run of the plan took its place"); err != nil {
		return err
	}
	return tx.AppendAs(store.SystemActor, previous.ID, ReportSuperseded{By: r.ID})
}

// renewSignOff makes sure that whoever signs a report off has seen every judgement in it.
// It is a reaction so that Sluice asks, and the judge may still answer.
func renewSignOff(tx *store.Tx, e store.Event, _ Judged) error {
	switch r, err := recordsIn(tx).report(e.Subject); {
	case err != nil:
		return err
	case r.SignOff == SignOffPending:
		return review.Revise(tx, r.ReviewID, r.question(), r.reviewContent())
	case r.SignOff == SignOffGiven:
		return askForSignOff(tx, r, fmt.Sprintf("%s/%d", r.ID, e.Seq))
	default:
		return nil
	}
}
