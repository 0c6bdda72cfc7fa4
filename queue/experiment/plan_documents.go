package experiment

import (
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// RevisionDocument is one revision of a plan as programs see it.
type RevisionDocument struct {
	ID         string    `json:"id" doc:"The plan's ID."`
	URL        string    `json:"url" doc:"The revision's page."`
	Revision   int       `json:"revision"`
	Digest     string    `json:"digest"`
	Title      string    `json:"title"`
	State      PlanState `json:"state" enum:"pending,approved,rejected,superseded"`
	ReviewID   string    `json:"review_id"`
	Replaces   int       `json:"replaces,omitempty" doc:"The revision that was approved when this one was sent."`
	Weakenings int       `json:"weakenings" doc:"How many of the changes since then make the plan prove less or risk more."`
	SentBy     string    `json:"sent_by"`
	SentAt     time.Time `json:"sent_at"`
	Decision   *Act      `json:"decision,omitempty"`
}

// ProposalDocument is a revision with its content.
type ProposalDocument struct {
	RevisionDocument
	Changes  []plan.Change   `json:"changes"`
	Warnings []plan.Warning  `json:"warnings"`
	Plan     json.RawMessage `json:"plan" doc:"In the form that its digest covers."`
}

// PlanDocument is where a plan stands, as programs see it.
type PlanDocument struct {
	ID           string            `json:"id"`
	URL          string            `json:"url" doc:"The plan's page."`
	Title        string            `json:"title"`
	Required     bool              `json:"required" doc:"Whether the policy requires it of every release."`
	Approved     *RevisionDocument `json:"approved,omitempty"`
	Latest       *RevisionDocument `json:"latest,omitempty" doc:"The revision that was sent last, in whatever state."`
	LatestReport *ReportDocument   `json:"latest_report,omitempty"`
}

// Document gives the revision its public shape.
func (r Revision) Document(console Console) RevisionDocument {
	return RevisionDocument{
		ID:         r.PlanID,
		URL:        console.link(RevisionPath(r.PlanID, r.Number)),
		Revision:   r.Number,
		Digest:     r.Digest,
		Title:      r.Title,
		State:      r.State,
		ReviewID:   r.ReviewID,
		Replaces:   r.Replaces,
		Weakenings: r.Weakenings,
		SentBy:     r.SentBy,
		SentAt:     r.SentAt,
		Decision:   r.Decision,
	}
}

// Document gives the proposal its public shape.
func (p Proposal) Document(console Console) ProposalDocument {
	return ProposalDocument{
		RevisionDocument: p.Revision.Document(console),
		Changes:          orEmpty(p.Changes),
		Warnings:         orEmpty(p.Plan.Warnings()),
		Plan:             p.Plan.JSON(),
	}
}

// Document gives the plan its public shape.
func (s PlanStatus) Document(console Console) PlanDocument {
	doc := PlanDocument{ID: s.ID, URL: console.link(PlanPath(s.ID)), Title: s.Title, Required: s.Required}
	if s.Approved != nil {
		doc.Approved = new(s.Approved.Document(console))
	}
	if s.Last != nil {
		doc.Latest = new(s.Last.Document(console))
	}
	if s.LastRun != nil {
		doc.LatestReport = new(s.LastRun.Document(console))
	}
	return doc
}

// orEmpty makes an empty list [] in JSON, and not null.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }
