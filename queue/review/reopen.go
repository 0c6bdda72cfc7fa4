package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Reopening says what is different as a review returns to the queue. All of it is optional.
type Reopening struct {
	Due
	Inputs map[string]string `json:"inputs,omitempty" doc:"The versions that the work now stands on."`
	Note   string            `json:"note,omitempty"`
}

// CanReopen says why the actor cannot put the review back in the queue, or returns nil.
// An agent cannot wear people down by asking again what they have refused.
func (r Review) CanReopen(actor policy.Actor, now time.Time) error {
	switch {
	case r.SupersededBy != "":
		return problem.New(problem.Conflict, "already_superseded", "a new version has replaced this review").
			With("superseded_by", r.SupersededBy)
	case !r.Kind.FromAgent() || (r.State == Approved && !r.Lapsed(now)):
		const format = "this review is %s, and cannot be reopened"
		return problem.New(problem.Conflict, "already_decided", format, r.State).With("state", r.State)
	case (r.State == Rejected || r.State == Answered) && !actor.IsPerson():
		const format = "this review was %s, so only a person can reopen it"
		return problem.New(problem.Forbidden, "forbidden", format, r.Ending())
	default:
		return cmp.Or(actor.Need(policy.Submit), r.mayOverrule(actor))
	}
}

// Reopen puts a closed approval back in the queue under its key, as a new revision with no votes.
// A person decides it, whatever the rules would approve. Reopening a pending review changes nothing.
func (s *Service) Reopen(ctx context.Context, actor policy.Actor, id string, reopening Reopening) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if err := requireSubmitter(tx, actor, review.Terms); err != nil {
			return err
		}
		if review.State == Pending {
			return nil
		}
		if err := review.CanReopen(actor, tx.Now()); err != nil {
			return err
		}
		if err := check.Text("note", reopening.Note, check.MaxNote); err != nil {
			return err
		}
		if err := tx.RequireSeen(review.Seen(), "since you read it, this review was %s", review.Ending()); err != nil {
			return err
		}
		return s.reopen(tx, review, reopening)
	})
}

// Seen stands for how a closed review ended, for Reopen and Cancel. See store.WithSeen.
func (r Review) Seen() string { return fmt.Sprintf("%d/%s", r.Revision, r.State) }

func (s *Service) reopen(tx *store.Tx, review Review, reopening Reopening) error {
	inputs := map[string]string{}
	maps.Copy(inputs, review.Inputs)
	maps.Copy(inputs, reopening.Inputs)
	if err := ValidateInputs(inputs); err != nil {
		return err
	}
	if err := RequireCurrentInputs(tx, tx.Stream(), reopening.Inputs); err != nil {
		return err
	}
	deadline, err := reopening.resolve(tx.Now(), review.OnDeadline)
	if err != nil {
		return err
	}
	content, err := requireContent(tx, review)
	if err != nil {
		return err
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	ruling, err := ruleAgain(rules, review, content)
	if err != nil {
		return err
	}
	if err := lapseOverruled(tx, review); err != nil {
		return err
	}
	review, err = record(tx, review.ID, Reopened{
		Demands:  demandsOf(ruling, rules.Version),
		Deadline: cmp.Or(deadline, review.renewedDeadline(tx.Now())),
		Inputs:   inputs,
		Note:     reopening.Note,
	})
	if err != nil {
		return err
	}
	review, err = reprice(tx, review, ruling.Terms, review.statedRisk())
	if err != nil {
		return err
	}
	_, err = s.routeAgain(tx, review, review.routedBy(rules.Policy, ruling.Route, tx.Now()))
	return err
}

// lapseOverruled ends the earlier approvals that a review's rejection, or other answer, has stopped. Reopening takes
// that answer off the review, but it is no yes, so it must not bring them back.
func lapseOverruled(tx *store.Tx, review Review) error {
	if review.State != Rejected && review.State != Answered {
		return nil
	}
	var where store.Where
	where.And("approved_digest <> '' AND approved_digest = ? AND moved_seq < ?", review.askedDigest(), review.MovedSeq)
	where.If(review.RunID != "", "run_id IN ('', ?)", review.RunID)
	earlier, err := selectReviews(tx, tx.Stream(), where.SQL()+" ORDER BY moved_seq", where.Args()...)
	if err != nil {
		return err
	}
	for _, approval := range earlier {
		valid := approval.State == Approved && approval.ValidUntil.After(tx.Now())
		if !valid || !approval.Asker().SameWork(review.Asker(), true) {
			continue
		}
		lapsed := Lapsed{Reason: "a later review of the same action was " + review.Ending()}
		if err := tx.AppendAs(store.SystemActor, approval.ID, lapsed); err != nil {
			return err
		}
	}
	return nil
}

// renewedDeadline keeps a deadline that is still ahead. If it has passed, the review gets as much time as it had
// before, and at least a minute.
func (r Review) renewedDeadline(now time.Time) time.Time {
	if r.Deadline.IsZero() || r.Deadline.After(now) {
		return r.Deadline
	}
	return now.Add(max(r.Deadline.Sub(r.OpenedAt), time.Minute))
}
