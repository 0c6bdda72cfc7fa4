package budget

import "github.com/sluice-console/sluice/store"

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
	line, err := store.Recall(w, key, func() (Cost, error) {
		const query = selectCosts + "vendor = ? AND run_id = ? AND by_hand = ?"
		ofRun := costTable.Only(w, "run_id", e.RunID)
		line, found, err := store.One(ofRun, scanCost, query, b.Project, b.Name, e.Month, e.Vendor, e.RunID, e.byHand())
		if err != nil {
			return Cost{}, err
		}
		if !found {
			return Cost{Vendor: e.Vendor, RunID: e.RunID, Adjustment: e.byHand()}, nil
		}
		return line, nil
	})
	if err != nil {
		return err
	}
	line.Spent += e.Change.Spent
	line.Held += e.Change.Held
	store.Remember(w, key, line)
	return costTable.Put(w, b.Project, b.Name, e.Month, line.Vendor, line.RunID, line.Adjustment, line.Spent, line.Held)
}

// costLines reads a month's lines that come to anything, in no order.
func (b Budget) costLines(r store.Reader, month string, limit int) ([]Cost, error) {
	return store.All(r, scanCost, selectCosts+"(spent <> 0 OR held <> 0) LIMIT ?", b.Project, b.Name, month, limit)
}
