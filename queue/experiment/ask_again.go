package experiment

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Refusal is a refused sign-off that somebody has asked for again. A report has one until it is signed off.
type Refusal struct {
	Refused    Act `json:"refused"`
	AskedAgain Act `json:"asked_again"`
}

// AskedAgain records why a report whose sign-off was refused should be looked at once more.
type AskedAgain struct {
	Reason string `json:"reason"`
}

func (AskedAgain) EventType() string { return "report.asked_again" }

func (c AskedAgain) Describe() string {
	return store.WithNote("asked again for the rejected sign-off", c.Reason)
}

func (c AskedAgain) apply(r *Report, e store.Event) {
	next := Refusal{Refused: *r.Decision, AskedAgain: *actOf(e, c.Reason)}
	// Whoever may not overrule a colleague gains nothing by refusing the report too, and asking once more.
	if asker := next.AskedAgain.By; asker == next.Refused.By && r.Overrules(asker) {
		next.Refused = r.Refusal.Refused
	}
	r.Refusal = &next
}

// AskAgain puts a report whose sign-off was refused back in the queue. The same request again changes nothing.
func (s *Service) AskAgain(ctx context.Context, actor policy.Actor, reportID, reason string) error {
	reason = strings.TrimSpace(reason)
	return s.asReviewer(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		r, err := recordsIn(tx).report(reportID)
		if err != nil {
			return err
		}
		if err := cmp.Or(check.Required("reason", reason), check.Text("reason", reason, check.MaxNote)); err != nil {
			return err
		}
		repeats := r.Refusal != nil && r.Refusal.AskedAgain.By == actor.Name && r.Refusal.AskedAgain.Note == reason
		switch {
		case r.IsWithdrawn():
			return r.withdrawnProblem()
		case r.SignOff == SignOffPending && repeats:
			return nil
		case r.SignOff != SignOffRejected:
			return problem.New(problem.Conflict, "not_refused",
				"you can ask again only after a sign-off is rejected, and %s", signOffWords[r.SignOff])
		}
		if err := tx.RequireSeen(r.ReviewID, "the sign-off was rejected again after you opened this page"); err != nil {
			return err
		}
		return tx.Append(r.ID, AskedAgain{Reason: reason})
	})
}

var signOffWords = map[SignOffState]string{
	SignOffPending:    "this one still waits for a reviewer",
	SignOffGiven:      "this report is signed off",
	SignOffSuperseded: "a later run has replaced this report",
}

// Overrules reports whether a person would, by signing off, overturn a colleague's refusal all alone.
// Whoever asked again cannot sign off, unless the refusal was their own.
func (r Report) Overrules(person string) bool {
	return r.Refusal != nil && r.Refusal.AskedAgain.By == person && r.Refusal.Refused.By != person
}

// reopenSignOff is a reaction, so that it is Sluice who asks, and Overrules alone says who may answer.
func reopenSignOff(tx *store.Tx, e store.Event, _ AskedAgain) error {
	r, err := recordsIn(tx).report(e.Subject)
	if err != nil {
		return err
	}
	return askForSignOff(tx, r, fmt.Sprintf("%s/%d", r.ID, e.Seq))
}
