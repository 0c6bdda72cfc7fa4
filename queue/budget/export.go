package budget

import (
	"bytes"
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// maxExport bounds one CSV file, in bytes.
const maxExport = 32 << 20

var exportHeader = []string{
	"time", "kind", "amount", "month", "run_id", "key", "action", "vendor", "by", "second_owner", "reason", "action_id",
	"authorized_change", "spent_change", "held_change", "authorized", "spent", "held", "available",
}

// Export writes a span of the ledger as CSV, between a row for its opening balance and one for its closing balance.
func (s *Service) Export(ctx context.Context, actor policy.Actor, name string, span Span) ([]byte, error) {
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, exportHeader...)
	if err != nil {
		return nil, err
	}
	span.Paging = store.Paging{Limit: store.MaxLimit}
	for file.Len() <= maxExport {
		ledger, err := s.Ledger(ctx, actor, name, span)
		if err != nil {
			return nil, err
		}
		for _, entry := range exportedRows(span, ledger) {
			if err := writeEntry(w, entry); err != nil {
				return nil, err
			}
		}
		if ledger.Next == "" {
			err := w.Close()
			return file.Bytes(), err
		}
		span.Cursor = ledger.Next
	}
	return nil, problem.Field("from", "and to span more than %d MiB of ledger; export a shorter time", maxExport>>20)
}

// exportedRows is a page's entries. The first page starts with the opening balance, and the last ends with the closing.
func exportedRows(span Span, page Ledger) []Entry {
	var rows []Entry
	if span.Cursor == "" {
		rows = append(rows, Entry{At: span.From, Kind: "opening", Month: span.Month, Balance: page.Opening})
	}
	rows = append(rows, page.Items...)
	if page.Next == "" {
		rows = append(rows, Entry{At: span.To, Kind: "closing", Month: span.Month, Balance: page.Closing})
	}
	return rows
}

func writeEntry(w *spreadsheet.Writer, e Entry) error {
	return w.Write(
		e.At, e.Kind, e.Amount, e.Month, e.RunID, e.Key, e.Action, e.Vendor, e.By, e.Second, e.Reason, e.ActionID,
		e.Change.Authorized, e.Change.Spent, e.Change.Held,
		e.Balance.Authorized, e.Balance.Spent, e.Balance.Held, e.Balance.Available(),
	)
}

// CSV writes a row for each line. It refuses partial costs, whose lines do not add up to the balance.
func (c Costs) CSV() ([]byte, error) {
	if c.Partial {
		const format = "%s has more than %d lines of costs; export its ledger instead"
		return nil, problem.New(problem.Invalid, "invalid", format, c.own(c.Month), MostCosted)
	}
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, "budget", "month", "kind", "vendor", "run_id", "spent", "held")
	if err != nil {
		return nil, err
	}
	for _, line := range c.Lines {
		kind := "calls"
		if line.Adjustment {
			kind = "adjustments"
		}
		if err := w.Write(c.Name, c.Month, kind, line.Vendor, line.RunID, line.Spent, line.Held); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// Filename names an export, such as "render-2027-01-costs.csv". The month may be empty.
func Filename(name, month, what string) string {
	if month != "" {
		name += "-" + month
	}
	return name + "-" + what + ".csv"
}
