package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

// costLimit bounds one expression to a few milliseconds, since rules run while the project's writes wait.
const costLimit = 100_000

const variableNames = "action.name, action.args, category, irreversibility, budget_risk, budget, agent, vendor, " +
	"run_id and facts"

var environment = sync.OnceValue(func() *cel.Env {
	return must(cel.NewEnv(
		// The action's two parts are declared apart, so that a typo such as action.nmae is refused.
		cel.Variable("action.name", cel.StringType),
		cel.Variable("action.args", cel.DynType),
		cel.Variable("category", cel.StringType),
		cel.Variable("irreversibility", cel.StringType),
		cel.Variable("budget_risk", cel.DynType), // It is dynamic so that it compares with 100 as well as 100.0.
		cel.Variable("budget", cel.StringType),
		cel.Variable("agent", cel.StringType),
		cel.Variable("vendor", cel.StringType),
		cel.Variable("run_id", cel.StringType),
		cel.Variable("facts", cel.DynType),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.ASTValidators(cel.ValidateRegexLiterals()),
		ext.Strings(),
	))
})

// expression is one piece of CEL from a rule, ready to run.
type expression struct {
	tree    *cel.Ast
	program cel.Program
}

// compile checks an expression and gives it strict comparisons. An error calls it by what, such as "condition".
func compile(source, what string) (*expression, error) {
	tree, issues := environment().Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		character := first.Location.Column() + 1
		return nil, fmt.Errorf("is not a valid %s at character %d: %s", what, character, explain(first.Message))
	}
	return newExpression(tree, cel.CustomDecoratorV2(strictComparisons))
}

// lenient returns the expression with CEL's own comparisons, in which values of different types are just unequal.
func (e *expression) lenient() (*expression, error) { return newExpression(e.tree) }

func newExpression(tree *cel.Ast, options ...cel.ProgramOption) (*expression, error) {
	options = append(options, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	program, err := environment().Program(tree, options...)
	if err != nil {
		return nil, err
	}
	return &expression{tree: tree, program: program}, nil
}

// mayGive reports whether the expression has one of the types, or one that is known only when it runs.
func (e *expression) mayGive(types ...*cel.Type) bool {
	result := e.tree.OutputType()
	return result == cel.DynType || slices.Contains(types, result)
}

// reads reports whether the expression uses a variable. A nil expression uses none.
func (e *expression) reads(variable string) bool {
	if e == nil {
		return false
	}
	for _, reference := range e.tree.NativeRep().ReferenceMap() {
		if reference.Name == variable {
			return true
		}
	}
	return false
}

func (e *expression) evaluate(values variables) (ref.Val, error) {
	result, _, err := e.program.Eval(map[string]any(values))
	if err != nil {
		return nil, fmt.Errorf("%.200q", err.Error()) // The message may hold the agent's text.
	}
	return result, nil
}

// operatorHints gives advice for operators from other languages, which it knows by how CEL's messages quote them.
var operatorHints = []struct{ quoted, hint string }{
	{"at: '=", "to compare, write =="},
	{"at: '&", "for and, write &&"},
	{"at: '|", "for or, write ||"},
	{"input 'and'", "for and, write &&"},
	{"input 'or'", "for or, write ||"},
}

// explain puts one of CEL's messages in the terms of somebody who writes a rule.
func explain(message string) string {
	for _, operator := range operatorHints {
		if strings.Contains(strings.ToLower(message), operator.quoted) {
			return operator.hint
		}
	}
	if strings.HasPrefix(message, "undeclared reference") {
		return strings.TrimSuffix(message, " (in container '')") + " (a rule can use " + variableNames + ")"
	}
	return message
}
