package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// CoverageState says what a release has to show for one class of fault at one boundary.
type CoverageState string

// The states. Only Covered is evidence that the release check counts as qualifying.
const (
	Covered             CoverageState = "covered"
	CoverageFailed      CoverageState = "failed"
	CoverageRiskTaken   CoverageState = "accepted_risk"
	CoverageNotRequired CoverageState = "not_required" // a report qualifies, but the policy does not ask for its plan
	CoverageUnproven    CoverageState = "unproven"     // there is a plan, and no report of it that qualifies
	CoverageNoPlan      CoverageState = "no_plan"
)

// Where several plans share a cell, it takes the first of these that any has, so that a pass hides no failure.
var coverageStates = []CoverageState{
	CoverageFailed, CoverageRiskTaken, Covered, CoverageNotRequired, CoverageUnproven, CoverageNoPlan,
}

// Coverage holds each boundary in the project's plans against the classes of fault, for one release.
// It says where to look next, and has no bearing on whether the release is qualified.
type Coverage struct {
	Boundaries []BoundaryCoverage `json:"boundaries"`
	Gaps       []CoverageGap      `json:"gaps" doc:"What is not covered. The experiments to write come first, the most useful leading."`
	Truncated  bool               `json:"truncated" doc:"The project has more plans or boundaries than are shown."`
}

// BoundaryCoverage is one row. Plans speak of the same boundary if they give it the same name and dependency.
type BoundaryCoverage struct {
	Name       string         `json:"name"`
	Dependency string         `json:"dependency,omitempty"`
	SideEffect bool           `json:"side_effect" doc:"Some plan says that the call changes something on the far side."`
	Cells      []CoverageCell `json:"classes" doc:"One for each class of fault, and last the class other if a plan has such a fault."`
}

// CoverageCell is one class of fault at one boundary.
type CoverageCell struct {
	Class    plan.FaultClass `json:"class" doc:"outage, slowness, throttling, bad_reply, lost_reply, duplicate, crash or other."`
	State    CoverageState   `json:"state" enum:"covered,failed,accepted_risk,not_required,unproven,no_plan"`
	PlanID   string          `json:"plan_id,omitempty" doc:"The plan that gives it this state."`
	ReportID string          `json:"report_id,omitempty" doc:"That plan's latest report for the release."`
}

// CoverageGap is a cell that is not covered, with the step that would close it.
type CoverageGap struct {
	Boundary   string          `json:"boundary"`
	Dependency string          `json:"dependency,omitempty"`
	Class      plan.FaultClass `json:"class"`
	State      CoverageState   `json:"state" enum:"failed,accepted_risk,not_required,unproven,no_plan"`
	Fault      plan.Response   `json:"fault,omitempty" doc:"Where there is no plan: a fault to give sluice lab init."`
	Next       string          `json:"next" doc:"What to do, in a sentence."`
}

// mostBoundaries bounds the rows of a Coverage.
const mostBoundaries = 100

// plannedFault is what coverage needs of one plan: its boundaries, its fault, and what the release shows of that.
type plannedFault struct {
	boundaries []plan.Boundary
	at         string // the name of the fault's boundary
	cell       CoverageCell
}

// plannedFaultOf takes the release check's own word on the plan's latest report, so that the two cannot disagree.
func plannedFaultOf(p *plan.Plan, digest string, e Evidence, required bool) plannedFault {
	cell := CoverageCell{Class: p.Fault.Response.Class(), State: CoverageUnproven, PlanID: p.ID}
	if e.Report != nil && e.Report.Plan.Digest == digest { // A run of another revision may have met another fault.
		cell.ReportID = e.Report.ID
		switch {
		case e.Result == Qualified && required:
			cell.State = Covered
		case e.Result == Qualified:
			cell.State = CoverageNotRequired
		case e.Result == RiskTaken:
			cell.State = CoverageRiskTaken
		case e.Result == Failed:
			cell.State = CoverageFailed
		}
	}
	fault := plannedFault{boundaries: p.Boundaries, at: p.Fault.Boundary, cell: cell}
	if _, listed := p.Boundary(fault.at); !listed {
		fault.boundaries = append(fault.boundaries, plan.Boundary{Name: fault.at})
	}
	return fault
}

func coverageOf(faults []plannedFault) Coverage {
	c := Coverage{Boundaries: []BoundaryCoverage{}}
	for _, fault := range faults {
		for _, boundary := range fault.boundaries {
			row := c.rowFor(boundary)
			if row == nil {
				c.Truncated = true
				continue
			}
			row.SideEffect = row.SideEffect || boundary.HasSideEffect()
			if boundary.Name == fault.at {
				row.add(fault.cell)
			}
		}
	}
	slices.SortStableFunc(c.Boundaries, func(a, b BoundaryCoverage) int { return strings.Compare(a.Name, b.Name) })
	c.Gaps = gapsIn(c.Boundaries)
	return c
}

// rowFor finds or adds a boundary's row. It returns nil if there is no room for another.
func (c *Coverage) rowFor(boundary plan.Boundary) *BoundaryCoverage {
	for i, row := range c.Boundaries {
		if row.Name == boundary.Name && strings.EqualFold(row.Dependency, boundary.Dependency) {
			return &c.Boundaries[i]
		}
	}
	if len(c.Boundaries) == mostBoundaries {
		return nil
	}
	row := BoundaryCoverage{Name: boundary.Name, Dependency: boundary.Dependency}
	for _, class := range plan.FaultClasses() {
		row.Cells = append(row.Cells, CoverageCell{Class: class, State: CoverageNoPlan})
	}
	c.Boundaries = append(c.Boundaries, row)
	return &c.Boundaries[len(c.Boundaries)-1]
}

func (b *BoundaryCoverage) add(cell CoverageCell) {
	i := slices.IndexFunc(b.Cells, func(other CoverageCell) bool { return other.Class == cell.Class })
	if i < 0 {
		b.Cells = append(b.Cells, cell)
		return
	}
	if slices.Index(coverageStates, cell.State) < slices.Index(coverageStates, b.Cells[i].State) {
		b.Cells[i] = cell
	}
}

// repeatsEffects holds the classes of fault that can make a side effect happen twice.
var repeatsEffects = []plan.FaultClass{plan.ClassLostReply, plan.ClassDuplicate, plan.ClassCrash}

// gapsIn puts first what could repeat a side effect, then the boundaries that no plan tries, then the other
// experiments to write, and last the plans that exist.
func gapsIn(rows []BoundaryCoverage) []CoverageGap {
	var harmful, untried, unwritten, planned []CoverageGap
	for _, row := range rows {
		tried := slices.ContainsFunc(row.Cells, func(cell CoverageCell) bool { return cell.State != CoverageNoPlan })
		for _, cell := range row.Cells {
			switch {
			case cell.State == Covered:
			case cell.State != CoverageNoPlan:
				planned = append(planned, row.gap(cell, ""))
			case row.SideEffect && slices.Contains(repeatsEffects, cell.Class):
				harmful = append(harmful, row.gap(cell, "its side effect could happen twice"))
			case !tried:
				untried = append(untried, row.gap(cell, "no plan tests it yet"))
				tried = true // One experiment ends that.
			default:
				unwritten = append(unwritten, row.gap(cell, ""))
			}
		}
	}
	classes := plan.FaultClasses()
	slices.SortStableFunc(unwritten, func(a, b CoverageGap) int {
		return cmp.Compare(slices.Index(classes, a.Class), slices.Index(classes, b.Class))
	})
	return orEmpty(slices.Concat(harmful, untried, unwritten, planned))
}

func (b BoundaryCoverage) gap(cell CoverageCell, why string) CoverageGap {
	gap := CoverageGap{Boundary: b.Name, Dependency: b.Dependency, Class: cell.Class, State: cell.State}
	switch cell.State {
	case CoverageNoPlan:
		gap.Fault = cell.Class.Responses()[0]
		gap.Next = fmt.Sprintf("Write a plan for %s with the fault “%s”", b.Name, gap.Fault)
	case CoverageFailed, CoverageRiskTaken:
		gap.Next = fmt.Sprintf("Fix what plan %s found, and run it again", cell.PlanID)
	case CoverageNotRequired:
		gap.Next = fmt.Sprintf("Add plan %s to experiments.required_plans", cell.PlanID)
	default:
		gap.Next = fmt.Sprintf("Get a report of plan %s that qualifies for this release", cell.PlanID)
	}
	if why != "" {
		gap.Next += ": " + why
	}
	gap.Next += "."
	return gap
}

// Count gives how many cells are covered, and how many there are.
func (c Coverage) Count() (covered, all int) {
	for _, row := range c.Boundaries {
		all += len(row.Cells)
	}
	return all - len(c.Gaps), all
}
