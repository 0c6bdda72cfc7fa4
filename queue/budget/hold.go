package budget

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// heldRetry is when to come back if only other holds are in the way.
const heldRetry = time.Second

// Need is a call at the gate that wants money held. All but Payer and Amount go into its escalation, if there is one.
type Need struct {
	Payer
	Amount          money.Amount
	Irreversibility risk.Level
	Deadline        time.Time
	Blocks          int
	Currency        string
	WorkSoFar       func(Scope) ([]review.Evidence, error)
}

// Require refuses a need that does not fit under every ceiling. If the money is gone it also
// opens that ceiling's escalation, which the caller must keep with store.Refuse.
func (b Budget) Require(tx *store.Tx, need Need) error {
	if b.RunCeiling > 0 && need.RunID == "" {
		return problem.Field("run_id", "is required, because budget %s has a ceiling for each run", b.Name)
	}
	if need.Amount == 0 {
		return nil // Nothing is held, so it fits even a budget that is overdrawn.
	}
	var busy error
	for _, scope := range b.scopes(b.MonthOf(tx.Now()), need.RunID) {
		switch balance, err := b.BalanceOf(tx, scope); {
		case err != nil:
			return err
		case need.Amount > balance.Unspent():
			return b.exhausted(tx, scope, balance, need)
		case need.Amount > balance.Available():
			busy = problem.New(problem.Throttled, "budget_held", "%s has %s available while other actions hold %s, and this needs %s; try again when they end",
				scope, balance.Available(), balance.Held, need.Amount).After(heldRetry)
		}
	}
	return busy
}

func (b Budget) exhausted(tx *store.Tx, scope Scope, balance Balance, need Need) error {
	q, stands, err := b.escalation(tx, scope, tx.Now())
	if err == nil && !stands {
		q, err = escalate(tx, scope, balance, need)
	}
	if err != nil {
		return err
	}
	refusal := problem.New(problem.Conflict, "budget_exhausted", "%s has %s left of %s, and this needs %s; ", scope, balance.Unspent(), balance.Authorized, need.Amount).With("review_id", q.ReviewID)
	if q.Pending {
		refusal.Detail += "a budget owner has been asked"
		return refusal
	}
	refusal.Detail += "a budget owner has answered " + q.Answer
	return refusal.With("choice", q.Answer)
}

func escalate(tx *store.Tx, scope Scope, balance Balance, need Need) (Question, error) {
	work, err := need.WorkSoFar(scope)
	if err != nil {
		return Question{}, err
	}
	title := fmt.Sprintf("Budget %s is used up", scope.Budget)
	if scope.RunID != "" {
		title = fmt.Sprintf("Run %s is out of budget", scope.RunID)
	}
	spend := fmt.Sprintf("%s spent and %s held of %s. The next call needs %s.",
		balance.Spent.Format(need.Currency), balance.Held.Format(need.Currency), balance.Authorized.Format(need.Currency), need.Amount.Format(need.Currency))
	asked, err := review.Ask(tx, review.Terms{
		Kind: review.Budget, Key: questionKey(scope.Budget), Title: title, About: scope.Budget,
		Stated: need.Irreversibility, Deadline: need.Deadline, Blocks: need.Blocks, BudgetRisk: &need.Amount, Origin: need.Origin,
	}, review.Content{Evidence: append([]review.Evidence{review.NewEvidence("Spend against the ceiling", review.Text, spend)}, work...)})
	if err != nil {
		return Question{}, err
	}
	exhausted := Exhausted{Payer: need.Payer, Scope: scope, Balance: balance, Needed: need.Amount, ReviewID: asked.ID}
	return Question{ReviewID: asked.ID, Pending: true}, tx.Append(scope.Budget, exhausted)
}

// Hold sets money aside, in the month that Require checked.
func (b Budget) Hold(tx *store.Tx, held Held) error { return tx.Append(b.Name, held) }

// Settle releases a hold and records a real cost. No ceiling can refuse it, since the vendor has charged it.
func (b Budget) Settle(tx *store.Tx, settled Settled) error {
	if settled.Released == 0 && settled.Spent == 0 {
		return nil
	}
	for _, scope := range b.scopes(settled.Month, settled.RunID) {
		balance, err := b.BalanceOf(tx, scope)
		if err != nil {
			return err
		}
		if _, err := balance.Spent.Add(settled.Spent); err != nil {
			return problem.Field("cost", "is too large: the spend of %s %v", scope, err)
		}
	}
	return tx.Append(b.Name, settled)
}
