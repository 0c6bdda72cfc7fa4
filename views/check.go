package views

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// Check is the second look before a decision that cannot be undone, or that changes the arguments.
// All that it says of what will follow comes from Rehearsed.
type Check struct {
	Review
	Option    review.Option
	Ballot    review.Ballot
	Typed     url.Values // These are the controls in which the answer or the arguments were typed.
	Place     Place
	Rehearsed review.Consequence
	Outcome   *OutcomeChange // It is nil unless the review is of an unknown outcome.
	Again     bool           // The person has confirmed a check page whose consequence had changed.
	Allowing  Allowing
}

// OutcomeChange is an action in doubt, and the same action after a rehearsal of an operator's choice.
type OutcomeChange struct{ Before, After gate.Action }

func (c Check) edits() bool { return len(c.Ballot.Args) > 0 }

func (c Check) grave() bool { return c.Rehearsed.After.Irreversibility == risk.Irreversible }

// isAnswer reports whether the choice is one of the agent's own, which approves nothing.
func (c Check) isAnswer() bool { return c.Kind == review.Approval && c.Option.ID != review.Approve }

// Needed reports whether the decision is one that has a check page.
func (c Check) Needed() bool {
	if c.Rehearsed.Repeat {
		return false
	}
	grantsForGood := c.Kind == review.Approval && c.Option.Grants && c.grave()
	return grantsForGood || c.edits() || c.Option.NeedsCheck
}

// act returns the label of the button, which says what pressing it does.
func (c Check) act() string {
	switch {
	case c.edits():
		return "Approve " + c.Action + " with my changes"
	case c.Option.ID == review.Approve && c.Action != "":
		return "Approve " + c.Action
	case c.Kind == review.Plan || c.Kind == review.Report:
		return c.Option.Label
	default:
		return c.Option.Label + ": " + c.Title
	}
}

// newRules lists the rules that hold only for the edited arguments.
func (c Check) newRules() []policy.Match {
	return slices.DeleteFunc(slices.Clone(c.Rehearsed.After.Rules), func(rule policy.Match) bool {
		return slices.ContainsFunc(c.Rules, func(old policy.Match) bool { return old.Name == rule.Name })
	})
}

// after is the review as the decision would leave it.
func (c Check) after() Review { return Review{Detail: c.Rehearsed.After} }

// consequence says what follows from the decision.
func (c Check) consequence(ctx context.Context) string {
	forGood := pick(c.grave(), ", and that cannot be undone", "")
	switch {
	case c.Outcome != nil:
		return c.Outcome.consequence(ctx)
	case c.Kind == review.Question:
		return "The agent is given this answer at once, and what it does with it cannot be undone."
	case c.isAnswer():
		return c.answerConsequence(ctx)
	case c.handsOver(ctx):
		return "With your changes, the team " + c.Rehearsed.After.Team + " decides it. You are not approving it."
	case c.StaleInput != nil:
		return "Your approval will be recorded, but the gate will refuse the action, because an input has a newer version."
	case !c.Rehearsed.Closes():
		const format = "Yours makes %s approvals. When all are given, the agent goes ahead%s."
		return fmt.Sprintf(format, VoteCount(frameOf(ctx), c.Rehearsed.After.Review), forGood)
	case c.Option.Hint != "":
		return c.Option.Hint
	default:
		return "The agent goes ahead at once" + forGood + "."
	}
}

// answerConsequence is for one of the agent's own choices. Only the agent knows what it will make of that.
func (c Check) answerConsequence(ctx context.Context) string {
	const noApproval = " It is not an approval. The agent decides what to do with it."
	answer := "the answer “" + Visible(c.Option.Label) + "”"
	if c.Rehearsed.Closes() {
		return "The agent is given " + answer + " at once." + noApproval
	}
	return "Yours makes " + VoteCount(frameOf(ctx), c.Rehearsed.After.Review) + " votes for " + answer + "." + noApproval
}

// VoteCount says how far the person's own vote has brought a pending review: "1 of 2".
func VoteCount(frame Frame, r review.Review) string {
	agreeing := 0
	for _, vote := range r.Votes {
		if vote.By == frame.Actor.Name {
			agreeing = frame.Voters.Agreeing(r, vote)
		}
	}
	return fmt.Sprintf("%d of %d", agreeing, r.Quorum)
}

// callsAgain reports whether the choice lets the agent make the call once more.
func (o OutcomeChange) callsAgain() bool {
	return o.After.State() == gate.Failed && o.After.AttemptsLeft()
}

// consequence says what the choice does to the action's money, and what its agent does next.
func (o OutcomeChange) consequence(ctx context.Context) string {
	money := ""
	if spent := o.After.Spent - o.Before.Spent; spent > 0 {
		money = amount(ctx, spent) + " is recorded as spent. "
	} else if released := o.Before.Held() - o.After.Held(); released > 0 {
		money = "The hold of " + amount(ctx, released) + " is released. "
	}
	switch {
	case o.After.CompensationAsked():
		return money + "The agent is asked to undo it as a new action."
	case o.callsAgain():
		return money + "The agent may call again. If it was applied after all, it happens twice."
	default:
		return money + actionStanding(o.After)
	}
}

// act returns the label of the button, which says what pressing it does.
func (o OutcomeChange) act() string {
	switch {
	case o.After.CompensationAsked():
		return "Ask its agent to undo it"
	case o.callsAgain():
		return "Let its agent call again"
	default:
		return "Record the outcome"
	}
}
