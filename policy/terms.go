package policy

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// Terms is what the rules set in place of the agent's word. A field is zero if no rule sets it.
type Terms struct {
	// Cost is the highest of the rules' costs. If the agent states a higher figure, that one counts.
	Cost   *money.Amount
	Budget string
	// MaxAttempts is the lowest number that any rule allows.
	MaxAttempts int
	// Rule names the rule that set the cost or, if none did, the budget.
	Rule string
	// Refusal says why no terms can be set: a cost cannot be worked out, or two budgets are named.
	Refusal error

	// rules names all the rules that set a budget.
	rules []string
}

// Applied returns the facts with the cost and the budget that the rules set.
func (t Terms) Applied(facts Facts) Facts {
	if t.Cost != nil {
		facts.BudgetRisk = max(facts.BudgetRisk, *t.Cost)
	}
	facts.Budget = cmp.Or(t.Budget, facts.Budget)
	return facts
}

// AtRisk is the higher of the rules' cost and the amount that the agent stated. It is nil if there is neither.
func (t Terms) AtRisk(stated *money.Amount) *money.Amount {
	if t.Cost == nil || (stated != nil && *stated >= *t.Cost) {
		return stated
	}
	return t.Cost
}

// add merges in the terms of a rule that matched. namedBudget is the budget that the agent named, or empty.
func (t *Terms) add(rule compiledRule, namedBudget string, values variables) {
	if rule.MaxAttempts > 0 {
		t.MaxAttempts = min(rule.MaxAttempts, cmp.Or(t.MaxAttempts, MostAttempts))
	}
	if rule.Budget == "" {
		return
	}
	t.rules = append(t.rules, rule.Name)
	if t.Refusal != nil {
		return // The first refusal is the one that the agent is given.
	}
	if err := t.setBudget(rule, namedBudget); err != nil {
		t.Refusal = err
		return
	}
	if rule.cost != nil {
		t.Refusal = t.raiseCost(rule, values)
	}
}

func (t *Terms) setBudget(rule compiledRule, named string) error {
	mismatch := func(format string, args ...any) error {
		return problem.New(problem.Invalid, "budget_mismatch", format, args...).At("budget").With("rule", rule.Name)
	}
	switch {
	case t.Budget != "" && t.Budget != rule.Budget:
		return mismatch("rule %s pays for this from budget %s, and rule %s from %s; an admin must change one of them",
			t.Rule, t.Budget, rule.Name, rule.Budget)
	case named != "" && named != rule.Budget:
		return mismatch("rule %s pays for this from budget %s, and the call names %s; leave budget out",
			rule.Name, rule.Budget, named)
	}
	t.Budget = rule.Budget
	t.Rule = cmp.Or(t.Rule, rule.Name)
	return nil
}

func (t *Terms) raiseCost(rule compiledRule, values variables) error {
	cost, err := rule.cost.amount(values)
	if err != nil {
		const format = "rule %s cannot work out the cost from %s: %v; check the action's arguments"
		refusal := problem.New(problem.Invalid, "cost_unknown", format, rule.Name, rule.Cost, err)
		return refusal.At("action.args").With("rule", rule.Name)
	}
	if t.Cost == nil || cost > *t.Cost {
		t.Cost = &cost
		t.Rule = rule.Name
	}
	return nil
}

// amount runs an expression that gives a number or a decimal string, and rounds it like any amount.
func (e *expression) amount(values variables) (money.Amount, error) {
	result, err := e.evaluate(values)
	if err != nil {
		return 0, err
	}
	text, ok := scalarText(result)
	if !ok {
		return 0, fmt.Errorf("it is %s, and not a number", typeName(result))
	}
	amount, err := money.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("it %w", err)
	}
	if amount < 0 {
		return 0, errors.New("it is negative")
	}
	return amount, nil
}

// The stages in which rules run. Each sees the terms that the earlier ones set.
const (
	costStage = iota
	budgetStage
	lastStage
)

func (r Rule) stage() int {
	switch {
	case r.Cost != "":
		return costStage
	case r.Budget != "":
		return budgetStage
	default:
		return lastStage
	}
}

func (r *compiledRule) compileCost() (err error) {
	if r.Cost == "" {
		return nil
	}
	field := r.field + ".cost"
	r.cost, err = compile(r.Cost, "expression")
	switch {
	case err != nil:
		return problem.Field(field, "%v", err)
	case !r.cost.mayGive(scalarTypes...):
		return problem.Field(field, "must be a number or a decimal string, and gives a %s", r.cost.tree.OutputType())
	case r.cost.reads("budget_risk"):
		return problem.Field(field, "cannot read budget_risk, which it sets; use action.args")
	case r.when.reads("budget_risk"):
		return problem.Field(r.field+".when", "cannot read budget_risk, which this rule's cost sets; use action.args")
	default:
		return nil
	}
}
