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
			Choice:    review.Choice{ID: review.Approve, Label: "Sign off"},
			Hint:      "Say in the note how you reproduced it. A sign-off changes no verdict.",
			Grants:    true,
			NeedsNote: true,
		},
		{Choice: review.Choice{ID: review.Reject, Label: "Reject"}, NeedsNote: true},
	}, nil
}

// Quorum is one person. It also refuses every author of the report, since the review itself names only the first.
func (signOffKind) Quorum(tx *store.Tx, asked review.Review, vote review.Vote) (int, error) {
	r, err := recordsIn(tx).report(asked.About)
	if err != nil {
		return 0, err
	}
	if vote.Choice == review.Approve && r.WrittenBy(vote.By) {
		return 0, problem.New(problem.Forbidden, "self_approval",
			"%s is an author of this report, so someone else must sign it off", vote.By)
	}
	return 1, nil
}

func (signOffKind) Close(tx *store.Tx, decided review.Review) error {
	if decided.State == review.Approved {
		return tx.Append(decided.About, SignedOff{Reproduced: decided.Decision.Note})
	}
	return tx.Append(decided.About, ReportRejected{Note: decided.Decision.Note})
}

func askForSignOff(tx *store.Tx, r Report, key string) error {
	terms := review.Terms{Kind: review.Report, Key: key, About: r.ID, Category: Category, Title: r.reviewTitle()}
	if len(r.Authors) > 0 {
		terms.RequestedBy = r.Authors[0]
	}
	asked, err := review.Ask(tx, terms, r.reviewContent())
	if err != nil {
		return err
	}
	return tx.Append(r.ID, SignOffAsked{ReviewID: asked.ID})
}

func (r Report) reviewTitle() string {
	kinds := map[report.Verdict]string{
		report.Pass:         "a passing",
		report.Fail:         "a failed",
		report.Inconclusive: "an inconclusive",
	}
	return fmt.Sprintf("Sign off %s report: %s", kinds[r.Verdict], r.Title)
}

func (r Report) reviewContent() review.Content {
	fields := map[string]any{"report_id": r.ID, "plan_id": r.Plan.ID, "release": r.Release, "verdict": r.Verdict}
	metadata, _ := exactjson.Marshal(fields) // A map of strings always encodes.
	return review.Content{Metadata: metadata}
}

// supersedeSignOff takes the previous run of a plan for a release out of the queue, since only the latest counts.
// A report that names no revision supersedes nothing, since an imported report's plan ID is only a guess.
func supersedeSignOff(tx *store.Tx, previous *Report, r Report) error {
	if previous == nil || previous.SignOff != SignOffPending {
		return nil
	}
	if r.Plan.Digest == "" || !r.sighting().after(previous.sighting()) {
		return nil
	}
	if err := review.Withdraw(tx, previous.ReviewID, "a later run of the plan took its place"); err != nil {
		return err
	}
	return tx.AppendAs(store.SystemActor, previous.ID, ReportSuperseded{By: r.ID})
}

// renewSignOff makes sure that whoever signs a report off has seen every judgement in it.
// It is a reaction, so the new review is asked for by Sluice and not by the judge, who may therefore decide it.
func renewSignOff(tx *store.Tx, e store.Event, _ Judged) error {
	r, err := recordsIn(tx).report(e.Subject)
	switch {
	case err != nil:
		return err
	case r.SignOff == SignOffPending:
		return review.Revise(tx, r.ReviewID, r.reviewTitle(), r.reviewContent())
	case r.SignOff == SignOffGiven:
		return askForSignOff(tx, r, fmt.Sprintf("%s/%d", r.ID, e.Seq))
	default:
		return nil
	}
}
