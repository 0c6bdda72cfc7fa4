package review

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Cause says why a review was escalated.
type Cause string

// The causes of an escalation.
const (
	Unanswered Cause = "unanswered" // The step's open time passed.
	Closed     Cause = "closed"     // Nobody who could decide works again before the rule's deadline.
	TooFew     Cause = "too_few"    // The people present could not finish the review.
	ByHand     Cause = "by_hand"
)

// Escalated records that one more team may decide a review.
type Escalated struct {
	Team  string `json:"team"`
	Cause Cause  `json:"cause"`
	Note  string `json:"note,omitempty"`
}

func (Escalated) EventType() string { return "review.escalated" }

func (e Escalated) Describe() string {
	description := "escalated the review to the team " + e.Team
	switch e.Cause {
	case Unanswered:
		return description + ", because nobody had decided it in time"
	case Closed:
		return description + ", because its deadline comes before the next working hours"
	case TooFew:
		return description + ", because too few people are present to decide it"
	default:
		return store.WithNote(description, e.Note)
	}
}

func (e Escalated) apply(r *Review, event store.Event) {
	r.Steps = slices.DeleteFunc(slices.Clone(r.Steps), func(step Step) bool { return step.Team == e.Team })
	if len(r.Steps) == 0 {
		r.Steps = nil
	}
	r.EscalatedTo = append(slices.Clone(r.EscalatedTo), e.Team)
	r.EscalatedBy = ""
	if e.Cause == ByHand {
		r.EscalatedBy = policy.NameOf(event.Actor)
	}
	r.widenAudience()
}

// routingDue is the column of that name: when time alone next changes the routing of a pending review, or zero.
func (r Review) routingDue() time.Time {
	switch {
	case r.State != Pending:
		return time.Time{}
	case len(r.Steps) > 0 && (!r.Expires || r.Steps[0].At.Before(r.RuleDeadline)):
		return r.Steps[0].At
	case r.Expires:
		return r.RuleDeadline
	default:
		return time.Time{}
	}
}

// settleSteps records what time has made true of a pending review's routing: the steps that are due, or its end at
// the rule's deadline.
func settleSteps(tx *store.Tx, review Review) (Review, error) {
	if review.State == Pending && review.Expires && !tx.Now().Before(review.RuleDeadline) {
		return observe(tx, review.ID, TimedOut{})
	}
	for review.State == Pending && len(review.Steps) > 0 && !tx.Now().Before(review.Steps[0].At) {
		escalated := Escalated{Team: review.Steps[0].Team, Cause: Unanswered}
		if review.Steps[0].Early {
			escalated.Cause = Closed
		}
		var err error
		review, err = observe(tx, review.ID, escalated)
		if err != nil {
			return Review{}, err
		}
	}
	return review, nil
}

// sweepSteps takes the steps that are due.
func (s *Service) sweepSteps(ctx context.Context, project string) error {
	const query = `SELECT id FROM reviews WHERE project = ? AND routing_due > 0 AND routing_due <= ?
		ORDER BY routing_due LIMIT ?`
	return s.settleDue(ctx, project, query)
}

// Escalation asks to take a review's next step early.
type Escalation struct {
	Team string `json:"team,omitempty" doc:"The team of the next step, as you read it. Needed to take a second step yourself."`
	Note string `json:"note,omitempty"`
}

// Escalate takes a review's next step now, for somebody who may decide it. The same request again changes nothing.
func (s *Service) Escalate(ctx context.Context, actor policy.Actor, id string, e Escalation) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if _, err := s.requireDecider(tx, actor, review); err != nil {
			return err
		}
		if err := cmp.Or(check.Line("team", e.Team, check.MaxKey), check.Text("note", e.Note, check.MaxNote)); err != nil {
			return err
		}
		if slices.Contains(review.EscalatedTo, e.Team) || (e.Team == "" && review.EscalatedBy == actor.Name) {
			return nil
		}
		if err := review.mayEscalate(actor); err != nil {
			return store.Refuse(err)
		}
		next := review.Steps[0].Team
		if e.Team != "" && e.Team != next {
			return store.Refuse(problem.Changed("the next step is to the team %s, and not to %s", next, e.Team))
		}
		return tx.Append(id, Escalated{Team: next, Cause: ByHand, Note: e.Note})
	})
}

// mayEscalate says why somebody who may decide the review cannot take its next step, or returns nil.
func (r Review) mayEscalate(actor policy.Actor) error {
	switch {
	case r.State != Pending:
		return r.tooLate()
	case len(r.Steps) == 0:
		return problem.New(problem.Conflict, "no_step_left", "the rules name no other team for this review")
	case r.askedBy(actor.String()):
		return problem.New(problem.Forbidden, "self_approval",
			"%s asked for this, so someone else must choose who decides it", actor.Name)
	default:
		return nil
	}
}
