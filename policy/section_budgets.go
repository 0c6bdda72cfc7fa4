package policy

// Budgets holds the limits on top-ups.
type Budgets struct{}

func defaultBudgets() Budgets { return Budgets{} }

func (Budgets) validate() error { return nil }
