package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

// Doubts sums up the actions in doubt at one vendor.
type Doubts struct {
	Vendor       string // It is empty for the actions that named no vendor.
	Count        int
	Irreversible int
	Held         money.Amount
}

// DoubtsByVendor sums up the actions in doubt, the vendor with the most first. It counts the oldest MaxStatementRows.
func DoubtsByVendor(r store.Reader, project string) ([]Doubts, error) {
	byVendor := map[string]Doubts{}
	add := func(row store.Row) error {
		var vendor string
		var irreversible bool
		var held money.Amount
		if err := row.Scan(&vendor, &irreversible, &held); err != nil {
			return err
		}
		total := byVendor[vendor]
		total.Vendor = vendor
		total.Count++
		total.Held = addCapped(total.Held, held)
		if irreversible {
			total.Irreversible++
		}
		byVendor[vendor] = total
		return nil
	}
	const query = "SELECT vendor, irreversible, held FROM actions WHERE project = ? AND in_doubt = 1 " +
		"ORDER BY seq LIMIT ?"
	if err := r.Each(add, query, project, MaxStatementRows); err != nil {
		return nil, err
	}
	mostFirst := func(a, b Doubts) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Vendor, b.Vendor))
	}
	return slices.SortedFunc(maps.Values(byVendor), mostFirst), nil
}
