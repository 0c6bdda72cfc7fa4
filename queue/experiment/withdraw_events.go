package experiment

import "github.com/sluice-console/sluice/store"

// WithdrawalAsked records one person's request to withdraw a report, and the review in which a second answers.
type WithdrawalAsked struct {
	ReviewID string `json:"review_id"`
	Reason   string `json:"reason"`
}

// ReportWithdrawn records the second person's agreement.
type ReportWithdrawn struct {
	Note string `json:"note,omitempty"`
}

// ReportKept records that a request to withdraw a report came to nothing.
type ReportKept struct {
	Note string `json:"note"`
}

// ReportReinstated records that a withdrawn report counts again, since a registered key has signed it.
type ReportReinstated struct{}

func (WithdrawalAsked) EventType() string  { return "report.withdrawal_asked" }
func (ReportWithdrawn) EventType() string  { return "report.withdrawn" }
func (ReportKept) EventType() string       { return "report.kept" }
func (ReportReinstated) EventType() string { return "report.reinstated" }

func (c WithdrawalAsked) Describe() string {
	return store.WithNote("asked to withdraw the report", c.Reason)
}

func (c ReportWithdrawn) Describe() string {
	return store.WithNote("agreed to withdraw the report", c.Note)
}

func (c ReportKept) Describe() string { return store.WithNote("kept the report", c.Note) }
func (ReportReinstated) Describe() string {
	return "reinstated the report, as a registered key signed it"
}

func (c WithdrawalAsked) apply(r *Report, e store.Event) {
	r.Withdrawal = &Withdrawal{ReviewID: c.ReviewID, Asked: *actOf(e, c.Reason)}
}

func (c ReportWithdrawn) apply(r *Report, e store.Event) {
	r.Withdrawal.Agreed = actOf(e, c.Note)
	if r.SignOff == SignOffPending {
		r.SignOff = SignOffSuperseded
	}
}

func (ReportKept) apply(r *Report, _ store.Event)       { r.Withdrawal = nil }
func (ReportReinstated) apply(r *Report, _ store.Event) { r.Withdrawal = nil }
