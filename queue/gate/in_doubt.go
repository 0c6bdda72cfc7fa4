package gate

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/store"
)

// Doubts sums up the actions in doubt at one vendor.
type Doubts struct {
	Vendor       string // It is empty for the actions that named no vendor.
	Count        int
	Irreversible int
	Held         money.Amount
}

// These are the prefixes of the counters that are kept of the actions in doubt. A vendor's name follows each.
// What is held is kept in two parts, because a sum of millionths could overflow.
const (
	doubtActionsCounter      = "doubts/actions/"
	doubtIrreversibleCounter = "doubts/irreversible/"
	doubtUnitsCounter        = "doubts/units/"
	doubtMillionthsCounter   = "doubts/millionths/"
)

// countInDoubt keeps the counters of the actions in doubt in step with a change of one action.
func countInDoubt(w store.Writer, before, after Action) error {
	if before.InDoubt() == after.InDoubt() && before.Held() == after.Held() {
		return nil
	}
	if err := before.addToDoubts(w, -1); err != nil {
		return err
	}
	return after.addToDoubts(w, +1)
}

func (a Action) addToDoubts(w store.Writer, sign int64) error {
	if !a.InDoubt() {
		return nil
	}
	amounts := map[string]int64{
		UnknownCounter:                    1,
		doubtActionsCounter + a.Vendor:    1,
		doubtUnitsCounter + a.Vendor:      int64(a.Held() / money.Unit),
		doubtMillionthsCounter + a.Vendor: int64(a.Held() % money.Unit),
	}
	if a.Irreversibility == risk.Irreversible {
		amounts[doubtIrreversibleCounter+a.Vendor] = 1
	}
	for name, amount := range amounts {
		if err := store.Count(w, a.Project, name, sign*amount); err != nil {
			return err
		}
	}
	return nil
}

// DoubtsByVendor sums up the actions in doubt, the vendor with the most first. It lists up to MaxStatementRows vendors.
func DoubtsByVendor(r store.Reader, project string) ([]Doubts, error) {
	prefixes := []string{doubtActionsCounter, doubtIrreversibleCounter, doubtUnitsCounter, doubtMillionthsCounter}
	counters := map[string]map[string]int64{}
	for _, prefix := range prefixes {
		byVendor, err := store.Counters(r, project, prefix, MaxStatementRows)
		if err != nil {
			return nil, err
		}
		counters[prefix] = byVendor
	}
	var totals []Doubts
	for vendor, count := range counters[doubtActionsCounter] {
		units := min(money.Amount(counters[doubtUnitsCounter][vendor]), money.Max/money.Unit)
		totals = append(totals, Doubts{
			Vendor:       vendor,
			Count:        int(count),
			Irreversible: int(counters[doubtIrreversibleCounter][vendor]),
			Held:         addCapped(units*money.Unit, money.Amount(counters[doubtMillionthsCounter][vendor])),
		})
	}
	slices.SortFunc(totals, func(a, b Doubts) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Vendor, b.Vendor))
	})
	return totals, nil
}
