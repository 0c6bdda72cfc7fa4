package views

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
)

const costRowsShown = 25

// Costs is where a month's money went.
type Costs struct {
	budget.Costs
	Holds []gate.Action // the first of Holding
}

func costsPath(name, month string) string { return Link(budget.Path(name)+"/costs", "month", month) }

func (c Costs) file(name string) string {
	return Link(budget.Path(c.Name)+name, "month", c.Month)
}

// neighbours are the budget's months on either side of this one. Either may be empty.
func (c Costs) neighbours(now time.Time) (earlier, later string) {
	months := slices.Concat([]string{""}, c.Months(now), []string{""})
	if i := slices.Index(months, c.Month); i > 0 {
		return months[i+1], months[i-1]
	}
	return "", ""
}

func sumOfCosts(lines []budget.Cost) (sum budget.Cost) {
	for _, line := range lines {
		sum.Spent += line.Spent
		sum.Held += line.Held
	}
	return sum
}

func monthName(month string) string { return budget.MonthName(month) }
