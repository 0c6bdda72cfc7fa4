package client

import (
	"context"
	"crypto/rand"
	"iter"
	"net/url"
	"time"
)

// BudgetRequest names a budget and its ceilings.
type BudgetRequest struct {
	Name       string `json:"name"`
	Ceiling    Money  `json:"ceiling"`
	RunCeiling Money  `json:"run_ceiling,omitempty"`
	Period     string `json:"period,omitempty"` // "total" (the default) or "month"
	// OnExhausted is what happens at a run's ceiling: "ask" an owner (the default), or "refuse" with no review.
	OnExhausted string `json:"on_exhausted,omitempty"`
	Team        string `json:"team,omitempty"` // only its budget owners answer for the budget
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

	SpentPerDay Money             `json:"spent_per_day"` // the present rate
	RunsOutAt   time.Time         `json:"runs_out_at"`   // at that rate; zero if the money is gone or outlasts the month
	Upcoming    *UpcomingCeilings `json:"upcoming"`      // nil unless the ceilings change in a later month
	ClosedAt    time.Time         `json:"closed_at"`     // zero while it is open
}

// UpcomingCeilings are the ceilings that take over in a later month.
type UpcomingCeilings struct {
	Ceiling    Money  `json:"ceiling"`
	RunCeiling Money  `json:"run_ceiling"`
	From       string `json:"from"` // such as 2027-02
}

// CeilingsChange asks for new ceilings. One that is left empty stays as it is.
type CeilingsChange struct {
	Key        string `json:"key"`
	Ceiling    Money  `json:"ceiling,omitempty"`
	RunCeiling Money  `json:"run_ceiling,omitempty"` // "0" removes it
	From       string `json:"from,omitempty"`        // "now", or "next_month", which is the default with months
	Reason     string `json:"reason"`
}

// LedgerEntry is one line of a budget's ledger.
type LedgerEntry struct {
	At          time.Time `json:"at"`
	Kind        string    `json:"kind"` // such as ceiling, top_up, refund, hold, spend, ceiling_change or closure
	Amount      Money     `json:"amount"`
	RunID       string    `json:"run_id"`
	By          string    `json:"by"`
	SecondOwner string    `json:"second_owner"`
	Reason      string    `json:"reason"`
	Key         string    `json:"key"`
	ActionID    string    `json:"action_id"`
	Estimated   bool      `json:"estimated"` // the spend of a model call that ended with no usage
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

// BudgetReceipt says what became of a top-up, an adjustment, a change of ceilings or a closing.
type BudgetReceipt struct {
	State         string       `json:"state"` // authorized, pending or declined
	Authorization *LedgerEntry `json:"authorization"`
	ReviewID      string       `json:"review_id"` // wait for it while the state is pending
	Warning       string       `json:"warning"`   // set if RunID names a run that has not used the budget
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

// ChangeCeilings gives a budget new ceilings. It takes a budget owner's token.
func (c *Client) ChangeCeilings(ctx context.Context, budget string, change CeilingsChange) (BudgetReceipt, error) {
	return post[BudgetReceipt](ctx, c, budgetPath(budget)+"/ceilings", change)
}

// SetOnExhausted chooses what happens at a run's ceiling: "ask" or "refuse". It takes a budget owner's token.
func (c *Client) SetOnExhausted(ctx context.Context, budget, choice string) (Budget, error) {
	return post[Budget](ctx, c, budgetPath(budget)+"/on-exhausted", map[string]string{"on_exhausted": choice})
}

// CloseBudget ends a budget for good. It takes a budget owner's token.
func (c *Client) CloseBudget(ctx context.Context, budget, reason string) (BudgetReceipt, error) {
	// The key keeps a retry from proposing it anew after a second owner has declined.
	body := map[string]string{"key": rand.Text(), "reason": reason}
	return post[BudgetReceipt](ctx, c, budgetPath(budget)+"/close", body)
}

// Ledger lists a budget's entries, oldest first.
func (c *Client) Ledger(ctx context.Context, budget string) iter.Seq2[LedgerEntry, error] {
	return pages[LedgerEntry](ctx, c, budgetPath(budget)+"/ledger", nil)
}

func budgetPath(name string) string { return "/budgets/" + url.PathEscape(name) }
