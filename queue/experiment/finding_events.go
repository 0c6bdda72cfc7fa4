package experiment

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// FindingOpened records the first failure of a point.
// The finding's ID is the subject of this event and of those that follow.
type FindingOpened struct {
	PlanID string `json:"plan_id"`
	Digest string `json:"digest,omitempty"`
	Point  string `json:"point"`
	Title  string `json:"title"`
	Failure
}

// FindingRecurred records that the point failed in another report.
type FindingRecurred struct {
	Failure
}

// RiskAccepted records a decision to live with a finding, in place of any earlier one.
type RiskAccepted struct {
	Owner     string    `json:"owner"`
	Reason    string    `json:"reason"`
	ExpiresAt time.Time `json:"expires_at"`
}

// RiskExpired records that an acceptance ran out, so that the finding is open again.
type RiskExpired struct{}

// FindingFixed records the later run that passed.
type FindingFixed struct {
	ReportID string `json:"report_id"`
}

// FixLapsed records that the report which fixed a finding no longer counts, so that the finding is back.
type FixLapsed struct {
	ReportID string `json:"report_id"`
	Reason   string `json:"reason"`
}

// FailureRetracted records that one report's failure is taken back. Remaining sums up the other failures,
// and Digest is the revision under which the first of them came. With none remaining, the finding is closed.
type FailureRetracted struct {
	ReportID  string     `json:"report_id"`
	Cause     Retraction `json:"cause"`
	Remaining *Failure   `json:"remaining,omitempty"`
	Digest    string     `json:"digest,omitempty"`
}

// RiskOwnerLeft records that an acceptance ended because its owner is no longer an active member.
type RiskOwnerLeft struct {
	Owner string `json:"owner"`
}

func (FixLapsed) EventType() string        { return "finding.fix_lapsed" }
func (FailureRetracted) EventType() string { return "finding.retracted" }
func (RiskOwnerLeft) EventType() string    { return "finding.owner_left" }

func (c FixLapsed) Describe() string { return "reopened the finding, as " + c.Reason }

func (c RiskOwnerLeft) Describe() string {
	return "reopened the finding, as " + c.Owner + ", who owned its risk, is no longer an active member"
}

func (c FailureRetracted) Describe() string {
	action := "took back one of the finding's failures"
	if c.Remaining == nil {
		action = "closed the finding"
	}
	if c.Cause == ReportWasWithdrawn {
		return action + ", as its report was withdrawn"
	}
	return action + ", as the judgement behind it was corrected"
}

func (FindingOpened) EventType() string   { return "finding.opened" }
func (FindingRecurred) EventType() string { return "finding.recurred" }
func (RiskAccepted) EventType() string    { return "finding.accepted" }
func (RiskExpired) EventType() string     { return "finding.reopened" }
func (FindingFixed) EventType() string    { return "finding.fixed" }

func (c FindingOpened) Describe() string {
	return store.WithNote("opened a finding in plan "+c.PlanID, c.Title)
}

func (FindingRecurred) Describe() string { return "saw the point fail in another report" }
func (RiskExpired) Describe() string     { return "reopened the finding as its accepted risk expired" }
func (FindingFixed) Describe() string    { return "saw the finding fixed in a later run" }

func (c RiskAccepted) Describe() string {
	text := fmt.Sprintf("accepted the risk until %s, with %s as its owner", c.ExpiresAt.Format(minuteUTC), c.Owner)
	return store.WithNote(text, c.Reason)
}

const minuteUTC = "2006-01-02 15:04 UTC"

// findingChange is an event that alters an existing finding. Its apply is pure.
type findingChange interface {
	store.Payload
	apply(f *Finding, e store.Event)
}

func (c FindingOpened) finding(e store.Event) Finding {
	return Finding{
		ID:       e.Subject,
		Seq:      e.Seq,
		PlanID:   c.PlanID,
		Point:    c.Point,
		Title:    c.Title,
		State:    Open,
		OpenedAt: e.Time,
		Digest:   c.Digest,
		Failure:  c.Failure,
		Failures: 1,
	}
}

func (c FindingRecurred) apply(f *Finding, _ store.Event) {
	f.Failure = f.with(c.Failure)
	f.Failures++
}

func (c RiskAccepted) apply(f *Finding, e store.Event) {
	f.State = Accepted
	f.Risk = &Risk{
		Owner:      c.Owner,
		Reason:     c.Reason,
		ExpiresAt:  c.ExpiresAt,
		AcceptedBy: policy.NameOf(e.Actor),
		AcceptedAt: e.Time,
	}
}

func (RiskExpired) apply(f *Finding, _ store.Event) { f.State = Open }

func (c FindingFixed) apply(f *Finding, e store.Event) {
	f.State = Fixed
	f.FixedBy = c.ReportID
	f.FixedAt = e.Time
}

func (FixLapsed) apply(f *Finding, e store.Event) {
	f.State = Open
	if f.Covered(e.Time) {
		f.State = Accepted
	}
	f.FixedBy = ""
	f.FixedAt = time.Time{}
}

func (c FailureRetracted) apply(f *Finding, e store.Event) {
	f.Failures--
	if c.Remaining != nil {
		f.Failure = *c.Remaining
		f.Digest = c.Digest
		return
	}
	f.State = Fixed
	f.Retracted = c.Cause
	f.FixedBy = ""
	f.FixedAt = e.Time
}

func (RiskOwnerLeft) apply(f *Finding, _ store.Event) {
	f.State = Open
	f.Risk.OwnerLeft = true
}
