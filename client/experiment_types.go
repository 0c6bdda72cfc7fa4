package client

import (
	"encoding/json"
	"time"
)

// Act is who did something, when, and what they said of it.
type Act struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Note string    `json:"note,omitempty"`
}

// PlanRevision is one exact version of an experiment's plan.
type PlanRevision struct {
	ID         string          `json:"id"` // the plan's
	URL        string          `json:"url"`
	Revision   int             `json:"revision"`
	Digest     string          `json:"digest"`
	Title      string          `json:"title"`
	State      string          `json:"state"` // pending, approved, rejected or superseded
	ReviewID   string          `json:"review_id"`
	Replaces   int             `json:"replaces,omitempty"` // the revision that Changes are against
	Weakenings int             `json:"weakenings"`
	SentBy     string          `json:"sent_by"`
	SentAt     time.Time       `json:"sent_at"`
	Decision   *Act            `json:"decision,omitempty"`
	Changes    []PlanChange    `json:"changes"`
	Warnings   []PlanWarning   `json:"warnings"`
	Plan       json.RawMessage `json:"plan"`
}

// Approved reports whether this is the revision that reports must follow now.
func (r PlanRevision) Approved() bool { return r.State == "approved" }

// PlanChange is one difference from the approved revision.
type PlanChange struct {
	Field     string `json:"field"`
	Before    string `json:"before,omitempty"`
	After     string `json:"after,omitempty"`
	Weakening string `json:"weakening,omitempty"` // why the plan now proves less or risks more, if it does
}

// PlanWarning is something in a valid plan that its approver should look at.
type PlanWarning struct {
	Field  string `json:"field"`
	Detail string `json:"detail"`
}

// Report is what Sluice made of an experiment's evidence. A verdict is pass, fail or inconclusive.
type Report struct {
	ID             string    `json:"id"`
	URL            string    `json:"url"`
	Title          string    `json:"title"`
	Format         string    `json:"format"`
	Basis          string    `json:"basis"`
	Digest         string    `json:"digest"`
	PlanID         string    `json:"plan_id"`
	PlanDigest     string    `json:"plan_digest,omitempty"`
	Release        string    `json:"release,omitempty"`
	Verdict        string    `json:"verdict"`
	Containment    string    `json:"containment"`
	Recovery       string    `json:"recovery"`
	Cleanup        string    `json:"cleanup"`
	Activation     string    `json:"activation"` // proven, reported, failed or none
	FaultMayRemain bool      `json:"fault_may_remain"`
	Qualifying     bool      `json:"qualifying"`
	Reasons        []string  `json:"reasons"` // why it does not qualify
	ReviewID       string    `json:"review_id"`
	SignOff        string    `json:"sign_off"` // pending, signed_off, rejected or superseded
	Decision       *Act      `json:"decision,omitempty"`
	SignedBy       string    `json:"signed_by,omitempty"`
	RanAt          time.Time `json:"ran_at"`

	PassedByJudgement int               `json:"passed_by_judgement"` // points that pass on a person's word
	Withdrawn         bool              `json:"withdrawn"`           // it counts for no finding or release
	Withdrawal        *ReportWithdrawal `json:"withdrawal,omitempty"`

	// Points, Findings and Warnings do not come from Client.SendReport or Client.Reports.
	Points   []ReportPoint       `json:"points,omitempty"`
	Findings []ExperimentFinding `json:"findings,omitempty"`
	Warnings []string            `json:"warnings,omitempty"`
}

// ReportWithdrawal is one person's request to withdraw a report, and a second person's agreement.
type ReportWithdrawal struct {
	ReviewID string `json:"review_id"`
	Asked    Act    `json:"asked"` // its note is the reason
	Agreed   *Act   `json:"agreed,omitempty"`
}

// ReportPoint is the smallest thing in a report that has a verdict.
type ReportPoint struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	Verdict    string   `json:"verdict"`
	Reasons    []string `json:"reasons"`
	Settleable bool     `json:"settleable,omitempty"` // a person may judge it
}

// ExperimentFinding is a point of a plan that has failed.
type ExperimentFinding struct {
	ID       string        `json:"id"`
	URL      string        `json:"url"`
	PlanID   string        `json:"plan_id"`
	Point    string        `json:"point"`
	Title    string        `json:"title"`
	State    string        `json:"state"` // open, accepted or fixed
	Reasons  []string      `json:"reasons"`
	ReportID string        `json:"report_id"`
	Risk     *AcceptedRisk `json:"risk,omitempty"`
	FixedBy  string        `json:"fixed_by,omitempty"` // a report

	Headline  string `json:"headline"`            // what went wrong; Title says what should have been true
	Retracted string `json:"retracted,omitempty"` // judgement_corrected or report_withdrawn, if no run fixed it
}

// AcceptedRisk is a decision to live with a finding for a time. Sluice fills in AcceptedBy and OwnerLeft.
type AcceptedRisk struct {
	Owner      string    `json:"owner"`
	Reason     string    `json:"reason"`
	ExpiresAt  time.Time `json:"expires_at"`
	AcceptedBy string    `json:"accepted_by,omitempty"`
	OwnerLeft  bool      `json:"owner_left,omitempty"` // which has ended it
}

// ReleaseCheck says whether a release may ship.
type ReleaseCheck struct {
	Release       string              `json:"release"`
	URL           string              `json:"url"`
	Qualified     bool                `json:"qualified"`
	Reasons       []string            `json:"reasons"` // what is missing
	Plans         []RequiredPlan      `json:"plans"`
	OpenFindings  []ExperimentFinding `json:"open_findings"`
	AcceptedRisks []ExperimentFinding `json:"accepted_risks"`
	Coverage      Coverage            `json:"coverage,omitzero"`
}

// RequiredPlan is what a release has to show for one plan that the policy requires.
type RequiredPlan struct {
	PlanID   string   `json:"plan_id"`
	Result   string   `json:"result"` // qualified, accepted_risk, missing, failed or not_qualified
	ReportID string   `json:"report_id,omitempty"`
	Reasons  []string `json:"reasons"`

	PassedByJudgement int `json:"passed_by_judgement"` // points of the report that pass on a person's word
}

// SigningKey is the public half of a key whose reports the project trusts, unless it is revoked.
type SigningKey struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	PublicKey  string `json:"public_key"`
	Owner      string `json:"owner,omitempty"`
	Registered Act    `json:"registered"`
	Revoked    *Act   `json:"revoked,omitempty"`
}
