package budget

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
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
	ReviewID string // set if there is no entry
	Pending  bool   // that review is not yet decided
	Created  bool   // false for a repeat
}

// TopUp is an authorization if it comes from an owner, and otherwise a request in the queue.
// So is an owner's past the policy's limit, for a second owner to agree to.
func (s *Service) TopUp(ctx context.Context, actor policy.Actor, name string, q TopUpRequest) (Receipt, error) {
	return s.change(ctx, actor, policy.Submit, name, Change{Kind: TopUp, Key: q.Key, Amount: q.Amount, Reason: q.Reason, RunID: q.RunID})
}

// Adjust records an owner's correction. A refund frees money, so the limit on top-ups holds for it too.
func (s *Service) Adjust(ctx context.Context, actor policy.Actor, name string, a Adjustment) (Receipt, error) {
	if a.Kind == TopUp {
		a.Kind = ""
	}
	return s.change(ctx, actor, policy.OwnBudgets, name, Change{Kind: a.Kind, Key: a.Key, Amount: a.Amount, Reason: a.Reason, RunID: a.RunID, Month: a.Month})
}

func (s *Service) change(ctx context.Context, actor policy.Actor, permission policy.Permission, name string, c Change) (receipt Receipt, err error) {
	err = s.guard.Do(ctx, actor, permission, func(tx *store.Tx, actor policy.Actor) error {
		b, err := Find(tx, tx.Stream(), name)
		if err != nil {
			return err
		}
		if err := c.validate(b, tx.Now()); err != nil {
			return err
		}
		if receipt, err = b.receiptFor(tx, c); err != nil || receipt != (Receipt{}) {
			return err
		}
		if err := s.changeNew(tx, actor, b, c); err != nil {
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
		return problem.Field("run_id", "does not apply, because budget %s has no ceiling for each run; leave it out", b.Name)
	}
	return cmp.Or(b.checkMonth(c.Month, now), check.Key("key", c.Key), check.Required("reason", c.Reason), check.Text("reason", c.Reason, check.MaxNote), check.Line("run_id", c.RunID, check.MaxKey))
}

// receiptFor says what became of the change's key, if anything has.
func (b Budget) receiptFor(r store.Reader, c Change) (receipt Receipt, err error) {
	q, requested, err := store.One(r, scanQuestion, selectQuestions+"budget = ? AND key <> '' AND key = ?", b.Project, b.Name, c.Key)
	if err != nil {
		return Receipt{}, err
	}
	entries, err := b.entries(r, "key <> '' AND key = ?", c.Key)
	first := q.Request // an owner may have granted another amount than was requested
	switch {
	case err != nil || (!requested && len(entries) == 0):
		return Receipt{}, err
	case len(entries) == 0:
		receipt.ReviewID, receipt.Pending = q.ReviewID, q.Pending
	default:
		if receipt.Entry = &entries[0]; !requested {
			first = Change{Kind: entries[0].Kind, Amount: entries[0].Amount, RunID: entries[0].RunID, Month: entries[0].Month}
		}
	}
	if first.Kind != c.Kind || first.Amount != c.Amount || first.RunID != c.RunID || (c.Month != "" && first.Month != c.Month) {
		return Receipt{}, problem.KeyReused(c.Key, first.Kind.Word())
	}
	return receipt, nil
}

func (s *Service) changeNew(tx *store.Tx, actor policy.Actor, b Budget, c Change) error {
	c.Month = cmp.Or(c.Month, b.MonthOf(tx.Now()))
	if err := b.allows(tx, c); err != nil {
		return err
	}
	if !actor.IsPerson() || !actor.Can(policy.OwnBudgets) {
		return s.request(tx, actor, b, Requested{Change: c})
	}
	switch second, err := s.NeedsSecondOwner(tx, b, c.Amount, tx.Now()); {
	case err != nil:
		return err
	case second && c.frees():
		return s.request(tx, actor, b, Requested{Change: c, Owner: actor.Name})
	default:
		return b.authorize(tx, Authorized{Change: c, By: actor.Name})
	}
}

func (s *Service) request(tx *store.Tx, actor policy.Actor, b Budget, requested Requested) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	requested.Scope = b.raised(requested.Month, requested.RunID)
	asked, err := review.Ask(tx, review.Terms{
		Kind: review.Budget, Key: questionKey(b.Name), About: b.Name, BudgetRisk: &requested.Amount,
		Title:  fmt.Sprintf("A %s of %s for %s", requested.Kind.Word(), requested.Amount.Format(rules.Currency), requested.Scope),
		Origin: trace.Origin{RunID: requested.RunID}.Normalized(actor.Trace),
	}, review.Content{Evidence: []review.Evidence{review.NewEvidence("Reason", review.Text, requested.Reason)}})
	if err != nil {
		return err
	}
	requested.ReviewID = asked.ID
	return tx.Append(b.Name, requested)
}

func questionKey(budget string) string { return budget + "/" + ids.New() }
