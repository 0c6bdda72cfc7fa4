package budget

import (
	"bytes"
	"context"
	"maps"
	"slices"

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

// Export writes a span of the ledger as CSV. Each month's entries stand between a row for that month's opening balance
// and one for its closing balance, so every such section adds up. A budget with no months has one section.
func (s *Service) Export(ctx context.Context, actor policy.Actor, name string, span Span) ([]byte, error) {
	sections := exportSections{}
	span.Paging = store.Paging{Limit: store.MaxLimit}
	span.ByMonth = true
	for sections.size() <= maxExport {
		ledger, err := s.Ledger(ctx, actor, name, span)
		if err != nil {
			return nil, err
		}
		if err := sections.add(ledger); err != nil {
			return nil, err
		}
		if ledger.Next == "" {
			return sections.file(span)
		}
		span.Cursor = ledger.Next
		span.ByMonth = false
	}
	return nil, problem.Field("from", "is too early: the file would be over %d MiB. Export a shorter time", maxExport>>20)
}

// exportSections gathers the rows of an export by month, since a late entry comes among those of a later month.
type exportSections map[string]*exportSection

type exportSection struct {
	opening, closing Balance
	rows             bytes.Buffer
}

func (s exportSections) size() (size int) {
	for _, section := range s {
		size += section.rows.Len()
	}
	return size
}

func (s exportSections) add(page Ledger) error {
	for _, month := range page.Months {
		s[month.Month] = &exportSection{opening: month.Opening, closing: month.Closing}
	}
	for _, entry := range page.Items {
		if s[entry.Month] == nil {
			s[entry.Month] = &exportSection{}
		}
		if err := s[entry.Month].add(entry); err != nil {
			return err
		}
	}
	return nil
}

// add takes the section's balances from its entries, so that they agree with the rows even if the ledger grows
// between two pages.
func (s *exportSection) add(e Entry) error {
	if s.rows.Len() == 0 {
		undone := Balance{Authorized: -e.Change.Authorized, Spent: -e.Change.Spent, Held: -e.Change.Held}
		s.opening = e.Balance.plus(undone)
	}
	s.closing = e.Balance
	return appendRow(&s.rows, e)
}

func (s exportSections) file(span Span) ([]byte, error) {
	var file bytes.Buffer
	header, err := spreadsheet.NewWriter(&file, exportHeader...)
	if err != nil {
		return nil, err
	}
	if err := header.Close(); err != nil {
		return nil, err
	}
	for _, month := range slices.Sorted(maps.Keys(s)) {
		section := s[month]
		opening := Entry{At: span.From, Kind: "opening", Month: month, Balance: section.opening}
		closing := Entry{At: span.To, Kind: "closing", Month: month, Balance: section.closing}
		if err := appendRow(&file, opening); err != nil {
			return nil, err
		}
		file.Write(section.rows.Bytes())
		if err := appendRow(&file, closing); err != nil {
			return nil, err
		}
	}
	return file.Bytes(), nil
}

func appendRow(rows *bytes.Buffer, e Entry) error {
	w := spreadsheet.NewRowWriter(rows)
	if err := writeEntry(w, e); err != nil {
		return err
	}
	return w.Close()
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
		return nil, problem.New(problem.Invalid, "invalid", format, c.own(c.Month).Words(), MostCosted)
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
