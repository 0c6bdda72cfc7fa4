package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// MostInWindow is the most that one limit approves in its window. It bounds the work of checking a limit.
const MostInWindow = 10_000

// UpTo bounds a rule's automatic approvals over a sliding window.
type UpTo struct {
	Count  *int               `json:"count,omitempty" doc:"How many it approves."`
	Total  *money.Amount      `json:"total,omitempty" doc:"How much it approves in all. A person decides what has no amount."`
	Window *duration.Duration `json:"window,omitempty" doc:"24h by default."`
	Per    string             `json:"per,omitempty" doc:"CEL. Each value has a count and a total of its own."`
}

// Limit is a rule's UpTo as it applies to one review or call.
type Limit struct {
	Rule   string
	Count  int
	Total  *money.Amount
	Window time.Duration
	// Per is the value of the rule's per expression. It is the agent's text, so store only a keyed hash of it.
	Per string
	// PerIs names that value for a sentence, as in "customer". It is empty if the rule has no per.
	PerIs string
}

func (u *UpTo) validate(field string) error {
	switch {
	case u == nil:
		return nil
	case u.Count == nil && u.Total == nil:
		return problem.Field(field, "needs count, total or both")
	case u.Total != nil && *u.Total <= 0:
		return problem.Field(field+".total", "must be above zero")
	}
	return cmp.Or(
		check.Between(field+".count", u.count(), 1, MostInWindow),
		positive(field+".window", u.window()),
	)
}

func (u *UpTo) count() int {
	if u.Count == nil {
		return MostInWindow
	}
	return *u.Count
}

func (u *UpTo) window() duration.Duration {
	if u.Window == nil {
		return duration.Duration(duration.Day)
	}
	return *u.Window
}

func (r *compiledRule) compilePer() (err error) {
	if r.UpTo == nil || r.UpTo.Per == "" {
		return nil
	}
	field := r.field + ".up_to.per"
	r.per, err = compile(r.UpTo.Per, "expression")
	if err != nil {
		return problem.Field(field, "%v", err)
	}
	result := r.per.tree.OutputType()
	if result.Kind() != cel.ListKind && !r.per.mayGive(scalarTypes...) {
		return problem.Field(field, "must be a string, a number or a list of them, and gives a %s", result)
	}
	return nil
}

// lastSegment captures the last part of a dotted path, such as customer in action.args.customer.
var lastSegment = regexp.MustCompile(`^(?:\w+\.)*(\w+)$`)

// limit works out the rule's up_to for one review or call.
func (r compiledRule) limit(values variables) (Limit, error) {
	limit := Limit{Rule: r.Name, Count: r.UpTo.count(), Total: r.UpTo.Total, Window: r.UpTo.window().Std()}
	if r.per == nil {
		return limit, nil
	}
	limit.PerIs = "value of " + r.UpTo.Per
	if name := lastSegment.FindStringSubmatch(r.UpTo.Per); name != nil {
		limit.PerIs = strings.ReplaceAll(strings.TrimSuffix(name[1], "_id"), "_", " ")
	}
	value, err := r.per.evaluate(values)
	if err != nil {
		return Limit{}, fmt.Errorf("up_to.per: %w", err)
	}
	parts := []ref.Val{value}
	// Only a list that the rule itself builds is taken. If an argument could be one, ["c1"] would be a new customer.
	if r.per.tree.OutputType().Kind() == cel.ListKind {
		parts = itemsOf(value.(traits.Lister))
	}
	for _, part := range parts {
		text, ok := scalarText(part)
		if !ok {
			return Limit{}, fmt.Errorf("up_to.per is %s, and not a string or a number", typeName(part))
		}
		limit.Per += strconv.Quote(text)
	}
	return limit, nil
}
