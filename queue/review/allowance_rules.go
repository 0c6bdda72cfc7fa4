package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
)

// The functions of this file are pure. Each reason that they give continues the word "because".

// whyNeverAllowed says why an allowance can neither start from a review nor cover it. It is empty if one can.
func (d Detail) whyNeverAllowed() string {
	switch {
	case d.Kind != Approval || d.Action == "":
		return "it is not the approval of an action"
	case d.RunID == "":
		return "it names no run"
	case d.Irreversibility == risk.Irreversible:
		return "it cannot be undone"
	case d.Quorum > 1:
		return "it needs more than one person"
	case d.Individual || slices.Contains(singleCategories, strings.ToLower(strings.TrimSpace(d.Category))):
		return "each review like it is decided on its own"
	case !describe(d.Content.Facts).plain:
		return "its command is more than plain words"
	default:
		return ""
	}
}

// whyNotCover says why the allowance does not reach as far as a review of its own token, run, action and values.
// It is empty if it does.
func (a Allowance) whyNotCover(d Detail, currency string) string {
	if why := d.whyNeverAllowed(); why != "" {
		return why
	}
	for _, rule := range seenRules(d.Rules) {
		if !slices.Contains(a.Rules, rule) {
			return "rule " + rule.Name + " did not apply like this to the review that was approved"
		}
	}
	switch {
	case d.Supersedes != "":
		return "it replaces an earlier review, so a person must read it"
	case d.Irreversibility.AtLeast(a.Irreversibility) != a.Irreversibility:
		return "it is harder to undo than the review that was approved"
	case a.Shell && describe(d.Content.Facts).kind != shellCall:
		return "it does not say that its command is plain words"
	case a.countIsUsed():
		return "the allowance is used up"
	default:
		return a.whyNotPay(d.Terms, currency)
	}
}

// whyNotPay compares a review's amount with what is left of the total. An allowance with no total covers no more, each
// time, than the amount that the person approved.
func (a Allowance) whyNotPay(t Terms, currency string) string {
	switch {
	case t.BudgetRisk == nil && (a.Total != nil || a.Amount != nil):
		return "it names no amount"
	case a.Total != nil && (a.Spent >= *a.Total || t.AtRisk() > *a.Total-a.Spent):
		return fmt.Sprintf("only %s is left of the allowance's total", (*a.Total - a.Spent).Format(currency))
	case a.Total == nil && t.AtRisk() > (Terms{BudgetRisk: a.Amount}).AtRisk():
		return "it puts more money at risk than the review that was approved"
	default:
		return ""
	}
}

func seenRules(matches []policy.Match) []SeenRule {
	var seen []SeenRule
	for _, match := range matches {
		seen = append(seen, SeenRule{Name: match.Name, Failed: match.Error != ""})
	}
	return seen
}

// These are kinds of call that a coding agent's hook names in a review's facts.
const (
	shellCall = "shell"
	readCall  = "read"
	editCall  = "edit"
)

// description is the part of a review's facts that allowances go by.
type description struct {
	kind string
	// plain is false for a shell line whose text does not tell what it will run, or that is not said to be plain.
	plain bool
}

func describe(facts json.RawMessage) description {
	fields := fieldsOf(facts)
	var d description
	_ = json.Unmarshal(fields["kind"], &d.kind) // Anything but a string names no kind.
	plainness := policy.PlainnessOf(facts)
	d.plain = plainness == policy.Plain || (plainness == policy.PlainUnstated && d.kind != shellCall)
	return d
}

// fieldsOf reads the top level of a JSON object. Any other value has no fields.
func fieldsOf(object json.RawMessage) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return nil
	}
	return fields
}

// pickArguments keeps the named arguments. An absent one stays absent, which is not the same as null.
// Names that differ only in case are kept too, since some programs would read "Command" in place of "command".
func pickArguments(args json.RawMessage, names []string) map[string]json.RawMessage {
	picked := map[string]json.RawMessage{}
	maps.Copy(picked, fieldsOf(args))
	maps.DeleteFunc(picked, func(key string, _ json.RawMessage) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
	})
	return picked
}

// hasCost reports whether the agent or a rule has put a price on the review.
func (r Review) hasCost() bool { return r.AtRisk() > 0 || r.Price.Cost != nil }
