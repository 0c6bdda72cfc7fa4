package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// BudgetRequest names a budget and its ceilings, which are never edited.
type BudgetRequest struct {
	Name       string `json:"name"`
	Ceiling    Money  `json:"ceiling"`
	RunCeiling Money  `json:"run_ceiling,omitempty"`
	Period     string `json:"period,omitempty"` // "total" (the default) or "month"
}

// Budget is a budget as it stands.
type Budget struct {
	BudgetRequest
	URL            string        `json:"url"`
	Authorized     Money         `json:"authorized"`
	Spent          Money         `json:"spent"`
	Held           Money         `json:"held"`
	Available      Money         `json:"available"`
	Authorizations []LedgerEntry `json:"authorizations"` // the first is the ceiling
}

// LedgerEntry is one line of a budget's ledger.
type LedgerEntry struct {
	At          time.Time `json:"at"`
	Kind        string    `json:"kind"` // ceiling, top_up, reduction, refund, charge, hold, spend or release
	Amount      Money     `json:"amount"`
	RunID       string    `json:"run_id"`
	By          string    `json:"by"`
	SecondOwner string    `json:"second_owner"`
	Reason      string    `json:"reason"`
	Key         string    `json:"key"`
	ActionID    string    `json:"action_id"`
}

// TopUp asks for more money. With a RunID it raises only that run's ceiling.
type TopUp struct {
	Key    string `json:"key"`
	Amount Money  `json:"amount"`
	Reason string `json:"reason"`
	RunID  string `json:"run_id,omitempty"`
}

// Adjustment corrects a budget's books.
type Adjustment struct {
	Key    string `json:"key"`
	Kind   string `json:"kind"` // refund, charge or reduction
	Amount Money  `json:"amount"`
	Reason string `json:"reason"`
	RunID  string `json:"run_id,omitempty"`
	Month  string `json:"month,omitempty"`
}

// BudgetReceipt says what became of a top-up or an adjustment.
type BudgetReceipt struct {
	State         string       `json:"state"` // authorized, pending or declined
	Authorization *LedgerEntry `json:"authorization"`
	ReviewID      string       `json:"review_id"` // wait for it while the state is pending
}

// CreateBudget adds a budget. It takes a budget owner's token.
func (c *Client) CreateBudget(ctx context.Context, r BudgetRequest) (Budget, error) {
	return post[Budget](ctx, c, "/budgets", r)
}

// Budget reads a budget.
func (c *Client) Budget(ctx context.Context, name string) (Budget, error) {
	return get[Budget](ctx, c, budgetPath(name))
}

// Budgets lists budgets by name, without their authorizations.
func (c *Client) Budgets(ctx context.Context) iter.Seq2[Budget, error] {
	return pages[Budget](ctx, c, "/budgets", nil)
}

// TopUp adds money to a budget if the token is a budget owner's. With any other token it asks an owner to do so.
func (c *Client) TopUp(ctx context.Context, budget string, t TopUp) (BudgetReceipt, error) {
	return post[BudgetReceipt](ctx, c, budgetPath(budget)+"/top-ups", t)
}

// Adjust records a refund, a charge or a reduction. It takes a budget owner's token.
func (c *Client) Adjust(ctx context.Context, budget string, a Adjustment) (BudgetReceipt, error) {
	return post[BudgetReceipt](ctx, c, budgetPath(budget)+"/adjustments", a)
}

// Ledger lists a budget's entries, oldest first.
func (c *Client) Ledger(ctx context.Context, budget string) iter.Seq2[LedgerEntry, error] {
	return pages[LedgerEntry](ctx, c, budgetPath(budget)+"/ledger", nil)
}

func budgetPath(name string) string { return "/budgets/" + url.PathEscape(name) }
