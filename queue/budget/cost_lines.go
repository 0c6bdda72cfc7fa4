package budget

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

// costTable keeps what the entries of each vendor and run add up to, so that reading costs never reads the ledger.
var costTable = store.NewTable("cost_lines", "project, budget, month, vendor, run_id, by_hand, spent, held").
	Replacing(6, "spent")

// costKey is the key under which a batch remembers a line. See store.Recall.
type costKey struct {
	budgetKey
	month, vendor, runID string
	byHand               bool
}

const selectCosts = `SELECT vendor, run_id, by_hand, spent, held FROM cost_lines
	WHERE project = ? AND budget = ? AND month = ? AND `

func scanCost(row store.Row) (c Cost, err error) {
	err = row.Scan(&c.Vendor, &c.RunID, &c.Adjustment, &c.Spent, &c.Held)
	return c, err
}

// addToCosts adds what an entry spends and holds to its line.
func (b Budget) addToCosts(w store.Writer, e Entry) error {
	if e.Change.Spent == 0 && e.Change.Held == 0 {
		return nil
	}
	key := costKey{budgetKey{b.Project, b.Name}, e.Month, e.Vendor, e.RunID, e.byHand()}
	return key.add(w, e.Change)
}

// MoveRefund takes a refund out of its run's adjustments, and off the costs of the line's vendor in that run.
// It is for the projection of a later slice, which knows whose refund it was.
func MoveRefund(w store.Writer, project, name, month string, line Cost, refund money.Amount) error {
	adjustments := costKey{budgetKey{project, name}, month, "", line.RunID, true}
	if err := adjustments.add(w, Balance{Spent: refund}); err != nil {
		return err
	}
	vendors := costKey{budgetKey{project, name}, month, line.Vendor, line.RunID, false}
	return vendors.add(w, Balance{Spent: -refund})
}

func (k costKey) add(w store.Writer, change Balance) error {
	line, err := store.Recall(w, k, func() (Cost, error) {
		const query = selectCosts + "vendor = ? AND run_id = ? AND by_hand = ?"
		ofRun := costTable.Only(w, "run_id", k.runID)
		line, found, err := store.One(ofRun, scanCost, query, k.project, k.name, k.month, k.vendor, k.runID, k.byHand)
		if err != nil {
			return Cost{}, err
		}
		if !found {
			return Cost{Vendor: k.vendor, RunID: k.runID, Adjustment: k.byHand}, nil
		}
		return line, nil
	})
	if err != nil {
		return err
	}
	line.Spent += change.Spent
	line.Held += change.Held
	store.Remember(w, k, line)
	return costTable.Put(w, k.project, k.name, k.month, k.vendor, k.runID, k.byHand, line.Spent, line.Held)
}

// costLines reads a month's lines that come to anything, in no order.
func (b Budget) costLines(r store.Reader, month string, limit int) ([]Cost, error) {
	return store.All(r, scanCost, selectCosts+"(spent <> 0 OR held <> 0) LIMIT ?", b.Project, b.Name, month, limit)
}
