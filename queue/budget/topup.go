package budget

import (
	"cmp"
	"context"
	"fmt"
	"strings"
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

// change records or requests a change, unless its key has been used before. The caller may say what it had seen:
// see Detail.RecordsSeen.
func (s *Service) change(
	ctx context.Context, actor policy.Actor, permission policy.Permission, name string, c Change,
) (Receipt, error) {
	return s.onBudget(ctx, actor, permission, name, func(cmd command) (Receipt, error) {
		if err := c.validate(cmd.budget, cmd.Now()); err != nil {
			return Receipt{}, err
		}
		// This comes first, because a top-up ends the escalation by which its run may be known.
		warning, err := cmd.budget.runWarning(cmd, c.RunID, cmd.Now())
		if err != nil {
			return Receipt{}, err
		}
		receipt, err := cmd.once(c.Key, c.repeatsUse, func() error {
			if err := cmd.requireRecordsSeen(); err != nil {
				return err
			}
			return s.authorizeOrRequest(cmd.Tx, cmd.actor, cmd.budget, c)
		})
		if receipt.Created {
			receipt.Warning = warning
		}
		return receipt, err
	})
}

func (c Change) validate(b Budget, now time.Time) error {
	switch {
	case c.Kind != TopUp && !c.Kind.adjusts():
		return check.OneOf("kind", c.Kind, Refund, Charge, Reduction)
	case c.Amount <= 0:
		return problem.Field("amount", "must be above zero")
	}
	return cmp.Or(b.checkMonth(c.Month, now), checkRecord(c.Key, c.Reason), check.Line("run_id", c.RunID, check.MaxKey))
}

// repeatsUse reports whether a key was first used for this same change.
func (c Change) repeatsUse(use keyUse) bool {
	// An owner may have granted another amount than was requested, so a repeat is compared with the request.
	if use.question != nil {
		return c.repeats(use.question.Request)
	}
	first := use.entry
	return c.repeats(Change{Kind: first.Kind, Amount: first.Amount, RunID: first.RunID, Month: first.Month})
}

// repeats reports whether c is the same change as first. Its reason may differ, and it may leave out the month.
func (c Change) repeats(first Change) bool {
	sameMonth := c.Month == "" || c.Month == first.Month
	return c.Kind == first.Kind && c.Amount == first.Amount && c.RunID == first.RunID && sameMonth
}

func (s *Service) authorizeOrRequest(tx *store.Tx, actor policy.Actor, b Budget, c Change) error {
	if c.RunID != "" && b.RunCeiling == 0 && c.delta().Authorized != 0 {
		const format = "must be empty, because budget %s has no ceiling for each run"
		return problem.Field("run_id", format, b.Name)
	}
	c.Month = cmp.Or(c.Month, b.MonthOf(tx.Now()))
	if err := b.checkChange(tx, c); err != nil {
		return err
	}
	if !b.IsOwner(actor) {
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
	return s.authorize(tx, b, Authorized{Change: c, By: actor.Name})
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
		Title:      titleStart(requested.Kind) + amount + " for " + requested.Scope.Words(),
		About:      b.Name,
		BudgetRisk: &requested.Amount,
		Origin:     trace.Origin{RunID: requested.RunID}.Normalized(actor.Trace),
	}
	requested.ReviewID, err = askWithReason(tx, terms, requested.Reason)
	if err != nil {
		return err
	}
	return tx.Append(b.Name, requested)
}

// titleStart is how the title of a request's review begins. Stored reviews have it, so it must not change.
func titleStart(requested Kind) string { return fmt.Sprintf("A %s of ", requested.Word()) }

// AsksForRefund reports whether the choice AddBudget on a review records a refund. Only its title tells, unless
// the Question is read too.
func AsksForRefund(r review.Review) bool {
	return r.Kind == review.Budget && strings.HasPrefix(r.Title, titleStart(Refund))
}
