package views

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// AllowFields are the fields with which the decision form asks for an allowance. Each has the name under which the
// command reports a problem with it.
var AllowFields = []string{"allow", "allow.same", "allow.for", "allow.count", "allow.total"}

// These are the values of the field allow. With none, the approval is for one review only.
const (
	AllowExact  = "exact"
	AllowAny    = "any"
	AllowPicked = "picked" // The field allow.same names the arguments.
	AllowSame   = "same:"  // The name of one argument follows.
)

// Allowing is the allowance that a ballot on a check page asks for, as it was typed.
type Allowing = url.Values

// Allowances is the list of a project's allowances.
type Allowances struct {
	store.Page[review.AllowanceDetail]
	Filter review.AllowanceFilter
}

func (a Allowances) link(state, cursor string) string {
	return Link("/allowances", "state", state, "run_id", a.Filter.RunID, "q", a.Filter.Words, "cursor", cursor)
}

func (a Allowances) tabs() []tab {
	all := a.Filter.State == review.AllAllowances
	return []tab{
		{label: "Active", href: a.link("", ""), current: !all},
		{label: "All", href: a.link(review.AllAllowances, ""), current: all},
	}
}

func (a Allowances) pages() (first, next string) {
	return pick(a.Filter.Cursor != "", a.link(a.Filter.State, ""), ""),
		pick(a.Next != "", a.link(a.Filter.State, a.Next), "")
}

// allowanceChoices returns false unless this person can approve the review, and an allowance can start from it.
func (r Review) allowanceChoices(ctx context.Context) (review.AllowanceChoices, bool) {
	if !r.canApprove() {
		return review.AllowanceChoices{}, false
	}
	return r.AllowanceChoices(frameOf(ctx).Policy.Reviews)
}

// allowanceLengths offers the usual lengths that the policy allows, and its longest. It also returns the default.
func allowanceLengths(ctx context.Context) (options []option, initial string) {
	longest := frameOf(ctx).Policy.Reviews.AllowFor.Std()
	lengths := []time.Duration{15 * time.Minute, time.Hour, 4 * time.Hour, 8 * time.Hour}
	lengths = slices.DeleteFunc(lengths, func(length time.Duration) bool { return length >= longest })
	for _, length := range append(lengths, longest) {
		options = append(options, option{duration.Duration(length).String(), lengthWords(length)})
	}
	return options, duration.Duration(min(time.Hour, longest)).String()
}

// lengthWords spells out a length of time without rounding it.
func lengthWords(length time.Duration) string {
	switch {
	case length%time.Hour == 0:
		return words.Count(int(length/time.Hour), "hour")
	case length%time.Minute == 0:
		return words.Count(int(length/time.Minute), "minute")
	default:
		return length.String()
	}
}

// argumentText is one argument's value, as actionBlock shows it.
func argumentText(args json.RawMessage, name string) string {
	list, _ := arguments(args)
	i := slices.IndexFunc(list, func(a argument) bool { return a.name == name })
	if i < 0 {
		return ""
	}
	return list[i].value
}

// sameWords says which arguments an allowance holds fixed. A nil list stands for all of them.
func sameWords(same []string) string {
	switch {
	case same == nil:
		return "with exactly the same arguments"
	case len(same) == 0:
		return "with any arguments"
	default:
		return "with the same " + Visible(strings.Join(same, " and ")) + " (other arguments may change)"
	}
}

// allowingWords says, on a check page, what the ballot's allowance will cover.
func (c Check) allowingWords(ctx context.Context) string {
	allow := c.Ballot.Allow
	count := "any number of"
	if allow.Count != nil {
		count = fmt.Sprint("up to ", *allow.Count)
	}
	text := fmt.Sprintf("For %s, you also allow %s more %s from %s in this run, %s",
		lengthWords(allow.For.Std()), count, Visible(c.Action), policy.NameOf(c.SubmittedBy), sameWords(allow.Same))
	if allow.Total != nil {
		text += ", for at most " + amount(ctx, *allow.Total) + " in total"
	}
	return text + "." + pick(c.edits(), " The values are those after your changes.", "")
}

// AllowanceFlash is the message after an approval that gave an allowance.
func AllowanceFlash(approved review.Review, allow review.Allow) string {
	return fmt.Sprintf("Approved, with an allowance for %s: %s", lengthWords(allow.For.Std()), approved.Title)
}

func allowanceBadge(a review.Allowance, now time.Time) Badge {
	switch a.State(now) {
	case review.AllowanceActive:
		return Badge{"Active", Green}
	case review.AllowanceUsedUp:
		return Badge{Label: "Used up"}
	default:
		return Badge{Label: words.Capitalized(a.State(now))}
	}
}

// allowanceUse says how much of an allowance has been used and, while that matters, what is left.
func allowanceUse(ctx context.Context, a review.Allowance) string {
	used := "Used " + words.Count(a.Used, "time")
	if !a.InForce(frameOf(ctx).Now) {
		return used
	}
	countLeft, totalLeft := "no limit on how often", ""
	if a.Count > 0 {
		countLeft = fmt.Sprintf("%d of %d left", a.Count-a.Used, a.Count)
	}
	if a.Total != nil {
		totalLeft = amount(ctx, *a.Total-a.Spent) + " of " + amount(ctx, *a.Total) + " left"
	} else if a.Amount != nil {
		totalLeft = "at most " + amount(ctx, *a.Amount) + " each"
	}
	return dotted(used, countLeft, totalLeft)
}
