package budget

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// TopUpRequest asks for more money.
type TopUpRequest struct {
	Key    string       `json:"key,omitempty" doc:"Your stable name for this record. Required, here or as Idempotency-Key."`
	Amount money.Amount `json:"amount"`
	Reason string       `json:"reason"`
	RunID  string       `json:"run_id,omitempty" doc:"Raises only this run's ceiling. The budget's own still binds."`
}

// Adjustment corrects a mistake or records a refund.
type Adjustment struct {
	Key    string       `json:"key,omitempty" doc:"Your stable name for this record. Required, here or as Idempotency-Key."`
	Kind   Kind         `json:"kind" enum:"refund,charge,reduction" doc:"A refund lowers the spend, a charge raises it, and a reduction lowers what is authorized."`
	Amount money.Amount `json:"amount" doc:"Above zero."`
	Reason string       `json:"reason"`
	RunID  string       `json:"run_id,omitempty"`
	Month  string       `json:"month,omitempty" doc:"Such as 2027-01, for a budget with months. This month by default."`
}

// Receipt says what became of a top-up or an adjustment: it is in the ledger, or it went to the queue.
type Receipt struct {
	Entry    *Entry
	ReviewID string // It is set if there is no entry.
	Pending  bool   // That review is not yet decided.
	Created  bool   // It is false for a repeat.
}

// TopUp is an authorization if it comes from an owner, and otherwise a request in the queue.
// An owner's top-up past the policy's limit goes to the queue too, for a second owner to agree to.
func (s *Service) TopUp(ctx context.Context, actor policy.Actor, name string, q TopUpRequest) (Receipt, error) {
	c := Change{Kind: TopUp, Key: q.Key, Amount: q.Amount, Reason: q.Reason, RunID: q.RunID}
	return s.change(ctx, actor, policy.Submit, name, c)
}

// Adjust records an owner's correction. A refund frees money, so the limit on top-ups holds for it too.
func (s *Service) Adjust(ctx context.Context, actor policy.Actor, name string, a Adjustment) (Receipt, error) {
	c := Change{Kind: a.Kind, Key: a.Key, Amount: a.Amount, Reason: a.Reason, RunID: a.RunID, Month: a.Month}
	if c.Kind == TopUp {
		c.Kind = "" // A top-up is no adjustment, so validate must refuse it like any unknown kind.
	}
	return s.change(ctx, actor, policy.OwnBudgets, name, c)
}

// change records or requests a change, unless its key has been used before.
func (s *Service) change(
	ctx context.Context, actor policy.Actor, permission policy.Permission, name string, c Change,
) (receipt Receipt, err error) {
	err = s.guard.Do(ctx, actor, permission, func(tx *store.Tx, actor policy.Actor) error {
		b, err := Find(tx, tx.Stream(), name)
		if err != nil {
			return err
		}
		if err := c.validate(b, tx.Now()); err != nil {
			return err
		}
		receipt, err = b.receiptFor(tx, c)
		if err != nil {
			return err
		}
		if receipt != (Receipt{}) {
			return nil
		}
		if err := s.authorizeOrRequest(tx, actor, b, c); err != nil {
			return err
		}
		receipt, err = b.receiptFor(tx, c)
		receipt.Created = true
		return err
	})
	return receipt, err
}

func (c Change) validate(b Budget, now time.Time) error {
	switch {
	case c.Kind != TopUp && c.Kind != Refund && c.Kind != Charge && c.Kind != Reduction:
		return check.OneOf("kind", c.Kind, Refund, Charge, Reduction)
	case c.Amount <= 0:
		return problem.Field("amount", "must be above zero")
	case c.RunID != "" && b.RunCeiling == 0 && c.delta().Authorized != 0:
		const format = "does not apply, because budget %s has no ceiling for each run; leave it out"
		return problem.Field("run_id", format, b.Name)
	}
	return cmp.Or(
		b.checkMonth(c.Month, now),
		check.Key("key", c.Key),
		check.Required("reason", c.Reason),
		check.Text("reason", c.Reason, check.MaxNote),
		check.Line("run_id", c.RunID, check.MaxKey),
	)
}

// receiptFor says what became of the change's key. It is zero for a new key, and an error if the key was used for
// another change.
func (b Budget) receiptFor(r store.Reader, c Change) (Receipt, error) {
	const byKey = "key <> '' AND key = ?"
	const selectRequest = selectQuestions + "budget = ? AND " + byKey
	q, requested, err := store.One(r, store.Record[Question], selectRequest, b.Project, b.Name, c.Key)
	if err != nil {
		return Receipt{}, err
	}
	entry, recorded, err := store.One(r, store.Record[Entry], selectEntries+byKey, b.Project, b.Name, c.Key)
	if err != nil {
		return Receipt{}, err
	}
	if !requested && !recorded {
		return Receipt{}, nil
	}
	// An owner may have granted another amount than was requested, so a repeat is compared with the request.
	first := q.Request
	if !requested {
		first = Change{Kind: entry.Kind, Amount: entry.Amount, RunID: entry.RunID, Month: entry.Month}
	}
	if !c.repeats(first) {
		return Receipt{}, problem.KeyReused(c.Key, first.Kind.Word())
	}
	if recorded {
		return Receipt{Entry: &entry}, nil
	}
	return Receipt{ReviewID: q.ReviewID, Pending: q.Pending}, nil
}

// repeats reports whether c is the same change as first. Its reason may differ, and it may leave out the month.
func (c Change) repeats(first Change) bool {
	sameMonth := c.Month == "" || c.Month == first.Month
	return c.Kind == first.Kind && c.Amount == first.Amount && c.RunID == first.RunID && sameMonth
}

func (s *Service) authorizeOrRequest(tx *store.Tx, actor policy.Actor, b Budget, c Change) error {
	c.Month = cmp.Or(c.Month, b.MonthOf(tx.Now()))
	if err := b.checkChange(tx, c); err != nil {
		return err
	}
	if !actor.IsPerson() || !actor.Can(policy.OwnBudgets) {
		return s.request(tx, actor, b, Requested{Change: c})
	}
	if c.Kind.frees() {
		needsSecond, err := s.NeedsSecondOwner(tx, b, c.Amount, tx.Now())
		if err != nil {
			return err
		}
		if needsSecond {
			return s.request(tx, actor, b, Requested{Change: c, Owner: actor.Name})
		}
	}
	return b.authorize(tx, Authorized{Change: c, By: actor.Name})
}

// request puts a change in the queue, for an owner to decide.
func (s *Service) request(tx *store.Tx, actor policy.Actor, b Budget, requested Requested) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	requested.Scope = b.raised(requested.Month, requested.RunID)
	amount := requested.Amount.Format(rules.Currency)
	terms := review.Terms{
		Kind:       review.Budget,
		Key:        questionKey(b.Name),
		Title:      fmt.Sprintf("A %s of %s for %s", requested.Kind.Word(), amount, requested.Scope),
		About:      b.Name,
		BudgetRisk: &requested.Amount,
		Origin:     trace.Origin{RunID: requested.RunID}.Normalized(actor.Trace),
	}
	reason := review.NewEvidence("Reason", review.Text, requested.Reason)
	asked, err := review.Ask(tx, terms, review.Content{Evidence: []review.Evidence{reason}})
	if err != nil {
		return err
	}
	requested.ReviewID = asked.ID
	return tx.Append(b.Name, requested)
}
