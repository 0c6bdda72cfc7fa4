package budget

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// MonthBalances is one month's balance at both ends of a span. The opening, with the changes of the span's entries that
// count in that month, gives the closing. Month is empty for a budget that has no months.
type MonthBalances struct {
	Month            string
	Opening, Closing Balance
}

// monthsOf lists, oldest first, the months that a span overlaps or has a late entry for. Each month starts afresh,
// so the balances at the ends of a whole span add up only if there is one.
func (b Budget) monthsOf(r store.Reader, span Span, whole Ledger, now time.Time) ([]MonthBalances, error) {
	if b.Period != Monthly || span.Month != "" {
		return []MonthBalances{{Month: span.Month, Opening: whole.Opening, Closing: whole.Closing}}, nil
	}
	var months []MonthBalances
	for _, month := range slices.Backward(b.Months(now)) {
		touched, err := b.touches(r, span, month)
		if err != nil {
			return nil, err
		}
		if !touched {
			continue
		}
		balances, err := b.monthBalances(r, span, month)
		if err != nil {
			return nil, err
		}
		months = append(months, balances)
	}
	if len(months) == 0 { // The span is before the budget began, or is still to come.
		return []MonthBalances{{Month: b.MonthOf(span.From), Opening: whole.Opening, Closing: whole.Opening}}, nil
	}
	return months, nil
}

func (b Budget) touches(r store.Reader, span Span, month string) (bool, error) {
	if !span.To.IsZero() && !span.To.After(firstOf(month)) {
		return false, nil
	}
	if month >= b.MonthOf(span.From) {
		return true, nil
	}
	late, err := b.entries(r, "month = ? AND at >= ? ORDER BY at, seq LIMIT 1", month, span.From)
	if err != nil || len(late) == 0 {
		return false, err
	}
	return span.To.IsZero() || late[0].At.Before(span.To), nil
}

func (b Budget) monthBalances(r store.Reader, span Span, month string) (MonthBalances, error) {
	start := firstOf(month)
	if span.From.After(start) {
		start = span.From
	}
	opening, err := b.balanceBefore(r, month, start)
	if err != nil {
		return MonthBalances{}, err
	}
	var closing Balance
	if span.To.IsZero() {
		closing, err = b.BalanceOf(r, b.own(month))
	} else {
		closing, err = b.balanceBefore(r, month, span.To)
	}
	return MonthBalances{Month: month, Opening: opening, Closing: closing}, err
}
