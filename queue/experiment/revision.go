package experiment

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/store"
)

// PlanState is where one revision of a plan stands.
type PlanState string

// The states. A plan has at most one pending revision and one approved.
const (
	PlanPending    PlanState = "pending"
	PlanApproved   PlanState = "approved"
	PlanRejected   PlanState = "rejected"
	PlanSuperseded PlanState = "superseded" // a later revision took its place
)

// Revision is one exact version of a plan.
type Revision struct {
	Proposed
	PlanID   string    `json:"plan_id"`
	State    PlanState `json:"state"`
	SentBy   string    `json:"sent_by"`
	SentAt   time.Time `json:"sent_at"`
	Decision *Act      `json:"decision,omitempty"`
}

// Proposed records a revision that waits for approval, in place of any that did.
// The subject of a plan's events is PlanSubject.
type Proposed struct {
	Number     int    `json:"revision"`
	Digest     string `json:"digest"`
	Title      string `json:"title"`
	ReviewID   string `json:"review_id"`
	Replaces   int    `json:"replaces,omitempty"`   // the revision that was approved at the time
	Weakenings int    `json:"weakenings,omitempty"` // against that one, or else the questions set aside
}

// RevisionApproved records the revision that reports must follow from now on.
type RevisionApproved struct {
	Number int    `json:"revision"`
	Note   string `json:"note,omitempty"`
}

// RevisionRejected records a revision that a person turned down.
type RevisionRejected struct {
	Number int    `json:"revision"`
	Note   string `json:"note"`
}

func (Proposed) EventType() string         { return "plan.proposed" }
func (RevisionApproved) EventType() string { return "plan.approved" }
func (RevisionRejected) EventType() string { return "plan.rejected" }

func (e Proposed) Describe() string { return fmt.Sprintf("proposed revision %d of the plan", e.Number) }

func (e RevisionApproved) Describe() string {
	return store.WithNote(fmt.Sprintf("approved revision %d of the plan", e.Number), e.Note)
}

func (e RevisionRejected) Describe() string {
	return store.WithNote(fmt.Sprintf("rejected revision %d of the plan", e.Number), e.Note)
}

const planPrefix = "plan:"

// PlanSubject is the subject of a plan's events.
// People choose plan IDs, so a prefix keeps them apart from runs and budgets.
func PlanSubject(id string) string { return planPrefix + id }

// Proposal is a revision with all that its approver needs to see.
type Proposal struct {
	Revision
	Plan    *plan.Plan
	Changes []plan.Change // against the revision that it Replaces, weakenings first
	// Unfixed holds the plan's open findings and accepted risks, while a revision with weakenings waits for approval.
	// A weaker check could let a run fix them. Only ProposalUnder and Proposal fill it.
	Unfixed []Finding
}
