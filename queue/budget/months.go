package budget

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

const monthLayout = "2006-01"

// MonthOf names the month that a time counts in, or "" if the budget has no months.
func (b Budget) MonthOf(at time.Time) string {
	if b.Period != Monthly {
		return ""
	}
	return at.UTC().Format(monthLayout)
}

// MonthName turns "2027-01" into "January 2027". Any other text stays as it is.
func MonthName(month string) string {
	first, err := time.Parse(monthLayout, month)
	if err != nil {
		return month
	}
	return first.Format("January 2006")
}

// Months lists the months from now back to the budget's first. A budget for good has none.
func (b Budget) Months(now time.Time) (months []string) {
	if b.Period != Monthly {
		return nil
	}
	first := b.MonthOf(b.CreatedAt)
	for at := firstOf(b.MonthOf(now)); b.MonthOf(at) >= first; at = at.AddDate(0, -1, 0) {
		months = append(months, b.MonthOf(at))
	}
	return months
}

// checkMonth refuses a month that the budget has not had. An empty month passes.
func (b Budget) checkMonth(month string, now time.Time) error {
	switch {
	case month == "" || slices.Contains(b.Months(now), month):
		return nil
	case b.Period != Monthly:
		return problem.Field("month", "must be empty, because budget %s has no months", b.Name)
	default:
		return problem.Field("month", "must be a month from %s to %s", b.MonthOf(b.CreatedAt), b.MonthOf(now))
	}
}

// periodStart is when the present period began: this month, or the budget itself if that is later.
func (b Budget) periodStart(now time.Time) time.Time {
	if start := firstOf(b.MonthOf(now)); start.After(b.CreatedAt) {
		return start
	}
	return b.CreatedAt
}

// monthEnd is when the next month begins, for a budget that has months.
func (b Budget) monthEnd(now time.Time) time.Time { return firstOf(b.MonthOf(now)).AddDate(0, 1, 0) }

// firstOf is when a month begins. For an empty month it is the zero time.
func firstOf(month string) time.Time {
	first, _ := time.Parse(monthLayout, month)
	return first
}
