package review

import (
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
)

// AllowanceChoices is what a form can offer to somebody who is about to approve a review.
// It only suggests: the ballot is checked like any other.
type AllowanceChoices struct {
	// Command or File names the argument that says what a coding agent's call is about, if the review is of one.
	Command, File string
	// AnyArguments is set where freeing every argument is a usual thing to want.
	AnyArguments bool
	// Arguments lists the names that a person may pick from. It is empty if there is nothing to pick between.
	Arguments []string
	// HasCost means that an allowance which frees an argument needs a total.
	HasCost bool
}

// AllowanceChoices returns false if no allowance can start from the review.
func (d Detail) AllowanceChoices(rules policy.Reviews) (AllowanceChoices, bool) {
	if d.whyNoAllowance(rules) != "" {
		return AllowanceChoices{}, false
	}
	names := slices.Sorted(maps.Keys(fieldsOf(d.Content.Args)))
	firstOf := func(wanted ...string) string {
		for _, name := range wanted {
			if slices.Contains(names, name) {
				return name
			}
		}
		return ""
	}
	choices := AllowanceChoices{HasCost: d.hasCost()}
	switch describe(d.Content.Facts).kind {
	case shellCall:
		choices.Command = firstOf(commandArgument)
	case readCall, editCall:
		choices.File = firstOf("file_path", "path")
		choices.AnyArguments = true
	}
	if choices.Command == "" && choices.File == "" && len(names) > 1 && len(names) <= maxSameArguments {
		choices.Arguments = slices.DeleteFunc(names, func(name string) bool { return check.Key("", name) != nil })
	}
	return choices, true
}
