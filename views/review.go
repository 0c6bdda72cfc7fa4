package views

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
)

// Review is one review, as one person sees it.
type Review struct {
	review.Detail
	Standing   review.Standing
	History    queue.History
	Files      Files
	Rounds     []review.Detail // the rounds that it has superseded, latest first
	BatchSize  int64           // how many it could be compared with, itself included
	StaleInput error           // set if an input has moved on
	StaleArgs  string          // what the person had typed over arguments that a colleague has since replaced
	Panel      templ.Component // what another slice has to show about it, or nil

	Surroundings     queue.Surroundings
	RelatedAllowance *review.AllowanceDetail // the one that it gave or that approved it, or nil
}

func undoBadge(level risk.Level) Badge {
	switch level {
	case risk.Irreversible:
		return Badge{"Cannot be undone", Red}
	case risk.Costly:
		return Badge{"Costly to undo", Neutral}
	default:
		return Badge{"Can be undone", Neutral}
	}
}

// showsDeadline is false once a review has closed in time, since its deadline then means nothing.
func (r Review) showsDeadline() bool {
	return !r.Deadline.IsZero() && (r.State == review.Pending || r.State == review.Expired)
}

func (r Review) deadlineLabel(now time.Time) string {
	switch {
	case r.State == review.Pending && !r.Deadline.After(now):
		return "Overdue, was due"
	case r.State == review.Pending && r.OnDeadline == review.Expire:
		return "Expires"
	case r.State == review.Expired:
		return "Expired"
	default:
		return "Due"
	}
}

// askerWords names who asked, and for whom if that is somebody else.
func askerWords(r review.Review) string {
	asker := policy.NameOf(r.SubmittedBy)
	if r.RequestedBy == "" || r.SubmittedBy == string(policy.Person)+":"+r.RequestedBy {
		return asker
	}
	return asker + " for " + Visible(r.RequestedBy)
}

// author says whose words the summary and evidence are.
func (r Review) author() string {
	switch kind, name, _ := strings.Cut(r.SubmittedBy, ":"); {
	case !r.Kind.FromAgent():
		return "Evidence"
	case r.Vendor != "": // Only the gateway can name a vendor here, and it takes no summary or evidence from its caller.
		return "What the gateway knows"
	case kind == string(policy.Person):
		return "Evidence, as written by " + name
	default:
		return "Evidence, as written by the agent"
	}
}

func (r Review) path(verb string) string { return review.Path(r.ID) + verb }

func (r Review) offers(has func(review.Option) bool) bool {
	return slices.ContainsFunc(r.Standing.Options, has)
}

func (r Review) canApprove() bool {
	return r.offers(func(o review.Option) bool { return o.ID == review.Approve })
}

func (r Review) suggestedAmount() string {
	if i := slices.IndexFunc(r.Standing.Options, func(o review.Option) bool { return o.Suggested > 0 }); i >= 0 {
		return r.Standing.Options[i].Suggested.String()
	}
	return ""
}

func (r Review) amountHint() string {
	if i := slices.IndexFunc(r.Standing.Options, func(o review.Option) bool { return o.NeedsAmount }); i >= 0 {
		return "Needed for “" + r.Standing.Options[i].Label + "”."
	}
	return "Fill this in only if the real cost differs from the amount held."
}

func (r Review) notePlaceholder() string {
	var labels []string
	for _, option := range r.Standing.Options {
		if option.NeedsNote {
			labels = append(labels, strings.ToLower(option.Label))
		}
	}
	switch len(labels) {
	case 0:
		return "Note (optional)"
	case len(r.Standing.Options):
		return "Note (required)"
	default:
		return "Note (needed to " + strings.Join(labels, " or ") + ")"
	}
}

// ruleEffects puts what a rule asks for into words.
func ruleEffects(e policy.Effects) string { return commasAnd(effectPhrases(e)) }

func effectPhrases(e policy.Effects) (parts []string) {
	addIf := func(applies bool, part string) {
		if applies {
			parts = append(parts, part)
		}
	}
	atLeast := pick(e.Irreversibility == risk.Irreversible, "", "at least ")
	addIf(e.Deny, "denies it")
	addIf(e.Irreversibility != "", "treats it as "+atLeast+string(e.Irreversibility))
	addIf(e.Quorum > 1, fmt.Sprintf("asks for %d approvers", e.Quorum))
	addIf(e.Quorum == 1, "asks for a person")
	addIf(len(e.Roles) > 0, "asks for the role "+policy.JoinRoles(e.Roles))
	addIf(e.Individual, "keeps it out of batches")
	addIf(e.RequireApproval, "requires an approval at the gate")
	addIf(e.RequireBudget, "requires a budget at the gate")
	addIf(e.AutoApprove, "approves it, unless another rule or a limit needs a person")
	return parts
}

// commasAnd joins phrases as a sentence does: "a, b and c".
func commasAnd(phrases []string) string {
	last := len(phrases) - 1
	if last < 1 {
		return strings.Join(phrases, "")
	}
	return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
}

// ruleWords says what a rule did to the review.
func (r Review) ruleWords(ctx context.Context, rule policy.Match) string {
	parts := r.routingWords(ctx, rule.Name)
	if rule.Name == r.Price.Rule {
		parts = append(parts, priceWords(ctx, r.Price.Cost, r.Price.Budget))
	}
	parts = append(parts, effectPhrases(rule.Effects)...)
	return cmp.Or(commasAnd(parts), "sets its terms at the gate")
}

func priceWords(ctx context.Context, cost *money.Amount, budget string) string {
	if cost == nil {
		return "pays for it from budget " + Visible(budget)
	}
	return "sets its cost to " + amount(ctx, *cost) + " from budget " + Visible(budget)
}
