package gate

import (
	"cmp"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// checkRules runs the policy on the real call, and refuses what a rule denies.
func (c *call) checkRules() error {
	if err := c.runRules(); err != nil {
		return err
	}
	if denial := c.ruling.Denial(); denial != nil {
		return policy.Deny(c.Tx, c.actor, c.terms.Origin, denial)
	}
	c.terms.Irreversibility = c.ruling.Irreversibility
	return nil
}

// runRules sets the call's facts and ruling. An approval lends its category and facts, its run if the call
// names none, and a floor for irreversibility.
func (c *call) runRules() error {
	c.facts = policy.Facts{
		Action:          c.terms.Name,
		Args:            c.request.Action.Args,
		Irreversibility: c.terms.Irreversibility,
		BudgetRisk:      c.terms.Cost,
		Agent:           c.actor.Name,
		Vendor:          c.terms.Vendor,
		Budget:          c.terms.Budget,
		RunID:           c.asker().RunID,
	}
	if c.approval != nil {
		c.facts.Category = c.approval.Category
		c.facts.RunID = cmp.Or(c.facts.RunID, c.approval.RunID)
		c.facts.Irreversibility = c.facts.Irreversibility.AtLeast(c.approval.Stated)
		c.facts.Raised = c.approval.Irreversibility
	}
	if c.approval != nil && c.rules.ReadsFacts() {
		detail, err := c.approval.WithContent(c)
		if err != nil {
			return err
		}
		c.facts.Described = detail.Content.Facts
	}
	c.facts.Irreversibility = cmp.Or(c.facts.Irreversibility, risk.Costly)
	c.ruling = c.rules.Evaluate(c.facts)
	return nil
}

// takeTerms puts the cost, budget and attempts that the rules set in place of those that the agent sent.
// A key that has been granted before keeps the terms of its first grant.
func (c *call) takeTerms() error {
	if c.earlier != nil {
		return nil
	}
	set := c.ruling.Terms
	if set.Refusal != nil {
		return set.Refusal
	}
	c.terms.Cost = max(c.terms.Cost, costOr(set.Cost, 0))
	c.terms.Budget = cmp.Or(set.Budget, c.terms.Budget)
	if set.MaxAttempts > 0 {
		c.terms.MaxAttempts = min(set.MaxAttempts, cmp.Or(c.request.MaxAttempts, set.MaxAttempts))
	}
	c.price = Priced{Rule: set.Rule, Cost: costOr(set.Cost, 0)}
	return nil
}

// checkPayerNamed refuses a cost that no budget pays for. Under require_budget it also refuses a call with no cost.
func (c *call) checkPayerNamed() error {
	if c.terms.Cost > 0 && c.terms.Budget == "" {
		return problem.Field("budget", "is required with a cost: name the budget that pays for this")
	}
	if !c.ruling.RequireBudget || c.terms.Cost > 0 {
		return nil
	}
	rule := c.ruling.RuleThat(func(e policy.Effects) bool { return e.RequireBudget })
	const format = "rule %s requires a budget and a cost above zero for %s; send both"
	return problem.New(problem.Invalid, "budget_required", format, rule, c.terms.Name).At("budget").With("rule", rule)
}

// checkLimits applies each rule's up_to to a new key that has no approval, as if it had asked for a review.
// Otherwise an agent could pass a limit by not asking.
func (c *call) checkLimits() error {
	if c.approval != nil || c.earlier != nil {
		return nil
	}
	var amount *money.Amount
	if c.request.Cost != nil || c.ruling.Terms.Cost != nil {
		amount = &c.terms.Cost
	}
	use := review.LimitUse{
		Project:  c.Stream(),
		Action:   c.terms.Name,
		Amount:   amount,
		Currency: c.rules.Currency,
		At:       c.Now(),
	}
	for _, limit := range c.ruling.Limits {
		why, err := use.WhyPast(c, limit)
		if err != nil {
			return err
		}
		if why != "" {
			const format = "rule %s requires a person's approval for this; ask for a review. %s"
			return conflict("approval_required", format, limit.Rule, why).With("rule", limit.Rule)
		}
	}
	c.limits = c.ruling.Limits
	return nil
}
