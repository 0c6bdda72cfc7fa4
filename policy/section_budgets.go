package policy

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// Budgets holds the limit on top-ups, and says when owners are warned.
type Budgets struct {
	TopUpLimit *money.Amount `json:"top_up_limit,omitempty" doc:"How much may be added to one budget in 24 hours before each top-up takes a second owner."`
	WarnAt     float64       `json:"warn_at" doc:"The share of a budget whose spending sends budget.low. 0 never sends it."`
}

func defaultBudgets() Budgets { return Budgets{WarnAt: 0.8} }

func (b Budgets) validate() error {
	if b.TopUpLimit != nil && *b.TopUpLimit < 0 {
		return problem.Field("budgets.top_up_limit", "cannot be negative; 0 asks for a second owner every time")
	}
	if b.WarnAt < 0 || b.WarnAt > 1 {
		return problem.Field("budgets.warn_at", "must be a share from 0 to 1, such as 0.8 for 80%%; 0 never warns")
	}
	return nil
}
