package experiment

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// Received records a new report. Its ID is the subject of this event and of those that follow.
type Received struct {
	Heading
	Outcome
}

// Signature records that a report came in an envelope. With no KeyID, no registered key had signed it.
type Signature struct {
	KeyID    string `json:"key_id,omitempty"`
	Owner    string `json:"owner,omitempty"`    // of the key
	Envelope string `json:"envelope,omitempty"` // the digest of the stored envelope
}

// Comparison records where a report departs from the revision that it names, if anywhere.
type Comparison struct {
	Departures []string `json:"departures,omitempty"`
}

// Judged records a person's answer to an open point, and what the report then comes to.
type Judged struct {
	Point   string         `json:"point"`
	Verdict report.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
	Outcome Outcome        `json:"outcome"`
}

// SignOffAsked records the review that decides a report. An earlier sign-off lapses.
type SignOffAsked struct {
	ReviewID string `json:"review_id"`
}

// SignedOff records that a person stands behind a report.
type SignedOff struct {
	Reproduced string `json:"reproduced"`
}

// ReportRejected records that a person refused to sign a report off.
type ReportRejected struct {
	Note string `json:"note"`
}

// ReportSuperseded records that a later run made a report's sign-off needless.
type ReportSuperseded struct {
	By string `json:"by"`
}

func (Received) EventType() string         { return "report.received" }
func (Signature) EventType() string        { return "report.signed" }
func (Comparison) EventType() string       { return "report.compared" }
func (Judged) EventType() string           { return "report.judged" }
func (SignOffAsked) EventType() string     { return "report.sign_off_asked" }
func (SignedOff) EventType() string        { return "report.signed_off" }
func (ReportRejected) EventType() string   { return "report.rejected" }
func (ReportSuperseded) EventType() string { return "report.superseded" }

func (SignOffAsked) Describe() string     { return "asked for a sign-off" }
func (c SignedOff) Describe() string      { return store.WithNote("signed the report off", c.Reproduced) }
func (c ReportRejected) Describe() string { return store.WithNote("rejected the report", c.Note) }
func (ReportSuperseded) Describe() string { return "set the report aside for a later run" }

func (c Received) Describe() string {
	return fmt.Sprintf("sent a report of plan %s, with the verdict %s", c.Plan.ID, c.Verdict)
}

func (c Signature) Describe() string {
	if c.KeyID == "" {
		return "sent a signature by no registered key"
	}
	return fmt.Sprintf("sent a signature by the registered key %.8s", c.KeyID)
}

func (c Comparison) Describe() string {
	if len(c.Departures) == 0 {
		return "found that the report follows its plan"
	}
	return "found that the report departs from its plan"
}

func (c Judged) Describe() string {
	return store.WithNote(fmt.Sprintf("judged %s to %s", c.Point, c.Verdict), c.Reason)
}

// reportChange is an event that alters an existing report. Its apply is pure.
type reportChange interface {
	store.Payload
	apply(r *Report, e store.Event)
}

func (c Received) report(e store.Event) Report {
	r := Report{
		Heading:    c.Heading,
		Outcome:    c.Outcome,
		ID:         e.Subject,
		Seq:        e.Seq,
		SentBy:     policy.NameOf(e.Actor),
		ReceivedAt: e.Time,
		SignOff:    SignOffPending,
	}
	r.addAuthor(c.Author)
	r.addSender(e)
	return r
}

// addSender makes the event's actor an author, if that is a person.
func (r *Report) addSender(e store.Event) {
	sender := policy.Actor{Kind: policy.Person, Name: policy.NameOf(e.Actor)}
	if sender.String() == e.Actor {
		r.addAuthor(sender.Name)
	}
}

func (c Signature) apply(r *Report, _ store.Event) {
	r.Signature = &c
	r.addAuthor(c.Owner)
}

func (c Comparison) apply(r *Report, _ store.Event) { r.Comparison = &c }

func (c Judged) apply(r *Report, e store.Event) {
	r.Judgements = slices.DeleteFunc(r.Judgements, func(j report.Judgement) bool { return j.Point == c.Point })
	r.Judgements = append(r.Judgements, report.Judgement{
		Point:   c.Point,
		Verdict: c.Verdict,
		Reason:  c.Reason,
		By:      policy.NameOf(e.Actor),
		At:      e.Time,
	})
	r.Outcome = c.Outcome
}

func (c SignOffAsked) apply(r *Report, _ store.Event) {
	r.ReviewID = c.ReviewID
	r.SignOff = SignOffPending
	r.Decision = nil
}

func (c SignedOff) apply(r *Report, e store.Event) {
	r.SignOff = SignOffGiven
	r.Decision = actOf(e, c.Reproduced)
	r.Refusal = nil
}

func (c ReportRejected) apply(r *Report, e store.Event) {
	r.SignOff = SignOffRejected
	r.Decision = actOf(e, c.Note)
}

func (ReportSuperseded) apply(r *Report, _ store.Event) { r.SignOff = SignOffSuperseded }
