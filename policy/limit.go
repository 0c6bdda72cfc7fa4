package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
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
	Per    string // The value of per, which is the agent's text. Store only a keyed hash of it.
	PerIs  string // What that value is, for a sentence: "customer". It is empty if there is no per.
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
	return cmp.Or(check.Between(field+".count", u.count(), 1, MostInWindow), positive(field+".window", u.window()))
}

func (u *UpTo) count() int { return *cmp.Or(u.Count, new(MostInWindow)) }

func (u *UpTo) window() duration.Duration {
	return *cmp.Or(u.Window, new(duration.Duration(duration.Day)))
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
	isList := r.per.tree.OutputType().Kind() == cel.ListKind
	if !isList && !r.per.mayGive(cel.IntType, cel.UintType, cel.DoubleType, cel.StringType) {
		return problem.Field(field, "must be a string, a number or a list of them, and gives a %s", r.per.tree.OutputType())
	}
	return nil
}

// lastName finds customer in action.args.customer.
var lastName = regexp.MustCompile(`^(?:\w+\.)*(\w+)$`)

func (r compiledRule) limit(values variables) (Limit, error) {
	limit := Limit{Rule: r.Name, Count: r.UpTo.count(), Total: r.UpTo.Total, Window: r.UpTo.window().Std()}
	if r.per == nil {
		return limit, nil
	}
	limit.PerIs = "value of " + r.UpTo.Per
	if name := lastName.FindStringSubmatch(r.UpTo.Per); name != nil {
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

func itemsOf(list traits.Lister) (items []ref.Val) {
	for i := range list.Size().(types.Int) {
		items = append(items, list.Get(i))
	}
	return items
}
