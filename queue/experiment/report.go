package experiment

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Report is what Sluice keeps about a report, apart from its evidence.
type Report struct {
	Heading
	Outcome
	ID         string             `json:"id"`
	Seq        int64              `json:"seq"` // the event that brought it
	SentBy     string             `json:"sent_by"`
	ReceivedAt time.Time          `json:"received_at"`
	Authors    []string           `json:"authors,omitempty"` // the people who cannot sign it off
	Signature  *Signature         `json:"signature,omitempty"`
	Comparison *Comparison        `json:"comparison,omitempty"` // nil until Sluice has the revision that it names
	Judgements []report.Judgement `json:"judgements,omitempty"` // the last for each point
	ReviewID   string             `json:"review_id,omitempty"`
	SignOff    SignOffState       `json:"sign_off"`
	Decision   *Act               `json:"decision,omitempty"`
	Refusal    *Refusal           `json:"refusal,omitempty"`
	Withdrawal *Withdrawal        `json:"withdrawal,omitempty"`
}

// Heading is the part of a report that never changes.
type Heading struct {
	Digest  string         `json:"digest"`
	Body    string         `json:"body"` // the digest of the stored evidence
	RunID   string         `json:"run_id,omitempty"`
	Title   string         `json:"title"`
	Format  report.Format  `json:"format"`
	Basis   report.Basis   `json:"basis"`
	Plan    report.PlanRef `json:"plan"`
	Release string         `json:"release,omitempty"`
	Author  string         `json:"author,omitempty"`
	RanAt   time.Time      `json:"ran_at"`
}

// Outcome sums up an assessment, so that lists, release checks and commands need not read the evidence.
type Outcome struct {
	Verdict        report.Verdict    `json:"verdict"`
	Containment    report.Verdict    `json:"containment"`
	Recovery       report.Verdict    `json:"recovery"`
	Cleanup        report.Verdict    `json:"cleanup"`
	Activation     report.Activation `json:"activation"`
	FaultMayRemain bool              `json:"fault_may_remain,omitempty"`
	Failures       []string          `json:"failures,omitempty"`    // why points fail
	Doubts         []string          `json:"doubts,omitempty"`      // why points are inconclusive
	NotRuntime     []string          `json:"not_runtime,omitempty"` // why it is not runtime evidence
	Passed         []string          `json:"passed,omitempty"`      // the IDs of points, by which findings are fixed
	Failed         []string          `json:"failed,omitempty"`
}

// SignOffState is how far a report's review has got.
type SignOffState string

// The states of a sign-off.
const (
	SignOffPending    SignOffState = "pending"
	SignOffGiven      SignOffState = "signed_off"
	SignOffRejected   SignOffState = "rejected"
	SignOffSuperseded SignOffState = "superseded" // a later run, or a withdrawal, came before anyone had decided
)

// headingOf dates a report by its run, so that sending an old one late does not make it the latest.
// A missing or impossible time gives way to now.
func headingOf(r *report.Report, now time.Time) Heading {
	ranAt := cmp.Or(r.EndedAt, r.StartedAt).UTC().Truncate(time.Microsecond)
	if ranAt.After(now) || ranAt.Unix() <= 0 {
		ranAt = now
	}
	return Heading{
		RunID:   r.ID,
		Title:   r.Title,
		Format:  cmp.Or(r.Format, report.Native),
		Basis:   r.Basis,
		Plan:    r.Plan,
		Release: r.Release,
		Author:  r.Author,
		RanAt:   ranAt,
	}
}

func outcomeOf(a report.Assessment) Outcome {
	o := Outcome{
		Verdict:        a.Verdict,
		Containment:    a.Containment,
		Recovery:       a.Recovery,
		Cleanup:        a.Cleanup,
		Activation:     a.Activation,
		FaultMayRemain: a.FaultMayRemain,
		Failures:       reasonsOf(a.With(report.Fail)),
		Doubts:         reasonsOf(a.With(report.Inconclusive)),
		Passed:         idsOf(a.With(report.Pass)),
		Failed:         idsOf(a.With(report.Fail)),
	}
	if a.Runtime.Verdict != report.Pass {
		o.NotRuntime = a.Runtime.Reasons
	}
	return o
}

func idsOf(points []report.Point) (ids []string) {
	for _, point := range points {
		ids = append(ids, point.ID)
	}
	return ids
}

func reasonsOf(points []report.Point) []string {
	return truncate(report.Assessment{Points: points}.Reasons())
}

func compare(r *report.Report, p *plan.Plan) Comparison {
	return Comparison{Departures: truncate(r.Departures(p))}
}

// WrittenBy reports whether a person is one of the report's authors: named in it, its sender, or the owner of its key.
func (r Report) WrittenBy(person string) bool {
	return slices.ContainsFunc(r.Authors, func(author string) bool { return strings.EqualFold(author, person) })
}

// isSigned reports whether a registered key signed the report, even if that key is revoked.
func (r Report) isSigned() bool { return r.Signature != nil && r.Signature.KeyID != "" }

func (r Report) judged(point string) bool {
	return slices.ContainsFunc(r.Judgements, func(j report.Judgement) bool { return j.Point == point })
}

// measured reports whether the point passes by the evidence alone.
func (r Report) measured(point string) bool {
	return slices.Contains(r.Passed, point) && !r.judged(point)
}

// PassedByJudgement counts the points that pass on a person's word, and not by the evidence.
func (r Report) PassedByJudgement() int {
	count := 0
	for _, j := range r.Judgements {
		if slices.Contains(r.Passed, j.Point) {
			count++
		}
	}
	return count
}

func (r *Report) addAuthor(name string) {
	name = strings.TrimSpace(name)
	if name != "" && !r.WrittenBy(name) {
		r.Authors = append(r.Authors, name)
	}
}

// Sighting places a report among the runs of its plan: by when it ran, and in a tie by when it arrived.
type Sighting struct {
	ReportID string    `json:"report_id"`
	RunID    string    `json:"run_id,omitempty"`
	RanAt    time.Time `json:"ran_at"`
	Arrival  int64     `json:"arrival"` // the event that brought it
}

func (r Report) sighting() Sighting {
	return Sighting{ReportID: r.ID, RunID: r.RunID, RanAt: r.RanAt, Arrival: r.Seq}
}

func (s Sighting) after(other Sighting) bool {
	return cmp.Or(s.RanAt.Compare(other.RanAt), cmp.Compare(s.Arrival, other.Arrival)) > 0
}
