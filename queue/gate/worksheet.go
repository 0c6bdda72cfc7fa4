package gate

import (
	"bytes"
	"context"

	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

var worksheetHeadings = []string{
	"key", "status", "amount", "remote_id", "vendor", "action", "run_id", "began_at", "held", "remark",
}

// worksheetAnswers is how many of the first columns are the vendor's to fill in.
const worksheetAnswers = 4

// Worksheet writes the oldest actions in doubt, at one vendor or at all, as a statement that is still to be filled in.
func (s *Service) Worksheet(ctx context.Context, actor policy.Actor, vendor string) ([]byte, error) {
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, worksheetHeadings...)
	if err != nil {
		return nil, err
	}
	filter := Filter{InDoubt: true, Vendor: vendor, Oldest: true}
	for left := MaxStatementRows; left > 0; {
		filter.Limit = min(left, store.MaxLimit)
		page, err := s.List(ctx, actor, filter)
		if err != nil {
			return nil, err
		}
		briefs, err := s.Briefs(ctx, actor, page.Items)
		if err != nil {
			return nil, err
		}
		for _, a := range page.Items {
			if err := w.Write(worksheetRow(a, briefs[a.ActionID])...); err != nil {
				return nil, err
			}
		}
		if page.Next == "" {
			break
		}
		filter.Cursor = page.Next
		left -= len(page.Items)
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// worksheetRow gives an action's cells. The writer escapes text that looks like a formula, and an escaped key or remote
// ID would be wrong when the file is read back. So the action's ID replaces such a key, and such a remote ID is
// left out.
func worksheetRow(a Action, remark string) []any {
	key := a.Key
	if spreadsheet.Text(key) != key {
		key = a.ActionID
		remark = "its key is " + a.Key
	}
	remoteID := a.RemoteID()
	if spreadsheet.Text(remoteID) != remoteID {
		remoteID = ""
	}
	return []any{key, "", "", remoteID, a.Vendor, a.Name, a.RunID, a.HeldSince(), a.Held(), remark}
}
