package spend

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// These bound the stored lines that one reading adds up.
const (
	// MostLines is for a report.
	MostLines = 200_000
	// MostOverviewLines is for each part of an overview, which a live page reads again and again.
	MostOverviewLines = 20_000
)

// Dimension is something to add spend up by.
type Dimension string

// The dimensions, in the order of a report's columns.
const (
	ByMonth  Dimension = "month"
	ByBudget Dimension = "budget"
	ByAgent  Dimension = "agent"
	ByVendor Dimension = "vendor"
	ByRun    Dimension = "run"
)

var dimensions = []Dimension{ByMonth, ByBudget, ByAgent, ByVendor, ByRun}

// Line is what was spent under some names. Only those that it was added up by are set.
type Line struct {
	Month  string       `json:"month,omitempty"`
	Budget string       `json:"budget,omitempty"`
	Agent  string       `json:"agent,omitempty" doc:"Who began the actions. Owners' refunds and charges have no agent or vendor."`
	Vendor string       `json:"vendor,omitempty"`
	RunID  string       `json:"run_id,omitempty"`
	Spent  money.Amount `json:"spent"`
}

func (l *Line) field(by Dimension) *string {
	switch by {
	case ByMonth:
		return &l.Month
	case ByBudget:
		return &l.Budget
	case ByAgent:
		return &l.Agent
	case ByVendor:
		return &l.Vendor
	default:
		return &l.RunID
	}
}

// Name is the line's month, budget, agent, vendor or run.
func (l Line) Name(by Dimension) string { return *l.field(by) }

// Report is spend, added up by some dimensions.
type Report struct {
	Filter
	By    []Dimension
	Lines []Line // They are in order of month, and then dearest first.
	// Partial is true if there were too many stored lines, so that the earliest months are missing or cut short.
	Partial bool
}

// Report adds up spend by the given dimensions, or by all of them if there are none.
func (s *Service) Report(ctx context.Context, actor policy.Actor, filter Filter, by ...Dimension) (Report, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Report, error) {
		filter, err := filter.completed(s.guard.Store().Now())
		if err != nil {
			return Report{}, err
		}
		for _, dimension := range by {
			if err := check.OneOf("by", dimension, dimensions...); err != nil {
				return Report{}, err
			}
		}
		isUnwanted := func(d Dimension) bool { return len(by) > 0 && !slices.Contains(by, d) }
		wanted := slices.DeleteFunc(slices.Clone(dimensions), isUnwanted)
		stored, err := read(r, actor.Project, filter, slices.Contains(wanted, ByRun), MostLines)
		return stored.Grouped(wanted...), err
	})
}

// Overview is spend by every dimension, as of one moment.
type Overview struct {
	Totals Report // It is by everything but run.
	Runs   Report
}

// Overview reads what the Spend page shows.
func (s *Service) Overview(ctx context.Context, actor policy.Actor, filter Filter) (overview Overview, err error) {
	if err := actor.Need(policy.Read); err != nil {
		return Overview{}, err
	}
	filter, err = filter.completed(s.guard.Store().Now())
	if err != nil {
		return Overview{}, err
	}
	err = s.guard.Store().Snapshot(ctx, func(r store.Reader) error {
		totals, err := read(r, actor.Project, filter, false, MostOverviewLines)
		if err != nil {
			return err
		}
		runs, err := read(r, actor.Project, filter, true, MostOverviewLines)
		overview = Overview{Totals: totals, Runs: runs.Grouped(ByRun)}
		return err
	})
	return overview, err
}

// read returns up to limit stored lines, the latest month first.
func read(r store.Reader, project string, filter Filter, withRuns bool, limit int) (Report, error) {
	query := "SELECT month, budget, agent, vendor, '', spent FROM spend_totals WHERE "
	if withRuns {
		query = "SELECT month, budget, agent, vendor, run_id, spent FROM spend_lines WHERE "
	}
	where := filter.where(project)
	query += where.SQL() + " ORDER BY month DESC LIMIT ?"
	lines, err := store.All(r, scanLine, query, append(where.Args(), limit+1)...)
	if err != nil {
		return Report{}, err
	}
	return Report{Filter: filter, Lines: lines[:min(len(lines), limit)], Partial: len(lines) > limit}, nil
}

func scanLine(row store.Row) (l Line, err error) {
	err = row.Scan(&l.Month, &l.Budget, &l.Agent, &l.Vendor, &l.RunID, &l.Spent)
	return l, err
}

// Grouped adds the lines up by fewer dimensions. It leaves out the sums that come to nothing.
func (r Report) Grouped(by ...Dimension) Report {
	sums := map[Line]money.Amount{}
	for _, line := range r.Lines {
		var group Line
		for _, dimension := range by {
			*group.field(dimension) = line.Name(dimension)
		}
		sums[group] = plus(sums[group], line.Spent)
	}
	r.By = by
	r.Lines = []Line{}
	for line, spent := range sums {
		if spent != 0 {
			line.Spent = spent
			r.Lines = append(r.Lines, line)
		}
	}
	slices.SortFunc(r.Lines, func(a, b Line) int {
		return cmp.Or(
			cmp.Compare(a.Month, b.Month), cmp.Compare(b.Spent, a.Spent), cmp.Compare(a.Budget, b.Budget),
			cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Vendor, b.Vendor), cmp.Compare(a.RunID, b.RunID),
		)
	})
	return r
}

// Total adds up lines.
func Total(lines []Line) (total money.Amount) {
	for _, line := range lines {
		total = plus(total, line.Spent)
	}
	return total
}

// plus stops at the largest amount, which the sum of many budgets could pass.
func plus(a, b money.Amount) money.Amount { return max(-money.Max, min(a+b, money.Max)) }

// CSV writes a row for each line. It refuses a partial report, whose lines do not add up to the ledgers.
func (r Report) CSV() ([]byte, error) {
	if r.Partial {
		const format = "is too early: the file would have over %d lines. Export fewer months or one budget, or leave out runs"
		return nil, problem.Field("from", format, MostLines)
	}
	var header []string
	for _, dimension := range r.By {
		header = append(header, dimension.column())
	}
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, append(header, "spent")...)
	if err != nil {
		return nil, err
	}
	for _, line := range r.Lines {
		var cells []any
		for _, dimension := range r.By {
			cells = append(cells, line.Name(dimension))
		}
		if err := w.Write(append(cells, line.Spent)...); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

func (d Dimension) column() string {
	if d == ByRun {
		return "run_id"
	}
	return string(d)
}

// Filename names the report's file, such as "spend-2027-01-to-2027-03.csv".
func (r Report) Filename() string { return "spend-" + r.From + "-to-" + r.To + ".csv" }

// ParseDimensions reads a list such as "month,agent". Report checks the names.
func ParseDimensions(list string) (by []Dimension) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		by = append(by, Dimension(name))
	}
	return by
}
