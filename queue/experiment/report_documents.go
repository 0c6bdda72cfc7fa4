package experiment

import (
	"time"

	"github.com/sluice-console/sluice/queue/report"
)

// ReportDocument is a report as programs see it.
type ReportDocument struct {
	ID         string        `json:"id"`
	URL        string        `json:"url" doc:"The report's page."`
	Title      string        `json:"title"`
	Format     report.Format `json:"format" enum:"sluice,chaostoolkit,litmus"`
	Basis      report.Basis  `json:"basis" enum:"runtime,fixture,sample,imported"`
	Digest     string        `json:"digest"`
	PlanID     string        `json:"plan_id"`
	PlanDigest string        `json:"plan_digest,omitempty"`
	Release    string        `json:"release,omitempty"`

	Verdict        report.Verdict    `json:"verdict" enum:"pass,fail,inconclusive"`
	Containment    report.Verdict    `json:"containment" enum:"pass,fail,inconclusive"`
	Recovery       report.Verdict    `json:"recovery" enum:"pass,fail,inconclusive"`
	Cleanup        report.Verdict    `json:"cleanup" enum:"pass,fail,inconclusive"`
	Activation     report.Activation `json:"activation" enum:"proven,reported,failed,none"`
	FaultMayRemain bool              `json:"fault_may_remain" doc:"A change was not rolled back."`

	PassedByJudgement int         `json:"passed_by_judgement" doc:"How many points pass on a person's word, and not by the evidence."`
	Withdrawn         bool        `json:"withdrawn" doc:"Two people have withdrawn it, so it counts for no finding or release."`
	Withdrawal        *Withdrawal `json:"withdrawal,omitempty" doc:"A request to withdraw it that waits, or was agreed to."`
	Refusal           *Refusal    `json:"refusal,omitempty" doc:"A refused sign-off that was asked for again."`

	Qualifying   bool          `json:"qualifying"`
	Reasons      []string      `json:"reasons" doc:"Why it does not qualify."`
	Requirements []Requirement `json:"requirements"`
	ReviewID     string        `json:"review_id" doc:"The review that signs it off."`
	SignOff      SignOffState  `json:"sign_off" enum:"pending,signed_off,rejected,superseded"`
	Decision     *Act          `json:"decision,omitempty" doc:"The note of a sign-off says how the report was reproduced."`
	SignedBy     string        `json:"signed_by,omitempty" doc:"The name of the registered key."`
	Authors      []string      `json:"authors" doc:"Who cannot sign it off."`
	SentBy       string        `json:"sent_by"`
	RanAt        time.Time     `json:"ran_at"`
	ReceivedAt   time.Time     `json:"received_at"`
}

// DetailDocument is a report with every verdict in it.
type DetailDocument struct {
	ReportDocument
	Answers  []report.Answer   `json:"answers" doc:"The six questions, then alert quality."`
	Points   []report.Point    `json:"points"`
	Runtime  report.Point      `json:"runtime" doc:"Bears on whether it qualifies, and not on its verdict."`
	Findings []FindingDocument `json:"findings"`
	Warnings []string          `json:"warnings,omitempty" doc:"Checks that show less than they seem to. They change no verdict."`
}

// FindingDocument is a finding as programs see it.
type FindingDocument struct {
	ID       string       `json:"id"`
	URL      string       `json:"url" doc:"The finding's page."`
	PlanID   string       `json:"plan_id"`
	Point    string       `json:"point"`
	Title    string       `json:"title"`
	State    FindingState `json:"state" enum:"open,accepted,fixed"`
	Reasons  []string     `json:"reasons"`
	ReportID string       `json:"report_id" doc:"The latest report in which the point failed."`
	Failures int          `json:"failures" doc:"In how many it has."`
	OpenedAt time.Time    `json:"opened_at"`
	Risk     *Risk        `json:"risk,omitempty" doc:"The last acceptance, which may have expired."`
	FixedBy  string       `json:"fixed_by,omitempty" doc:"The report of the run that fixed it."`
	FixedAt  time.Time    `json:"fixed_at,omitzero"`

	Headline  string     `json:"headline" doc:"What went wrong. The title says what should have been true."`
	Retracted Retraction `json:"retracted,omitempty" enum:"judgement_corrected,report_withdrawn" doc:"Why its state is fixed, if no run fixed it."`
}

// ReleaseDocument is a release check as programs see it.
type ReleaseDocument struct {
	Release       string             `json:"release"`
	URL           string             `json:"url" doc:"The release's page."`
	Qualified     bool               `json:"qualified"`
	Reasons       []string           `json:"reasons" doc:"What is missing."`
	Plans         []EvidenceDocument `json:"plans" doc:"One for each plan that the policy requires."`
	OpenFindings  []FindingDocument  `json:"open_findings" doc:"The newest 50 in the project."`
	AcceptedRisks []FindingDocument  `json:"accepted_risks" doc:"The newest 50 in the project, and all that this release rests on."`
	Coverage      *Coverage          `json:"coverage,omitempty" doc:"Boundaries against classes of fault. A list of releases leaves it out."`
}

// EvidenceDocument is what a release has to show for one plan.
type EvidenceDocument struct {
	PlanID   string   `json:"plan_id"`
	Result   Result   `json:"result" enum:"qualified,accepted_risk,missing,failed,not_qualified"`
	ReportID string   `json:"report_id,omitempty"`
	Reasons  []string `json:"reasons"`

	PassedByJudgement int `json:"passed_by_judgement" doc:"How many of the report's points pass on a person's word."`
}

// Document gives the report its public shape.
func (s Standing) Document(console Console) ReportDocument {
	return ReportDocument{
		ID:         s.ID,
		URL:        console.link(ReportPath(s.ID)),
		Title:      s.Title,
		Format:     s.Format,
		Basis:      s.Basis,
		Digest:     s.Digest,
		PlanID:     s.Plan.ID,
		PlanDigest: s.Plan.Digest,
		Release:    s.Release,

		Verdict:        s.Verdict,
		Containment:    s.Containment,
		Recovery:       s.Recovery,
		Cleanup:        s.Cleanup,
		Activation:     s.Activation,
		FaultMayRemain: s.FaultMayRemain,

		PassedByJudgement: s.PassedByJudgement(),
		Withdrawn:         s.IsWithdrawn(),
		Withdrawal:        s.Withdrawal,
		Refusal:           s.Refusal,

		Qualifying:   s.Qualifies(),
		Reasons:      s.Reasons(),
		Requirements: s.Requirements(),
		ReviewID:     s.ReviewID,
		SignOff:      s.SignOff,
		Decision:     s.Decision,
		SignedBy:     s.Key.Name,
		Authors:      orEmpty(s.Authors),
		SentBy:       s.SentBy,
		RanAt:        s.RanAt,
		ReceivedAt:   s.ReceivedAt,
	}
}

// Document gives the whole report its public shape.
func (d Detail) Document(console Console) DetailDocument {
	return DetailDocument{
		ReportDocument: d.Standing.Document(console),
		Answers:        d.Assessment.Answers,
		Points:         d.Assessment.Points,
		Runtime:        d.Assessment.Runtime,
		Findings:       findingDocuments(d.Findings, console),
		Warnings:       d.Evidence.Warnings(),
	}
}

// Document gives the finding its public shape.
func (f Finding) Document(console Console) FindingDocument {
	return FindingDocument{
		ID:       f.ID,
		URL:      console.link(FindingPath(f.ID)),
		PlanID:   f.PlanID,
		Point:    f.Point,
		Title:    f.Title,
		State:    f.State,
		Reasons:  f.Reasons,
		ReportID: f.ReportID,
		Failures: f.Failures,
		OpenedAt: f.OpenedAt,
		Risk:     f.Risk,
		FixedBy:  f.FixedBy,
		FixedAt:  f.FixedAt,

		Headline:  f.Headline(),
		Retracted: f.Retracted,
	}
}

func findingDocuments(findings []Finding, console Console) []FindingDocument {
	documents := make([]FindingDocument, len(findings))
	for i, f := range findings {
		documents[i] = f.Document(console)
	}
	return documents
}

// Document gives the release its public shape.
func (r Release) Document(console Console) ReleaseDocument {
	doc := ReleaseDocument{
		Release:       r.Name,
		URL:           console.link(ReleasePath(r.Name)),
		Qualified:     r.Qualified(),
		Reasons:       r.Reasons(),
		Plans:         make([]EvidenceDocument, len(r.Plans)),
		OpenFindings:  findingDocuments(r.Open, console),
		AcceptedRisks: findingDocuments(r.Risks, console),
		Coverage:      r.Coverage,
	}
	for i, e := range r.Plans {
		doc.Plans[i] = EvidenceDocument{PlanID: e.PlanID, Result: e.Result, Reasons: orEmpty(e.Reasons)}
		if e.Report != nil {
			doc.Plans[i].ReportID = e.Report.ID
			doc.Plans[i].PassedByJudgement = e.Report.PassedByJudgement()
		}
	}
	return doc
}
