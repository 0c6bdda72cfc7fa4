package budget

import (
	"fmt"

	"github.com/sluice-console/sluice/store"
)

// estimateReason is the reason of an estimate's entry, which marks it in a CSV file too.
const estimateReason = "estimated"

// SettledAtEstimate is version 2 of Settled, for a cost that is an estimate. Every other cost is still written as
// version 1.
type SettledAtEstimate struct {
	Settled
	Estimated bool `json:"estimated"`
}

func (SettledAtEstimate) EventVersion() int { return 2 }

func (e SettledAtEstimate) Describe() string {
	return fmt.Sprintf("spent an estimated %s on %s", e.Spent, e.Key)
}

// SettleAtEstimate is Settle for a call whose real cost is not known.
func (b Budget) SettleAtEstimate(tx *store.Tx, settled Settled) error {
	if settled.Spent == 0 {
		return b.Settle(tx, settled)
	}
	// An estimate is no more than its hold, so it cannot take a balance past the largest amount.
	return tx.Append(b.Name, SettledAtEstimate{Settled: settled, Estimated: true})
}

func applySettledAtEstimate(w store.Writer, e store.Event, c SettledAtEstimate) error {
	entry := c.entry(e, Spend, c.Month)
	entry.Amount = c.Spent
	entry.Estimated = true
	entry.Reason = estimateReason
	return post(w, e, entry, Balance{Held: -c.Released, Spent: c.Spent})
}
