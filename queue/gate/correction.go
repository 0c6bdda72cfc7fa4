package gate

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// maxCorrections bounds an action's corrections, and its second payments.
const maxCorrections = 100

// Correction brings one payment of a settled action into line with the vendor's statement.
type Correction struct {
	RemoteID string `json:"remote_id,omitempty"`
	// Second is true if the payment is not the action's own, but one more under its key.
	Second bool `json:"second_payment,omitempty"`
	// Cost is what the statement says that the payment cost.
	Cost money.Amount `json:"cost"`
	// Charged is how far the action's spend moves.
	Charged money.Amount `json:"charged,omitempty"`
	// RefundKey names the refund in the action's budget, if the payment cost less than was recorded.
	RefundKey string `json:"refund_key,omitempty"`
	// RefundDue is how much less it cost, and Refunded is how much of that the budget has recorded.
	RefundDue money.Amount `json:"refund_due,omitempty"`
	Refunded  money.Amount `json:"refunded,omitempty"`
}

// Corrected records a correction.
type Corrected struct {
	Ref
	Correction
	Note string `json:"note"`
}

// PaidAgain records that a statement lists one more payment under an action's key. It moves no money.
// Contradicted follows it.
type PaidAgain struct {
	Ref
	RemoteID string `json:"remote_id"`
	Note     string `json:"note"`
}

func (Corrected) EventType() string { return "action.corrected" }
func (PaidAgain) EventType() string { return "action.paid_again" }

func (e Corrected) Describe() string {
	if e.RefundDue > 0 {
		return store.WithNote(fmt.Sprintf("found that %s is due a refund of %s", e.Key, e.RefundDue), e.Note)
	}
	if e.Second {
		return store.WithNote(fmt.Sprintf("recorded %s for a second payment of %s", e.Cost, e.Key), e.Note)
	}
	return store.WithNote(fmt.Sprintf("corrected the cost of %s to %s", e.Key, e.Cost), e.Note)
}

func (e PaidAgain) Describe() string {
	return store.WithNote(fmt.Sprintf("found a second payment of %s, with the ID %s", e.Key, e.RemoteID), e.Note)
}

func (e Corrected) apply(a *Action, _ store.Event) {
	a.Corrections = append(slices.Clone(a.Corrections), e.Correction)
	a.Spent += e.Charged
}

func (e PaidAgain) apply(a *Action, _ store.Event) {
	a.SecondPayments = append(slices.Clone(a.SecondPayments), e.RemoteID)
}

// wasCorrected reports whether a statement has had the last word on the cost of the action's own payment.
func (a Action) wasCorrected() bool {
	return slices.ContainsFunc(a.Corrections, func(c Correction) bool { return !c.Second })
}

// alertOfSecondPayment raises the contradiction of a second payment, once for each of the vendor's IDs.
func (c command) alertOfSecondPayment(a Action, s Settlement, note string) (Action, error) {
	if containsRemoteID(a.SecondPayments, s.RemoteID) || len(a.SecondPayments) == maxCorrections {
		return a, nil
	}
	if err := c.Append(a.ActionID, PaidAgain{Ref: a.Ref, RemoteID: s.RemoteID, Note: note}); err != nil {
		return Action{}, err
	}
	detail := "the vendor's statement has a second payment"
	if !a.IsPrivate() { // The detail goes into an alert, which everybody reads.
		detail += ", " + s.RemoteID
	}
	return c.appendAsSystem(a, Contradicted{Ref: a.Ref, SecondSuccess: true, Detail: detail})
}

// correct records the difference of a correctable discrepancy.
func (s settler) correct(c command, a Action, remoteID string, d Discrepancy) (Outcome, error) {
	outcome := Outcome{ActionID: a.ActionID, Key: a.Key, State: a.State()}
	correction := Correction{RemoteID: remoteID, Second: d.ofSecond, Cost: d.Recorded + d.Difference}
	if d.Difference > 0 || a.Budget == "" {
		correction.Charged = d.Difference
	} else {
		correction.RefundKey = newRefundKey(a.ActionID)
		correction.RefundDue = -d.Difference
		reviewID, err := s.askForRefund(c, a, correction)
		// The budget refuses before it records anything, so the other settlements can go on.
		if problem.Is(err, problem.Invalid) {
			return outcome.refused(err), nil
		}
		if err != nil {
			return Outcome{}, err
		}
		outcome.ReviewID = reviewID
	}
	assessed := assessment{source: FromStatement, month: a.monthPaid(), charge: correction.Charged, cost: correction.Cost}
	_, err := c.recordOutcome(a, Corrected{Ref: a.Ref, Correction: correction, Note: s.note}, assessed)
	return outcome, err
}

// Unalerted picks the second payments whose alert has not been raised. SettleMany raises it, and moves no money.
func Unalerted(proposals []Proposal) []Proposal {
	return slices.DeleteFunc(slices.Clone(proposals), func(p Proposal) bool {
		return p.Discrepancy == nil || p.Discrepancy.Kind != SecondPayment || p.Discrepancy.Alerted
	})
}
