package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/store"
)

// A payment that cost less than was recorded frees money, so its correction only asks the budget for a refund, under
// the rules for its owners. The budget may record that at once, days later or never. When it does, the refund's key
// leads back to the action, whose spend then falls too.

// refundKeyPrefix starts the key of such a refund. The action's ID follows, and then a slash and a random part.
const refundKeyPrefix = "statement/"

func newRefundKey(actionID string) string { return refundKeyPrefix + actionID + "/" + ids.New() }

// refundedActionID reads the action's ID out of a key that has the form of newRefundKey's.
func refundedActionID(key string) (actionID string, isOurs bool) {
	rest, isOurs := strings.CutPrefix(key, refundKeyPrefix)
	actionID, _, _ = strings.Cut(rest, "/")
	return actionID, isOurs
}

// Refunded records that an action's budget has taken the refund of a correction into its ledger. It moves no money.
type Refunded struct {
	Ref
	RefundKey string       `json:"refund_key"`
	Amount    money.Amount `json:"amount"`
	Month     string       `json:"month,omitempty"`
}

func (Refunded) EventType() string { return "action.refunded" }

func (e Refunded) Describe() string {
	return fmt.Sprintf("took %s off the cost of %s", e.Amount, e.Key)
}

func (e Refunded) apply(a *Action, _ store.Event) {
	a.Corrections = slices.Clone(a.Corrections)
	a.Corrections[a.refundIndex(e.RefundKey)].Refunded = e.Amount
	a.Spent -= e.Amount
}

// refundIndex is the place of the correction that asked for a refund, or -1 if none did.
func (a Action) refundIndex(key string) int {
	return slices.IndexFunc(a.Corrections, func(c Correction) bool { return c.RefundKey == key })
}

// UseBudgets says where the refund goes when a statement shows that an action cost less. Call it at start-up.
func (s *Service) UseBudgets(budgets *budget.Service) { s.budgets = budgets }

var errNoBudgets = errors.New("the gate cannot record a refund: call UseBudgets at start-up")

// askForRefund returns the review in which a correction's refund waits, or "" if the budget has recorded it.
func (s settler) askForRefund(c command, a Action, correction Correction) (reviewID string, err error) {
	if s.budgets == nil {
		return "", errNoBudgets
	}
	receipt, err := s.budgets.RefundIn(c.Tx, s.actor, a.Budget, budget.Change{
		Key:    correction.RefundKey,
		Amount: correction.RefundDue,
		Reason: words.Clip(a.Label()+" cost less than was recorded: "+s.note, check.MaxTitle),
		Month:  a.monthPaid(),
		RunID:  a.RunID,
	})
	return receipt.ReviewID, err
}

// followRefund lowers an action's spend once its budget has recorded the refund that a correction asked for.
func followRefund(tx *store.Tx, e store.Event, adjusted budget.Adjusted) error {
	actionID, isOurs := refundedActionID(adjusted.Key)
	if !isOurs {
		return nil
	}
	a, found, err := selectAction(actionTable.Only(tx, "id", actionID), tx.Stream(), "id = ?", actionID)
	if err != nil || !found {
		return err
	}
	i := a.refundIndex(adjusted.Key)
	// An owner is free to type a key that only looks like ours, or to use one of ours in another budget.
	if i < 0 || e.Subject != a.Budget {
		return nil
	}
	if due := a.Corrections[i].RefundDue; adjusted.Amount > due {
		return problem.Field("amount", "is more than the %s that the statement takes off %s", due, a.Label())
	}
	refunded := Refunded{Ref: a.Ref, RefundKey: adjusted.Key, Amount: adjusted.Amount, Month: adjusted.Month}
	return tx.AppendAs(store.SystemActor, a.ActionID, refunded)
}

// projectRefundCost counts a refund under its action's vendor, so that the vendor's costs equal its statement.
func projectRefundCost(w store.Writer, e store.Event, refunded Refunded) error {
	line := budget.Cost{Vendor: refunded.Vendor, RunID: refunded.RunID}
	return budget.MoveRefund(w, e.Stream, refunded.Budget, refunded.Month, line, refunded.Amount)
}

// refundWaits reports whether an owner would have to agree to the correction of a discrepancy.
func (m *matcher) refundWaits(a Action, d Discrepancy) (bool, error) {
	if !d.Correctable || d.Difference > 0 || a.Budget == "" {
		return false, nil
	}
	if m.budgets == nil {
		return false, errNoBudgets
	}
	most, known := m.mostAlone[a.Budget]
	if !known {
		var err error
		most, err = m.budgets.MostFreedAlone(m.reader, m.actor, a.Budget, m.now)
		if err != nil {
			return false, err
		}
		m.mostAlone[a.Budget] = most
	}
	return -d.Difference > most, nil
}
