package experiment

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/report"
)

// FindingState is where a finding stands.
type FindingState string

// The states. There is no other way for a finding to end.
const (
	Open     FindingState = "open"
	Accepted FindingState = "accepted" // as a risk, until that expires
	Fixed    FindingState = "fixed"
)

// Finding is a point of a plan that has failed. It gathers every failure of that point until a run fixes it.
type Finding struct {
	ID       string       `json:"id"`
	Seq      int64        `json:"seq"` // the event that opened it
	PlanID   string       `json:"plan_id"`
	Point    string       `json:"point"`
	Title    string       `json:"title"`
	State    FindingState `json:"state"`
	OpenedAt time.Time    `json:"opened_at"`
	Digest   string       `json:"digest,omitempty"` // of the revision under which it first failed
	Failure               // the latest
	Failures int          `json:"failures"`
	Risk     *Risk        `json:"risk,omitempty"` // kept after it expires, and after a fix
	FixedBy  string       `json:"fixed_by,omitempty"`
	FixedAt  time.Time    `json:"fixed_at,omitzero"`
}

// Failure is one report's evidence that a point does not hold.
type Failure struct {
	Sighting
	Reasons  []string `json:"reasons"`
	Real     bool     `json:"real,omitempty"` // it was no fixture or sample
	Signed   bool     `json:"signed,omitempty"`
	Imported bool     `json:"imported,omitempty"`
}

// Risk is a person's decision to live with a finding for a time.
type Risk struct {
	Owner      string    `json:"owner"`
	Reason     string    `json:"reason"`
	ExpiresAt  time.Time `json:"expires_at"`
	AcceptedBy string    `json:"accepted_by"`
	AcceptedAt time.Time `json:"accepted_at"`
}

// Covered reports whether an accepted risk stands. It outlasts a fix, since the release that failed is still out there.
func (f Finding) Covered(now time.Time) bool { return f.Risk != nil && now.Before(f.Risk.ExpiresAt) }

// asOf shows an acceptance as over from its expiry on, whether or not the sweep has recorded that.
func (f Finding) asOf(now time.Time) Finding {
	if f.State == Accepted && !f.Covered(now) {
		f.State = Open
	}
	return f
}

func failureOf(s Standing, point report.Point) Failure {
	return Failure{
		Sighting: s.sighting(), Reasons: point.Reasons,
		Real: s.Basis == report.Runtime || s.Basis == report.Imported, Signed: s.Key.Active(), Imported: s.Basis == report.Imported,
	}
}

// with adds a failure. The latest is shown, but the strongest sets what a fix must match.
func (f Failure) with(other Failure) Failure {
	latest := f
	if other.after(f.Sighting) {
		latest = other
	}
	latest.Real, latest.Signed, latest.Imported = f.Real || other.Real, f.Signed || other.Signed, f.Imported && other.Imported
	return latest
}

// run is a report as a possible fix.
type run struct {
	Standing
	planApproved bool // some revision of its plan is
}

// passesApartFrom reports whether the run passes, leaving out the points that are accepted risks.
func (r run) passesApartFrom(accepted map[string]bool) bool {
	return len(r.Doubts) == 0 && !slices.ContainsFunc(r.Failed, func(point string) bool { return !accepted[point] })
}

// fixes reports whether a passing run ends the finding. It must be another, later run, and its evidence
// no weaker than the failure's: otherwise a fixture or a looser plan would be a way to dismiss findings.
func (r run) fixes(f Finding) bool {
	later := r.sighting().after(f.Sighting) && (r.RunID == "" || r.RunID != f.RunID)
	asStrong := (!f.Real || len(r.NotRuntime) == 0) && (!f.Signed || r.Key.Active())
	return later && asStrong && r.followsPlanOf(f) && r.clears(f)
}

func (r run) followsPlanOf(f Finding) bool {
	if r.planApproved {
		return len(r.againstPlan()) == 0
	}
	return r.Plan.Digest == f.Digest && (r.Comparison == nil || len(r.Comparison.Departures) == 0)
}

// clears wants the point measured again. It may be gone only where people approved a revision
// without it, or in another tool's file, which can name a point only when it fails.
func (r run) clears(f Finding) bool {
	mayBeGone := f.Imported || r.Plan.Digest != f.Digest
	return slices.Contains(r.Passed, f.Point) || (mayBeGone && !slices.Contains(r.Failed, f.Point))
}
