package policy

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// Budgets holds the limits on top-ups.
type Budgets struct {
	TopUpLimit *money.Amount `json:"top_up_limit,omitempty" doc:"How much may be added to one budget in 24 hours before each top-up takes a second owner."`
}

func defaultBudgets() Budgets { return Budgets{} }

func (b Budgets) validate() error {
	if b.TopUpLimit != nil && *b.TopUpLimit < 0 {
		return problem.Field("budgets.top_up_limit", "cannot be negative; 0 asks for a second owner every time")
	}
	return nil
}
