package views

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/spend"
)

const spendRowsShown = 10

// Spend is what all the budgets have spent.
type Spend struct {
	spend.Overview
	Fault *problem.Error // It is a mistake in the months, and the overview then has only its filter.
}

func spendLink(path string, f spend.Filter, pairs ...string) string {
	filter := []string{"from", f.From, "to", f.To, "budget", f.Budget, "agent", f.Agent, "vendor", f.Vendor}
	return Link(path, slices.Concat(filter, pairs)...)
}

// linkTo leads to more about a line: its run's page, or this page with only its spend.
func (s Spend) linkTo(by spend.Dimension, name string) string {
	switch by {
	case spend.ByRun:
		return RunPath(name)
	case spend.ByMonth:
		return spendLink("/spend", s.Totals.Filter, "from", name, "to", name)
	default:
		return spendLink("/spend", s.Totals.Filter, string(by), name)
	}
}

func (s Spend) isNarrowed() bool { return s.Totals.Budget+s.Totals.Agent+s.Totals.Vendor != "" }

func (s Spend) period() string {
	f := s.Totals.Filter
	return pick(f.From == f.To, monthName(f.From), monthName(f.From)+" to "+monthName(f.To))
}

func (s Spend) chart(ctx context.Context) chart {
	byMonth := map[string]money.Amount{}
	for _, line := range s.Totals.Grouped(spend.ByMonth).Lines {
		byMonth[line.Month] = line.Spent
	}
	spent := series{name: "Spent"}
	var labels []string
	for _, month := range s.Totals.Months() {
		labels = append(labels, monthName(month))
		spent.values = append(spent.values, float64(byMonth[month])/float64(money.Unit))
	}
	return chart{
		title: "Spend in each month", series: []series{spent}, bars: true, labels: labels,
		format: func(value float64) string {
			return strings.TrimSuffix(amount(ctx, money.Amount(math.Round(value*float64(money.Unit)))), ".00")
		},
	}
}

// spendRows picks the lines that a table shows: the latest months, or the dearest of anything else.
func spendRows(report spend.Report) (shown, rest []spend.Line) {
	lines, limit := report.Lines, spendRowsShown
	if report.By[0] == spend.ByMonth {
		lines, limit = slices.Clone(lines), 12
		slices.Reverse(lines)
	}
	limit = min(limit, len(lines))
	return lines[:limit], lines[limit:]
}

// spendShare is the width of a line's bar, beside the longest of its table.
func spendShare(line spend.Line, shown []spend.Line) string {
	longest := money.Amount(1)
	for _, other := range shown {
		longest = max(longest, other.Spent)
	}
	return fmt.Sprintf("%.2f%%", 100*float64(max(line.Spent, 0))/float64(longest))
}

// unnamedSpend says what the line with no name holds.
func unnamedSpend(by spend.Dimension) string {
	switch by {
	case spend.ByAgent:
		return "Owners’ refunds and charges"
	case spend.ByVendor:
		return "No vendor, or owners’ refunds and charges"
	default:
		return "No run"
	}
}
