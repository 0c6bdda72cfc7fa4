package budget

import (
	"bytes"
	"cmp"
	"context"
	"time"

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

// ParseSpan reads the ends of a span, each a time, a date or nothing. A date as its end includes that day.
func ParseSpan(from, to string) (span Span, err error) {
	parse := func(field, text string, days int) (at time.Time) {
		if day, notADate := time.Parse(time.DateOnly, text); notADate == nil {
			return day.AddDate(0, 0, days)
		}
		if text != "" && at.UnmarshalText([]byte(text)) != nil {
			err = cmp.Or[error](err, problem.Field(field, "must be a date such as 2027-01-31, or a time such as 2027-01-31T17:00:00Z"))
		}
		return at
	}
	span = Span{From: parse("from", from, 0), To: parse("to", to, 1)}
	return span, err
}

// Export writes a span of the ledger as CSV, between a row for its opening balance and one for its closing balance.
func (s *Service) Export(ctx context.Context, actor policy.Actor, name string, span Span) ([]byte, error) {
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, exportHeader...)
	for span.Paging = (store.Paging{Limit: store.MaxLimit}); err == nil && file.Len() <= maxExport; {
		var ledger Ledger
		if ledger, err = s.Ledger(ctx, actor, name, span); err != nil {
			break
		}
		if span.Cursor == "" {
			err = writeEntry(w, Entry{At: span.From, Kind: "opening", Month: span.Month, Balance: ledger.Opening})
		}
		for _, entry := range ledger.Items {
			err = cmp.Or(err, writeEntry(w, entry))
		}
		if span.Cursor = ledger.Next; span.Cursor == "" {
			err = cmp.Or(err, writeEntry(w, Entry{At: span.To, Kind: "closing", Month: span.Month, Balance: ledger.Closing}), w.Close())
			return file.Bytes(), err
		}
	}
	return nil, cmp.Or[error](err, problem.Field("from", "and to span more than %d MiB of ledger; export a shorter time", maxExport>>20))
}

func writeEntry(w *spreadsheet.Writer, e Entry) error {
	return w.Write(e.At, e.Kind, e.Amount, e.Month, e.RunID, e.Key, e.Action, e.Vendor, e.By, e.Second, e.Reason, e.ActionID,
		e.Change.Authorized, e.Change.Spent, e.Change.Held, e.Balance.Authorized, e.Balance.Spent, e.Balance.Held, e.Balance.Available())
}
