package budget

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// RefundVendor names the vendor of the action whose cost a refund has lowered. It finds none for a refund that an owner
// recorded by hand. The gate supplies it, since only the gate keeps actions.
type RefundVendor func(r store.Reader, project, budget, refundKey string) (vendor string, found bool, err error)

// UseRefundVendor says how to find whose refund an entry is. Call it at start-up, wherever there is a gate.
func (s *Service) UseRefundVendor(vendorOf RefundVendor) { s.refundVendor = vendorOf }

// withRefundsUnderVendors moves each refund from a statement out of the adjustments, and into the line of its action.
// A vendor's costs then equal its statement, and its spend across budgets. The result is sorted, dearest first.
func (s *Service) withRefundsUnderVendors(r store.Reader, b Budget, month string, lines []Cost) ([]Cost, error) {
	tally := costTally{}
	for _, line := range lines {
		tally.add(Cost{Vendor: line.Vendor, RunID: line.RunID, Adjustment: line.Adjustment}, line.Spent, line.Held)
	}
	// Adding '' keeps the planner on the index of the owners' entries, which are few.
	const query = selectEntries + "by_hand = 1 AND at >= ? AND month || '' = ? ORDER BY at, seq LIMIT ?"
	entries, err := store.All(r, store.Record[Entry], query, b.Project, b.Name, firstOf(month), month, MostCosted)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Kind != Refund || s.refundVendor == nil {
			continue
		}
		vendor, found, err := s.refundVendor(r, b.Project, b.Name, e.Key)
		if err != nil {
			return nil, err
		}
		if found {
			tally.add(Cost{RunID: e.RunID, Adjustment: true}, e.Amount, 0)
			tally.add(Cost{RunID: e.RunID, Vendor: vendor}, -e.Amount, 0)
		}
	}
	return tally.sorted(), nil
}

// waitingAdjustments counts the adjustments to a month that wait for an owner. Each would still change its figures.
func (b Budget) waitingAdjustments(r store.Reader, month string) (int, error) {
	const query = selectQuestions + "budget = ? AND pending = 1 AND kind IN ('refund', 'charge', 'reduction') LIMIT ?"
	waiting, err := store.All(r, store.Record[Question], query, b.Project, b.Name, MostCosted)
	if err != nil {
		return 0, err
	}
	return len(slices.DeleteFunc(waiting, func(q Question) bool { return q.Request.Month != month })), nil
}
