package gate

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Doubts is what the actions in doubt at one vendor amount to.
type Doubts struct {
	Vendor       string // empty for the calls that named none
	Count        int
	Irreversible int
	Held         money.Amount
}

// DoubtsByVendor sums up the actions in doubt, the vendor with the most first. It counts the oldest MaxStatementRows.
func DoubtsByVendor(r store.Reader, project string) ([]Doubts, error) {
	byVendor := map[string]Doubts{}
	err := r.Each(func(row store.Row) error {
		var x footprintRow
		err := row.Scan(&x.vendor, &x.irreversible, &x.held)
		d := byVendor[x.vendor]
		if d.Vendor, d.Count, d.Held = x.vendor, d.Count+1, min(d.Held+x.held, money.Max); x.irreversible {
			d.Irreversible++
		}
		byVendor[x.vendor] = d
		return err
	}, "SELECT vendor, irreversible, held FROM actions WHERE project = ? AND in_doubt = 1 ORDER BY seq LIMIT ?", project, MaxStatementRows)
	return slices.SortedFunc(maps.Values(byVendor), func(a, b Doubts) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Vendor, b.Vendor))
	}), err
}

// Worksheet writes the oldest actions in doubt, at one vendor or at all, as a statement that is still to be filled in.
func (s *Service) Worksheet(ctx context.Context, actor policy.Actor, vendor string) ([]byte, error) {
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, "key", "status", "amount", "remote_id", "vendor", "action", "run_id", "began_at", "held", "remark")
	filter := Filter{InDoubt: true, Vendor: vendor, Oldest: true, Paging: store.Paging{Limit: store.MaxLimit}}
	for rows := 0; rows < MaxStatementRows && err == nil; rows += store.MaxLimit {
		var page store.Page[Action]
		page, err = s.List(ctx, actor, filter)
		for _, a := range page.Items {
			err = cmp.Or(err, w.Write(worksheetRow(a)...))
		}
		if filter.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	err = w.Close()
	return file.Bytes(), err
}

// worksheetRow keeps out of the columns that are read back whatever the guard against formulas would change.
func worksheetRow(a Action) []any {
	key, remoteID, remark := a.Key, a.RemoteID(), ""
	if spreadsheet.Text(key) != key {
		key, remark = a.ActionID, "its key is "+a.Key
	}
	if spreadsheet.Text(remoteID) != remoteID {
		remoteID = ""
	}
	return []any{key, "", "", remoteID, a.Vendor, a.Name, a.RunID, a.HeldSince(), a.Held(), remark}
}
