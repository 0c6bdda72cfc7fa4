package experiment

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/report"
)

// Several types describe one finding, each for one purpose:
//
//   - Finding is the stored record. It lasts from the first failure of a point until a run fixes it.
//   - Failure is what one report showed of that point. Events carry one, and a Finding embeds the latest.
//   - Sighting, inside a Failure, says which run that was, so that failures and fixes can be put in order.
//   - Acceptance is a person's request to live with the finding. RiskAccepted is the event that records
//     the request, and Risk is what the Finding keeps of that event.
//   - FindingDetail adds what the page needs to offer an acceptance.
//   - FindingDocument is the shape that the API promises, which may outlive changes to the record.

// FindingState is where a finding stands.
type FindingState string

// The states.
const (
	Open     FindingState = "open"
	Accepted FindingState = "accepted" // as a risk, until that expires
	Fixed    FindingState = "fixed"    // by a run, or closed by a Retraction
)

// Retraction is why a report's failure was taken back.
type Retraction string

// The retractions.
const (
	JudgementCorrected Retraction = "judgement_corrected"
	ReportWasWithdrawn Retraction = "report_withdrawn"
)

// Finding is a point of a plan that has failed. It gathers every failure of that point until a run fixes it.
type Finding struct {
	ID        string       `json:"id"`
	Seq       int64        `json:"seq"` // the event that opened it
	PlanID    string       `json:"plan_id"`
	Point     string       `json:"point"`
	Title     string       `json:"title"`
	State     FindingState `json:"state"`
	OpenedAt  time.Time    `json:"opened_at"`
	Digest    string       `json:"digest,omitempty"` // the digest of the revision under which it first failed
	Failure                // the latest
	Failures  int          `json:"failures"`
	Risk      *Risk        `json:"risk,omitempty"` // kept after it expires, and after a fix
	FixedBy   string       `json:"fixed_by,omitempty"`
	FixedAt   time.Time    `json:"fixed_at,omitzero"`
	Retracted Retraction   `json:"retracted,omitempty"` // set in place of FixedBy if its last failure was taken back
}

// Headline says what went wrong. The Title says what should have been true.
func (f Finding) Headline() string {
	return report.Point{ID: f.Point, Title: f.Title, Verdict: report.Fail}.Headline()
}

// Failure is one report's evidence that a point does not hold.
type Failure struct {
	Sighting
	Reasons  []string `json:"reasons"`
	Real     bool     `json:"real,omitempty"`     // the run was neither a fixture nor a sample
	Signed   bool     `json:"signed,omitempty"`   // a registered key signed the report
	Imported bool     `json:"imported,omitempty"` // the report came from another tool
}

// Risk is a person's decision to live with a finding for a time.
type Risk struct {
	Owner      string    `json:"owner"`
	Reason     string    `json:"reason"`
	ExpiresAt  time.Time `json:"expires_at"`
	AcceptedBy string    `json:"accepted_by"`
	AcceptedAt time.Time `json:"accepted_at"`
	OwnerLeft  bool      `json:"owner_left,omitempty" doc:"Its owner is removed or disabled, which has ended it."`
}

// Covered reports whether an accepted risk stands. It outlasts a fix, since the release that failed is still out there.
func (f Finding) Covered(now time.Time) bool {
	return f.Risk != nil && !f.Risk.OwnerLeft && now.Before(f.Risk.ExpiresAt)
}

// asOf shows an acceptance as over once it has expired or its owner is no longer among the members,
// whether or not the sweep has recorded that.
func (f Finding) asOf(now time.Time, members []string) Finding {
	if f.Covered(now) && !slices.Contains(members, f.Risk.Owner) {
		ended := *f.Risk
		ended.OwnerLeft = true
		f.Risk = &ended
	}
	if f.State == Accepted && !f.Covered(now) {
		f.State = Open
	}
	return f
}

func failureOf(s Standing, point report.Point) Failure {
	return Failure{
		Sighting: s.sighting(),
		Reasons:  point.Reasons,
		Real:     s.Basis == report.Runtime || s.Basis == report.Imported,
		Signed:   s.Key.Active(),
		Imported: s.Basis == report.Imported,
	}
}

// with combines two failures of one point. The result shows the later one, but keeps the strongest
// evidence of either, since a fix must be at least that strong.
func (f Failure) with(other Failure) Failure {
	latest := f
	if other.after(f.Sighting) {
		latest = other
	}
	latest.Real = f.Real || other.Real
	latest.Signed = f.Signed || other.Signed
	latest.Imported = f.Imported && other.Imported
	return latest
}

func byAge(a, b Finding) int { return cmp.Compare(a.Seq, b.Seq) }
