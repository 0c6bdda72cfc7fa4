package gate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/budget"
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
	// A refund frees money, so it is a record of the budget's own and follows the rules for its owners.
	RefundKey string `json:"refund_key,omitempty"`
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

// UseBudgets says where the refund goes when a statement shows that an action cost less. Call it at start-up.
func (s *Service) UseBudgets(budgets *budget.Service) { s.budgets = budgets }

// alertOfSecondPayment raises the contradiction of a second payment, once for each of the vendor's IDs.
func (c command) alertOfSecondPayment(a Action, s Settlement, note string) (Action, error) {
	if containsRemoteID(a.SecondPayments, s.RemoteID) || len(a.SecondPayments) == maxCorrections {
		return a, nil
	}
	if err := c.Append(a.ActionID, PaidAgain{Ref: a.Ref, RemoteID: s.RemoteID, Note: note}); err != nil {
		return Action{}, err
	}
	detail := "the vendor's statement has a second payment, " + s.RemoteID
	return c.appendAsSystem(a, Contradicted{Ref: a.Ref, SecondSuccess: true, Detail: detail})
}

// correct records the difference of a correctable discrepancy. It returns the review in which a refund waits, if any.
func (s settler) correct(c command, a Action, remoteID string, d Discrepancy) (reviewID string, err error) {
	correction := Correction{RemoteID: remoteID, Second: d.ofSecond, Cost: d.Recorded + d.Difference}
	if d.Difference > 0 || a.Budget == "" {
		correction.Charged = d.Difference
	} else {
		correction.RefundKey = "statement-" + ids.New()
		reviewID, err = s.refund(c, a, correction.RefundKey, -d.Difference)
		if err != nil {
			return "", err
		}
	}
	assessed := assessment{source: FromStatement, month: a.monthPaid(), charge: correction.Charged, cost: correction.Cost}
	_, err = c.recordOutcome(a, Corrected{Ref: a.Ref, Correction: correction, Note: s.note}, assessed)
	return reviewID, err
}

func (s settler) refund(c command, a Action, key string, amount money.Amount) (reviewID string, err error) {
	if s.budgets == nil {
		return "", errors.New("the gate cannot record a refund: call UseBudgets at start-up")
	}
	receipt, err := s.budgets.RefundIn(c.Tx, s.actor, a.Budget, budget.Change{
		Key:    key,
		Amount: amount,
		Reason: words.Clip(a.Key+" cost less than was recorded: "+s.note, check.MaxTitle),
		Month:  a.monthPaid(),
		RunID:  a.RunID,
	})
	return receipt.ReviewID, err
}

// Unalerted picks the second payments whose alert has not been raised. SettleMany raises it, and moves no money.
func Unalerted(proposals []Proposal) []Proposal {
	return slices.DeleteFunc(slices.Clone(proposals), func(p Proposal) bool {
		return p.Discrepancy == nil || p.Discrepancy.Kind != SecondPayment || p.Discrepancy.Alerted
	})
}
