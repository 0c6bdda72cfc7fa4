package views

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/plan"
)

var coverageBadges = map[experiment.CoverageState]Badge{
	experiment.Covered:             {"Covered", Green},
	experiment.CoverageFailed:      {"Failed", Red},
	experiment.CoverageRiskTaken:   {"Accepted risk", Amber},
	experiment.CoverageNotRequired: {"Not required", Amber},
	experiment.CoverageUnproven:    {"Unproven", Amber},
	experiment.CoverageNoPlan:      {"No plan", Neutral},
}

// coverageColumns has the class other only if some plan has such a fault.
func coverageColumns(c experiment.Coverage) []plan.FaultClass {
	columns := plan.FaultClasses()
	hasOther := func(row experiment.BoundaryCoverage) bool { return len(row.Cells) > len(columns) }
	if slices.ContainsFunc(c.Boundaries, hasOther) {
		return append(columns, plan.ClassOther)
	}
	return columns
}

func coverageCount(c experiment.Coverage) string {
	covered, all := c.Count()
	return fmt.Sprintf("%d of %d covered", covered, all)
}

func coverageLink(cell experiment.CoverageCell) string {
	if cell.ReportID != "" {
		return experiment.ReportPath(cell.ReportID)
	}
	return experiment.PlanPath(cell.PlanID)
}

// initCommand starts the plan that closes a gap. A boundary's name is anybody's text, so only a plain one goes in.
func initCommand(gap experiment.CoverageGap) string {
	boundary := pick(check.Name("boundary", gap.Boundary) == nil, gap.Boundary, "NAME")
	return fmt.Sprintf("sluice lab init --boundary %s --fault %s --dependency URL -- COMMAND", boundary, gap.Fault)
}
