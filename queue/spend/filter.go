package spend

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

const (
	monthLayout = "2006-01"
	// These are how many months a filter spans by default, and at most.
	usualMonths = 12
	mostMonths  = 120
)

// Filter picks part of a project's spend. An empty name picks all.
type Filter struct {
	// From and To are months such as "2027-01", and both are included. By default they span the last twelve.
	From, To              string
	Budget, Agent, Vendor string
}

func monthOf(at time.Time) string { return at.UTC().Format(monthLayout) }

func parseMonth(field, month string) (time.Time, error) {
	first, err := time.Parse(monthLayout, month)
	if err != nil {
		return time.Time{}, problem.Field(field, "must be a month such as 2027-01")
	}
	return first, nil
}

// completed checks the filter, and gives it the months that it leaves out.
func (f Filter) completed(now time.Time) (Filter, error) {
	f.To = cmp.Or(f.To, monthOf(now))
	last, err := parseMonth("to", f.To)
	if err != nil {
		return Filter{}, err
	}
	f.From = cmp.Or(f.From, monthOf(last.AddDate(0, 1-usualMonths, 0)))
	first, err := parseMonth("from", f.From)
	switch {
	case err != nil:
		return Filter{}, err
	case last.Before(first):
		return Filter{}, problem.Field("to", "is before the start")
	case !first.AddDate(0, mostMonths, 0).After(last):
		return Filter{}, problem.Field("from", "is too early: choose at most %d months", mostMonths)
	}
	return f, cmp.Or(
		check.Line("budget", f.Budget, check.MaxKey),
		check.Line("agent", f.Agent, check.MaxKey),
		check.Line("vendor", f.Vendor, check.MaxKey),
	)
}

// Months lists the months of a report's filter, oldest first.
func (f Filter) Months() (months []string) {
	first, _ := time.Parse(monthLayout, f.From)
	for i := 0; i < mostMonths && monthOf(first.AddDate(0, i, 0)) <= f.To; i++ {
		months = append(months, monthOf(first.AddDate(0, i, 0)))
	}
	return months
}

func (f Filter) where(project string) *store.Where {
	var where store.Where
	where.And("project = ? AND month >= ? AND month <= ? AND spent <> 0", project, f.From, f.To)
	where.If(f.Budget != "", "budget = ?", f.Budget)
	where.If(f.Agent != "", "agent = ?", f.Agent)
	where.If(f.Vendor != "", "vendor = ?", f.Vendor)
	return &where
}
