package review

import (
	"slices"
	"time"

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
