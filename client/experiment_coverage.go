package client

// Coverage holds each boundary in a project's plans against the classes of fault, for one release.
// It has no bearing on whether the release is qualified.
type Coverage struct {
	Boundaries []BoundaryCoverage `json:"boundaries"`
	Gaps       []CoverageGap      `json:"gaps"`      // the experiments to write come first
	Truncated  bool               `json:"truncated"` // the project has more plans or boundaries than these
}

// BoundaryCoverage is what a release has to show for one boundary.
type BoundaryCoverage struct {
	Name       string         `json:"name"`
	Dependency string         `json:"dependency,omitempty"`
	SideEffect bool           `json:"side_effect"`
	Classes    []CoverageCell `json:"classes"`
}

// CoverageCell is one class of fault at one boundary.
type CoverageCell struct {
	Class    string `json:"class"`
	State    string `json:"state"` // covered, failed, accepted_risk, not_required, unproven or no_plan
	PlanID   string `json:"plan_id,omitempty"`
	ReportID string `json:"report_id,omitempty"`
}

// CoverageGap is a class of fault that is not covered at a boundary.
type CoverageGap struct {
	Boundary   string `json:"boundary"`
	Dependency string `json:"dependency,omitempty"`
	Class      string `json:"class"`
	State      string `json:"state"`
	Fault      string `json:"fault,omitempty"` // where there is no plan, a fault to write one for
	Next       string `json:"next"`            // what to do, in a sentence
}
