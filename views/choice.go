package views

import (
	"context"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// verb is a choice in words. The present follows "voted to", and the past follows a person's name.
type verb struct{ present, past string }

// choiceVerbs has the choices that Sluice itself offers.
var choiceVerbs = map[string]verb{
	review.Approve:        {"approve", "approved"},
	review.Reject:         {"reject", "rejected"},
	review.Answer:         {"send the answer", "sent the answer"},
	review.RequestChanges: {"ask for changes", "asked for changes"},
	budget.AddBudget:      {"add budget", "added budget"},
	budget.SwitchApproach: {"switch approach", "told the agent to try another way"},
	budget.ReduceScope:    {"reduce scope", "told the agent to do less"},
	budget.Cancel:         {"decline", "declined"},
	gate.Applied:          {"record that it was applied", "recorded that it was applied"},
	gate.NotApplied:       {"record that it was not applied", "recorded that it was not applied"},
	gate.Retry:            {"retry with the same key", "let the agent retry with the same key"},
	gate.Compensate:       {"undo it", "recorded that it was applied, and asked the agent to undo it"},
}

// choiceVerb words a choice on the review r, with the amount that was given, if any. r may be zero.
func choiceVerb(ctx context.Context, r review.Review, choice string, sum *money.Amount) verb {
	v := verbOn(r, choice)
	switch {
	case sum == nil:
		return v
	case choice == budget.AddBudget && budget.AsksForRefund(r):
		return verb{"record a refund of " + amount(ctx, *sum), "recorded a refund of " + amount(ctx, *sum)}
	case choice == budget.AddBudget:
		return verb{"add " + amount(ctx, *sum), "added " + amount(ctx, *sum)}
	default:
		cost := ", at a cost of " + amount(ctx, *sum)
		return verb{v.present + cost, v.past + cost}
	}
}

// verbOn follows the buttons, which name approve and reject after what they do on each kind of review.
func verbOn(r review.Review, choice string) verb {
	v, isKnown := choiceVerbs[choice]
	approves := choice == review.Approve
	switch {
	case !isKnown || r.IsAgentsChoice(choice):
		label := "“" + r.ChoiceLabel(choice) + "”"
		return verb{"choose " + label, "chose " + label}
	case r.DecidesWithdrawal():
		return pick(approves, verb{"withdraw the report", "withdrew the report"}, verb{"keep the report", "kept the report"})
	case choice == budget.AddBudget && budget.AsksForRefund(r):
		return verb{"record the refund", "recorded the refund"}
	case approves && r.Kind == review.Report:
		return verb{"sign off", "signed off"}
	case approves && r.Kind == review.Budget:
		return verb{"agree", "agreed"}
	case choice == review.Reject && (r.Kind == review.Budget || r.Kind == review.Question):
		return verb{"decline", "declined"}
	default:
		return v
	}
}

// endingWords says how a closed review ended. Where Sluice asked the question, it says what the person did.
func endingWords(ctx context.Context, r review.Review) string {
	switch {
	case r.SupersededBy != "":
		return "it " + roundEnding(r) + pick(r.SentBack(), ", and a new version replaced it", "")
	case r.Kind.FromAgent() || r.Decision == nil || r.Decision.Automatic:
		return r.Ending()
	case r.State == review.Cancelled || r.State == review.Stale:
		return r.Ending()
	default:
		return "decided by " + r.Decision.By + ", who " + choiceVerb(ctx, r, r.Decision.Choice, r.Decision.Amount).past
	}
}
