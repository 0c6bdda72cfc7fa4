package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/store"
)

// The kinds of Discrepancy. Each is also the code of the refusal of a settlement that has one.
const (
	AmountDiffers = "amount_differs"
	SecondPayment = "second_payment"
)

// Discrepancy is a payment in a statement that is not the one that Sluice has recorded.
type Discrepancy struct {
	Kind        string       `json:"kind" enum:"amount_differs,second_payment"`
	Recorded    money.Amount `json:"recorded" doc:"What the books have for this payment."`
	Difference  money.Amount `json:"difference" doc:"How far the statement is above that. It is negative if a refund is due."`
	Correctable bool         `json:"correctable" doc:"To record the difference, send it back as the finding's correction."`
	Alerted     bool         `json:"alerted,omitempty" doc:"This second payment has raised its alert."`
	NeedsOwner  bool         `json:"needs_owner,omitempty" doc:"Only in a preview. Your correction would be a refund that waits for a budget owner."`
	ReviewID    string       `json:"review_id,omitempty" doc:"Where a refund for it waits for a budget owner."`

	// ofSecond is true if the payment is not the action's own, even if it has been recorded since.
	ofSecond bool
}

// judgement is what a settlement would do to an action. If it is zero, the action already says the same.
type judgement struct {
	isNew       bool
	refusal     error
	discrepancy *Discrepancy // If it is set, it is the cause of the refusal.
}

// judge is the one rule by which a statement's rows are sorted, and by which each is checked again as it is recorded.
func (a Action) judge(r store.Reader, s Settlement, rules policy.InForce, now time.Time) (judgement, error) {
	discrepancy, err := a.compare(r, s)
	if err != nil {
		return judgement{}, err
	}
	if discrepancy != nil {
		refusal := a.refusal(discrepancy.Kind, "%s", a.describeDiscrepancy(*discrepancy, s, rules.Currency))
		return judgement{refusal: refusal, discrepancy: discrepancy}, nil
	}
	isNew, refusal := a.checkFinding(s.finding(""), FromStatement, rules.Gate, now)
	switch {
	case refusal != nil:
	case !isNew && a.InDoubt():
		refusal = a.refusal("outcome_unknown", "it succeeded once, and a second attempt is unknown")
	case isNew && s.AttemptID != a.Last().AttemptID:
		refusal = a.refusal("attempt_closed", "%s has had another attempt since the preview", a.Label())
	case isNew && s.Revision != 0 && s.Revision != a.Revision():
		refusal = a.refusal(problem.CodeChanged, "%s has changed since the preview", a.Label())
	}
	return judgement{isNew: isNew && refusal == nil, refusal: refusal}, nil
}

// compare returns how a statement's payment differs from the books, or nil if it does not or if the books have none.
func (a Action) compare(r store.Reader, s Settlement) (*Discrepancy, error) {
	succeeded := a.State() == Succeeded
	if !s.Applied || (!succeeded && s.FirstRemoteID == "") {
		return nil, nil
	}
	d := Discrepancy{Kind: AmountDiffers, ofSecond: a.isSecondPayment(s)}
	corrections := slices.DeleteFunc(slices.Clone(a.Corrections), func(c Correction) bool {
		return c.Second != d.ofSecond || (c.Second && !sameRemoteID(c.RemoteID, s.RemoteID))
	})
	switch {
	case d.ofSecond && len(corrections) == 0:
		d.Kind = SecondPayment
		d.Alerted = containsRemoteID(a.SecondPayments, s.RemoteID)
	case !succeeded || s.Cost == nil || a.isOneOfItsPayments(*s.Cost):
		return nil, nil
	case !d.ofSecond:
		d.Recorded = a.firstCharged()
	}
	if err := d.addCorrections(r, a, corrections); err != nil {
		return nil, err
	}
	d.Difference = costOr(s.Cost, a.Cost) - d.Recorded
	if d.Kind == AmountDiffers && d.Difference == 0 {
		return nil, nil
	}
	// While an attempt is unsettled, or if two were applied, nobody can say which money belongs to this payment.
	isPlain := succeeded && !a.unsettled() && !a.appliedTwice()
	d.Correctable = isPlain && d.Difference != 0 && d.ReviewID == "" && len(a.Corrections) < maxCorrections
	return &d, nil
}

// addCorrections adds what a payment's corrections have charged, and takes off what owners have refunded for them.
func (d *Discrepancy) addCorrections(r store.Reader, a Action, corrections []Correction) error {
	for _, correction := range corrections {
		d.Recorded += correction.Charged
		if correction.RefundKey == "" {
			continue
		}
		receipt, err := budget.FindReceipt(r, a.Project, a.Budget, correction.RefundKey)
		if err != nil {
			return err
		}
		if receipt.Entry != nil {
			d.Recorded -= receipt.Entry.Amount
		}
		if receipt.Pending {
			d.ReviewID = receipt.ReviewID
		}
	}
	return nil
}

// firstCharged is what the action's success was charged, before any correction and apart from the fees of failures.
func (a Action) firstCharged() money.Amount {
	charged := a.Spent
	for _, attempt := range a.Attempts {
		if attempt.State == Failed {
			charged -= attempt.CostOr(0)
		}
	}
	for _, correction := range a.Corrections {
		charged -= correction.Charged - correction.Refunded
	}
	return charged
}

// appliedTwice reports whether more than one of the action's own attempts has been paid for.
func (a Action) appliedTwice() bool {
	first := slices.IndexFunc(a.Attempts, Attempt.applied)
	return first >= 0 && slices.ContainsFunc(a.Attempts[first+1:], Attempt.applied) && !a.appliedExactlyOnce()
}

// isOneOfItsPayments reports whether the action was paid for twice, and once at this cost.
func (a Action) isOneOfItsPayments(cost money.Amount) bool {
	return a.appliedTwice() && slices.ContainsFunc(a.reports(), func(w Word) bool { return w.CostOr(a.Cost) == cost })
}

// paymentIDs lists the vendor's names for whatever the action may have applied.
func (a Action) paymentIDs() []string {
	var known []string
	for _, attempt := range a.Attempts {
		if attempt.applied() || attempt.unknown() {
			known = append(known, attempt.RemoteID)
		}
	}
	for _, finding := range a.Findings {
		if finding.Applied {
			known = append(known, finding.RemoteID)
		}
	}
	return slices.DeleteFunc(known, func(id string) bool { return id == "" })
}

func (a Action) isSecondPayment(s Settlement) bool {
	known := a.paymentIDs()
	if s.RemoteID == "" || containsRemoteID(known, s.RemoteID) {
		return false
	}
	return len(known) > 0 || s.FirstRemoteID != "" || containsRemoteID(a.SecondPayments, s.RemoteID)
}

// sameRemoteID overlooks what a spreadsheet does to an ID: another case, and the loss of leading zeros.
func sameRemoteID(a, b string) bool {
	return strings.EqualFold(strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0"))
}

func containsRemoteID(known []string, id string) bool {
	return slices.ContainsFunc(known, func(other string) bool { return sameRemoteID(id, other) })
}

func (a Action) describeDiscrepancy(d Discrepancy, s Settlement, currency string) string {
	if d.Kind == SecondPayment {
		first := cmp.Or(s.FirstRemoteID, "its first payment")
		if known := a.paymentIDs(); len(known) > 0 && !a.IsPrivate() {
			first = known[0]
		}
		return fmt.Sprintf("it may have been paid twice: the statement has %s, which is not %s", s.RemoteID, first)
	}
	stated := d.Recorded + d.Difference
	text := fmt.Sprintf("the statement says %s, and %s is recorded", stated.Format(currency), d.Recorded.Format(currency))
	if d.ReviewID != "" {
		text += "; a refund waits for a budget owner"
	}
	return text
}
