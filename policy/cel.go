package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

const (
	maxRules = 200
	// costLimit bounds one condition to a few milliseconds, since rules run while the project's writes wait.
	costLimit = 100_000
)

var environment = sync.OnceValue(func() *cel.Env {
	return must(cel.NewEnv(
		// Declared apart, so that a slip such as action.nmae is refused when the policy is applied.
		cel.Variable("action.name", cel.StringType),
		cel.Variable("action.args", cel.DynType),
		cel.Variable("category", cel.StringType),
		cel.Variable("irreversibility", cel.StringType),
		cel.Variable("budget_risk", cel.DynType), // so that it compares with 100 as well as 100.0
		cel.Variable("agent", cel.StringType),
		cel.Variable("vendor", cel.StringType),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.ASTValidators(cel.ValidateRegexLiterals()),
		ext.Strings(),
	))
})

type compiledRule struct {
	Rule
	program cel.Program
}

func compileRules(rules []Rule) ([]compiledRule, error) {
	if err := check.Count("rules", len(rules), maxRules); err != nil {
		return nil, err
	}
	compiled := make([]compiledRule, len(rules))
	for i, rule := range rules {
		field := fmt.Sprintf("rules[%d]", i)
		if err := rule.validate(field); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rules[:i], func(earlier Rule) bool { return earlier.Name == rule.Name }) {
			return nil, problem.Field(field+".name", "%q is taken by an earlier rule", rule.Name)
		}
		program, err := compile(rule.When)
		if err != nil {
			return nil, problem.Field(field+".when", "%v", err)
		}
		compiled[i] = compiledRule{rule, program}
	}
	return compiled, nil
}

func compile(condition string) (cel.Program, error) {
	tree, issues := environment().Compile(condition)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := explain(first.Message)
		return nil, fmt.Errorf("is not a valid condition at character %d: %s", first.Location.Column()+1, message)
	}
	if result := tree.OutputType(); result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("must be true or false, and gives a %s", result)
	}
	return environment().Program(tree, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
}

// slips are operators from other languages, as CEL's messages quote them.
var slips = []struct{ quoted, mend string }{
	{"at: '=", "to compare, write =="},
	{"at: '&", "for and, write &&"},
	{"at: '|", "for or, write ||"},
	{"input 'and'", "for and, write &&"},
	{"input 'or'", "for or, write ||"},
}

// explain puts one of CEL's messages in the terms of somebody who writes a rule.
func explain(message string) string {
	for _, slip := range slips {
		if strings.Contains(strings.ToLower(message), slip.quoted) {
			return slip.mend
		}
	}
	return strings.Replace(message, "(in container '')",
		"(a condition can use action.name, action.args, category, irreversibility, budget_risk, agent and vendor)", 1)
}

func (r compiledRule) holds(variables map[string]any) (bool, error) {
	result, _, err := r.program.Eval(variables)
	if err != nil {
		return false, fmt.Errorf("%.200q", err.Error()) // it may quote the agent's text
	}
	holds, ok := result.Value().(bool)
	if !ok {
		return false, errors.New("the condition gave neither true nor false")
	}
	return holds, nil
}

func (f Facts) variables() map[string]any {
	return map[string]any{
		"action.name":     f.Action,
		"action.args":     func() any { return decodeArgs(f.Args) }, // CEL calls it only if a rule looks
		"category":        f.Category,
		"irreversibility": string(f.Irreversibility),
		"budget_risk":     float64(f.BudgetRisk) / float64(money.Unit),
		"agent":           f.Agent,
		"vendor":          f.Vendor,
	}
}

func decodeArgs(raw json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var args any
	if decoder.Decode(&args) != nil || args == nil {
		return map[string]any{}
	}
	return withExactIntegers(args)
}

// withExactIntegers keeps whole numbers whole, so that a rule can tell large IDs apart.
func withExactIntegers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if signed, err := value.Int64(); err == nil {
			return signed
		}
		if unsigned, err := strconv.ParseUint(value.String(), 10, 64); err == nil {
			return unsigned
		}
		nearest, _ := value.Float64() // out of range is infinity, which compares as it should
		return nearest
	case []any:
		for i, item := range value {
			value[i] = withExactIntegers(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withExactIntegers(item)
		}
	}
	return value
}
