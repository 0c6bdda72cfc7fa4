package experiment

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Withdrawal is one person's request to take a report out of account, and a second person's agreement.
// The report and its evidence stay on record.
type Withdrawal struct {
	ReviewID string `json:"review_id" doc:"The review in which a second person agrees."`
	Asked    Act    `json:"asked" doc:"Its note is the reason."`
	Agreed   *Act   `json:"agreed,omitempty"`
}

// IsWithdrawn reports whether two people have withdrawn the report.
func (r Report) IsWithdrawn() bool { return r.Withdrawal != nil && r.Withdrawal.Agreed != nil }

// AwaitsWithdrawal reports whether one person has asked to withdraw the report, and nobody has answered.
func (r Report) AwaitsWithdrawal() bool { return r.Withdrawal != nil && r.Withdrawal.Agreed == nil }

// AskToWithdraw opens a review in which a second person agrees to withdraw a report that nobody has signed.
// Until then the report counts as before. The same request again changes nothing.
func (s *Service) AskToWithdraw(ctx context.Context, actor policy.Actor, reportID, reason string) error {
	reason = strings.TrimSpace(reason)
	return s.asReviewer(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		r, err := recordsIn(tx).report(reportID)
		if err != nil {
			return err
		}
		if err := cmp.Or(check.Required("reason", reason), check.Text("reason", reason, check.MaxNote)); err != nil {
			return err
		}
		switch earlier := r.Withdrawal; {
		case earlier != nil && earlier.Asked.By == actor.Name && earlier.Asked.Note == reason:
			return nil
		case r.IsWithdrawn():
			return r.withdrawnProblem()
		case earlier != nil:
			return problem.New(problem.Conflict, "already_asked",
				"%s has already asked to withdraw this report. Answer that request in the queue", earlier.Asked.By).
				With("review_id", earlier.ReviewID)
		}
		if err := recordsIn(tx).requireUnsigned(r); err != nil {
			return err
		}
		asked, err := review.Ask(tx, review.Terms{
			Kind:        review.Report,
			Key:         review.WithdrawalKey + ids.New(),
			About:       r.ID,
			Category:    Category,
			Title:       r.withdrawalTitle(),
			RequestedBy: actor.Name,
		}, r.reviewContent())
		if err != nil {
			return err
		}
		return tx.Append(r.ID, WithdrawalAsked{ReviewID: asked.ID, Reason: reason})
	})
}

func (r Report) withdrawalTitle() string { return "Withdraw " + r.described() }

func (r Report) withdrawnProblem() error {
	return problem.New(problem.Conflict, "withdrawn",
		"%s and %s have withdrawn this report", r.Withdrawal.Asked.By, r.Withdrawal.Agreed.By)
}

func (r records) requireUnsigned(of Report) error {
	signed, err := r.wasEverSigned(of)
	if err != nil {
		return err
	}
	if signed {
		return problem.New(problem.Conflict, "report_signed",
			"this report cannot be withdrawn, because a registered key signed it or a person signed it off. "+
				"Fix its findings with a later run, or accept them as risks")
	}
	return nil
}

// wasEverSigned counts a key that is revoked, and a sign-off that a later judgement has undone.
// Otherwise either would be a way to make a signed failure one that can be withdrawn.
func (r records) wasEverSigned(of Report) (bool, error) {
	if of.isSigned() {
		return true, nil
	}
	const query = "SELECT 1 FROM events WHERE stream = ? AND subject = ? AND type = ? LIMIT 1"
	return store.Value[bool](r, query, r.project, of.ID, SignedOff{}.EventType())
}

var withdrawalOptions = []review.Option{
	{
		Choice: review.Choice{ID: review.Approve, Label: "Withdraw the report"},
		Hint:   "It stays on record, but no longer counts for any finding or release.",
		Grants: true,
	},
	{Choice: review.Choice{ID: review.Reject, Label: "Keep the report"}, NeedsNote: true},
}

// requireAskerStands refuses the second person's agreement if the first could no longer give theirs.
func requireAskerStands(tx *store.Tx, asked review.Review) error {
	qualified, err := review.Qualified(tx, tx.Stream(), policy.ReviewExperiments, nil)
	if err != nil {
		return err
	}
	if !qualified[asked.RequestedBy] {
		return problem.New(problem.Conflict, "asker_left",
			"%s, who asked for this, no longer reviews experiments. Keep the report, then ask again", asked.RequestedBy)
	}
	return nil
}

func closeWithdrawal(tx *store.Tx, decided review.Review) error {
	if decided.State != review.Approved {
		return tx.Append(decided.About, ReportKept{Note: decided.Decision.Note})
	}
	r, err := recordReport(tx, decided.About, ReportWithdrawn{Note: decided.Decision.Note})
	if err != nil {
		return err
	}
	if err := review.Withdraw(tx, r.ReviewID, "the report was withdrawn"); err != nil {
		return err
	}
	if err := retractFailures(tx, r); err != nil {
		return err
	}
	if err := recheckFixes(tx, r.ID); err != nil {
		return err
	}
	return fixByLatestRun(tx, r.Plan.ID)
}

// keepSigned ends a request to withdraw a report that has just been signed, or signed off.
func keepSigned(tx *store.Tx, r Report) error {
	if !r.AwaitsWithdrawal() {
		return nil
	}
	const why = "somebody has signed it"
	if err := review.Withdraw(tx, r.Withdrawal.ReviewID, "the report is kept, since "+why); err != nil {
		return err
	}
	return tx.AppendAs(store.SystemActor, r.ID, ReportKept{Note: why})
}

// keepOnSignature makes sure that no withdrawal hides a signed failure, whichever came first.
// The caller must then bring the report's findings up to date.
func keepOnSignature(tx *store.Tx, r Report) error {
	switch {
	case !r.isSigned():
		return nil
	case r.IsWithdrawn():
		return tx.AppendAs(store.SystemActor, r.ID, ReportReinstated{})
	default:
		return keepSigned(tx, r)
	}
}

// resumeSignOff puts the latest run of a report's plan and release back in the queue, if it had been set aside.
// It is a reaction, so that the person who withdrew one report may sign off the one before it.
func resumeSignOff[T ReportWithdrawn | ReportReinstated](tx *store.Tx, e store.Event, _ T) error {
	of, err := recordsIn(tx).report(e.Subject)
	if err != nil {
		return err
	}
	latest, err := recordsIn(tx).latestRunFor(of.Release, of.Plan.ID)
	if err != nil {
		return err
	}
	if latest == nil || latest.SignOff != SignOffSuperseded {
		return nil
	}
	return askForSignOff(tx, *latest, fmt.Sprintf("%s/%d", latest.ID, e.Seq))
}
