package gate

import (
	"cmp"
	"encoding/json"
	"net/url"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// Document is an action as programs see it.
type Document struct {
	ID              string            `json:"id"`
	URL             string            `json:"url"`
	Key             string            `json:"key"`
	State           State             `json:"state" enum:"running,succeeded,failed,unknown"`
	InDoubt         bool              `json:"in_doubt" doc:"Some attempt is unknown and not settled, even if another is running."`
	Action          review.Action     `json:"action"`
	Result          json.RawMessage   `json:"result,omitempty" doc:"What it gave when it succeeded."`
	RemoteID        string            `json:"remote_id,omitempty"`
	Compensate      bool              `json:"compensate,omitempty" doc:"An operator asks you to undo it, as a new action with compensates set to this id. It ends once that has succeeded."`
	CompensatedBy   string            `json:"compensated_by,omitempty" doc:"The action that undid it, as an operator asked."`
	Attempts        int               `json:"attempts" doc:"How many it has had."`
	MaxAttempts     int               `json:"max_attempts" doc:"With any that an operator has added."`
	AttemptLog      []AttemptDocument `json:"attempt_log"`
	Findings        []FindingDocument `json:"findings"`
	ReviewID        string            `json:"review_id,omitempty" doc:"Its approval."`
	OutcomeReviewID string            `json:"outcome_review_id,omitempty" doc:"The latest review in which an operator was asked about it."`
	SettlesAt       time.Time         `json:"settles_at,omitzero" doc:"From when a finding of not applied is accepted."`
	Budget          string            `json:"budget,omitempty"`
	Cost            money.Amount      `json:"cost" doc:"What an attempt holds."`
	Held            money.Amount      `json:"held"`
	Spent           money.Amount      `json:"spent"`
	Estimated       bool              `json:"estimated,omitempty" doc:"spent is an estimate, because a model call ended with no usage."`
	Vendor          string            `json:"vendor,omitempty"`
	Recovery        Recovery          `json:"recovery"`
	KeyValidUntil   time.Time         `json:"key_valid_until,omitzero"`
	Irreversibility risk.Level        `json:"irreversibility"`
	Deadline        time.Time         `json:"deadline,omitzero"`
	Blocks          int               `json:"blocks"`
	Inputs          map[string]string `json:"inputs,omitempty"`
	FallbackFor     string            `json:"fallback_for,omitempty"`
	Fallback        Fallback          `json:"fallback,omitzero"`
	Compensates     string            `json:"compensates,omitempty"`
	Contradicted    bool              `json:"contradicted,omitempty"`
	Erased          bool              `json:"erased,omitempty"`
	CreatedAt       time.Time         `json:"created_at"`
	UpdatedAt       time.Time         `json:"updated_at"`
	trace.Origin
}

// AttemptDocument is one attempt as programs see it.
type AttemptDocument struct {
	AttemptID  string        `json:"attempt_id"`
	By         string        `json:"by"`
	State      State         `json:"state" doc:"As its worker, or its lease, left it."`
	Found      string        `json:"found,omitempty" enum:"applied,not_applied"`
	GrantedAt  time.Time     `json:"granted_at"`
	LeaseUntil time.Time     `json:"lease_until"`
	EndedAt    time.Time     `json:"ended_at,omitzero"`
	Cost       *money.Amount `json:"cost,omitempty"`
	RemoteID   string        `json:"remote_id,omitempty"`
	Content
}

// FindingDocument is one finding as programs see it.
type FindingDocument struct {
	Applied  bool          `json:"applied"`
	Source   Source        `json:"source" enum:"lookup,operator,statement"`
	By       string        `json:"by"`
	At       time.Time     `json:"at"`
	Note     string        `json:"note,omitempty"`
	Cost     *money.Amount `json:"cost,omitempty"`
	RemoteID string        `json:"remote_id,omitempty"`
	Content
}

// AnswerDocument is the gate's reply as programs see it.
type AnswerDocument struct {
	Proceed      bool    `json:"proceed" doc:"Make the call only if this is true."`
	AttemptID    string  `json:"attempt_id,omitempty"`
	LeaseSeconds float64 `json:"lease_seconds,omitempty" doc:"Count it from when you sent the request, and start no call after it."`
	Document
}

// Path is the address of an action's page.
func Path(id string) string { return "/actions/" + url.PathEscape(id) }

// Document gives the answer its public shape.
func (a Answer) Document(publicURL string) AnswerDocument {
	return AnswerDocument{
		Proceed:      a.Proceed,
		AttemptID:    a.AttemptID,
		LeaseSeconds: a.LeaseLeft.Seconds(),
		Document:     a.Detail.Document(publicURL),
	}
}

// Document gives the action its public shape.
func (d Detail) Document(publicURL string) Document {
	return Document{
		ID:              d.ActionID,
		URL:             publicURL + Path(d.ActionID),
		Key:             d.Key,
		State:           d.State(),
		InDoubt:         d.InDoubt(),
		Action:          review.Action{Name: d.Name, Args: d.Arguments},
		Result:          d.Result(),
		RemoteID:        d.RemoteID(),
		Compensate:      d.CompensationAsked() && d.CompensatedBy == "",
		CompensatedBy:   d.CompensatedBy,
		Attempts:        len(d.Attempts),
		MaxAttempts:     d.Allowed,
		AttemptLog:      d.attemptDocuments(),
		Findings:        d.findingDocuments(),
		ReviewID:        d.Last().ReviewID,
		OutcomeReviewID: d.OutcomeReviewID,
		SettlesAt:       d.Settles,
		Budget:          d.Budget,
		Cost:            d.Cost,
		Held:            d.Held(),
		Spent:           d.Spent,
		Estimated:       d.IsEstimated(),
		Vendor:          d.Vendor,
		Recovery:        d.Recovery,
		KeyValidUntil:   d.KeyUntil,
		Irreversibility: d.Irreversibility,
		Deadline:        d.Deadline,
		Blocks:          d.Blocks,
		Inputs:          d.Inputs(),
		FallbackFor:     cmp.Or(d.Fallback.ActionID, d.Fallback.Key, d.Fallback.Vendor),
		Fallback:        d.Fallback,
		Compensates:     d.Compensates,
		Contradicted:    d.Contradicted,
		Erased:          d.Erased,
		CreatedAt:       d.CreatedAt(),
		UpdatedAt:       d.UpdatedAt,
		Origin:          d.Origin,
	}
}

func (d Detail) attemptDocuments() []AttemptDocument {
	documents := make([]AttemptDocument, len(d.Attempts))
	for i, attempt := range d.Attempts {
		documents[i] = AttemptDocument{
			AttemptID:  attempt.AttemptID,
			By:         policy.NameOf(attempt.By),
			State:      attempt.State,
			Found:      attempt.Found,
			GrantedAt:  attempt.GrantedAt,
			LeaseUntil: attempt.LeaseUntil,
			EndedAt:    attempt.EndedAt,
			Cost:       attempt.Cost,
			RemoteID:   attempt.RemoteID,
			Content:    d.Contents[attempt.Body],
		}
	}
	return documents
}

func (d Detail) findingDocuments() []FindingDocument {
	documents := make([]FindingDocument, len(d.Findings))
	for i, finding := range d.Findings {
		documents[i] = FindingDocument{
			Applied:  finding.Applied,
			Source:   finding.Source,
			By:       policy.NameOf(finding.By),
			At:       finding.At,
			Note:     finding.Note,
			Cost:     finding.Cost,
			RemoteID: finding.RemoteID,
			Content:  d.Contents[finding.Body],
		}
	}
	return documents
}
