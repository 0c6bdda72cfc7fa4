package experiment

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// signOffKind is the review in which someone other than its author stands behind a report.
// A review of the same kind decides a withdrawal: see review.WithdrawalKey.
type signOffKind struct{}

func (signOffKind) Permission() policy.Permission { return policy.ReviewExperiments }

func (signOffKind) Options(_ store.Reader, asked review.Review, _ time.Time) ([]review.Option, error) {
	if asked.DecidesWithdrawal() {
		return slices.Clone(withdrawalOptions), nil
	}
	return []review.Option{
		{
			Choice:    review.Choice{ID: review.Approve, Label: "Sign off"},
			Hint:      "Write in the note how you checked the result. A sign-off does not change the verdict.",
			Grants:    true,
			NeedsNote: true,
		},
		{Choice: review.Choice{ID: review.Reject, Label: "Reject"}, NeedsNote: true},
	}, nil
}

// Quorum is one person. It also refuses every author of the report, since the review itself names only the first.
func (signOffKind) Quorum(tx *store.Tx, asked review.Review, vote review.Vote) (int, error) {
	if vote.Choice != review.Approve {
		return 1, nil
	}
	if asked.DecidesWithdrawal() {
		return 1, requireAskerStands(tx, asked)
	}
	r, err := recordsIn(tx).report(asked.About)
	switch {
	case err != nil:
		return 0, err
	case r.WrittenBy(vote.By):
		return 0, problem.New(problem.Forbidden, "self_approval",
			"%s is an author of this report, so someone else must sign it off", vote.By)
	case r.Overrules(vote.By):
		return 0, problem.New(problem.Forbidden, "self_approval",
			"%s asked again after %s rejected it, so someone else must sign it off", vote.By, r.Refusal.Refused.By)
	default:
		return 1, nil
	}
}

func (signOffKind) Close(tx *store.Tx, decided review.Review) error {
	switch {
	case decided.DecidesWithdrawal():
		return closeWithdrawal(tx, decided)
	case decided.State == review.Approved:
		return signOff(tx, decided.About, decided.Decision.Note)
	}
	if err := tx.Append(decided.About, ReportRejected{Note: decided.Decision.Note}); err != nil {
		return err
	}
	return recheckFixes(tx, decided.About)
}

// signOff also lets a report that was once refused fix findings again.
func signOff(tx *store.Tx, reportID, reproduced string) error {
	if err := tx.Append(reportID, SignedOff{Reproduced: reproduced}); err != nil {
		return err
	}
	s, err := recordsIn(tx).standingByID(reportID)
	if err != nil {
		return err
	}
	if err := keepSigned(tx, s.Report); err != nil {
		return err
	}
	return fixBy(tx, s)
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
	title := "Sign off " + r.described()
	if judged := r.PassedByJudgement(); judged > 0 {
		title += " (" + words.Count(judged, "point") + " passed by judgement)"
	}
	return title
}

// described names the release before the title, which all the runs of a plan share.
func (r Report) described() string {
	kinds := map[report.Verdict]string{
		report.Pass:         "a passing",
		report.Fail:         "a failed",
		report.Inconclusive: "an inconclusive",
	}
	if r.Release == "" {
		return fmt.Sprintf("%s report: %s", kinds[r.Verdict], r.Title)
	}
	return fmt.Sprintf("%s report for %s: %s", kinds[r.Verdict], r.Release, r.Title)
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
	if err != nil {
		return err
	}
	if r.SignOff == SignOffGiven {
		return askForSignOff(tx, r, fmt.Sprintf("%s/%d", r.ID, e.Seq))
	}
	return reviseReviews(tx, r)
}

// reviseReviews follows a change of a report's outcome. Nobody can then sign the report off, or agree to withdraw it,
// from a page that shows the old one.
func reviseReviews(tx *store.Tx, r Report) error {
	if r.AwaitsWithdrawal() {
		if err := review.Revise(tx, r.Withdrawal.ReviewID, r.withdrawalTitle(), r.reviewContent()); err != nil {
			return err
		}
	}
	if r.SignOff != SignOffPending {
		return nil
	}
	return review.Revise(tx, r.ReviewID, r.reviewTitle(), r.reviewContent())
}
