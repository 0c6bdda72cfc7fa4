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
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// These say when new ceilings begin.
const (
	FromNow       = "now"
	FromNextMonth = "next_month"
)

// CeilingsRequest asks for new ceilings. One that it leaves out stays as it is.
type CeilingsRequest struct {
	Key        string        `json:"key,omitempty" doc:"Your stable name for this record. Required, here or as Idempotency-Key."`
	Ceiling    *money.Amount `json:"ceiling,omitempty" doc:"Top-ups and reductions stay on top of it."`
	RunCeiling *money.Amount `json:"run_ceiling,omitempty" doc:"It binds the runs under way too. Zero removes it."`
	From       string        `json:"from,omitempty" enum:"now,next_month" doc:"next_month by default, or now if the budget has no months."`
	Reason     string        `json:"reason"`
}

// CloseRequest asks to close a budget.
type CloseRequest struct {
	Key    string `json:"key,omitempty" doc:"Your stable name for this record. Optional, since a budget closes only once."`
	Reason string `json:"reason"`
}

// ChangeCeilings records an owner's new ceilings. A raise past the policy's limit waits for a second owner.
// The caller may say what it had seen: see Budget.Seen.
func (s *Service) ChangeCeilings(
	ctx context.Context, actor policy.Actor, name string, request CeilingsRequest,
) (Receipt, error) {
	return s.onBudget(ctx, actor, policy.OwnBudgets, name, func(c command) (Receipt, error) {
		a, err := request.amendment(c.budget, c.Now())
		if err != nil {
			return Receipt{}, err
		}
		return c.once(a.Key, a.repeatsUse, func() error {
			const changed = "the ceilings have changed since you read them. Check them, then send the form again"
			if err := c.RequireSeen(c.budget.Seen(c.Now()), changed); err != nil {
				return err
			}
			return s.amendOrPropose(c, a)
		})
	})
}

func (q CeilingsRequest) amendment(b Budget, now time.Time) (Amendment, error) {
	from := q.From
	if from == "" {
		from = FromNow
		if b.Period == Monthly {
			from = FromNextMonth
		}
	}
	switch {
	case q.Ceiling == nil && q.RunCeiling == nil:
		return Amendment{}, problem.Field("ceiling", "is required, unless you give a ceiling for each run")
	case q.Ceiling != nil && *q.Ceiling < 0:
		return Amendment{}, problem.Field("ceiling", "cannot be negative")
	case q.RunCeiling != nil && *q.RunCeiling < 0:
		return Amendment{}, problem.Field("run_ceiling", "cannot be negative; 0 removes it")
	case from == FromNextMonth && b.Period != Monthly:
		return Amendment{}, problem.Field("from", "must be now, because budget %s has no months", b.Name)
	}
	a := Amendment{Kind: CeilingChange, Key: q.Key, Reason: q.Reason}
	a.Ceiling = q.Ceiling
	a.RunCeiling = q.RunCeiling
	if from == FromNextMonth {
		a.From = b.MonthOf(b.monthEnd(now))
	}
	return a, cmp.Or(check.OneOf("from", from, FromNow, FromNextMonth), checkRecord(a.Key, a.Reason))
}

// Close ends a budget for good. What is held stays held until its outcome is known, and the books can still be
// corrected. If the policy has a limit on top-ups, closing waits for a second owner.
//
// A budget that is closed, or whose closing waits, gives that receipt whatever the key. The caller may say what it had
// seen of a rehearsal: see Receipt.Seen.
func (s *Service) Close(ctx context.Context, actor policy.Actor, name string, request CloseRequest) (Receipt, error) {
	a := Amendment{Kind: Closure, Key: cmp.Or(request.Key, ids.New()), Reason: request.Reason}
	return s.onBudget(ctx, actor, policy.OwnBudgets, name, func(c command) (Receipt, error) {
		if err := checkRecord(a.Key, a.Reason); err != nil {
			return Receipt{}, err
		}
		earlier, found, err := c.budget.closureSoFar(c)
		if err != nil || found {
			return earlier, err
		}
		receipt, err := c.once(a.Key, a.repeatsUse, func() error { return s.amendOrPropose(c, a) })
		if err != nil || !receipt.Created {
			return receipt, err
		}
		return receipt, c.RequireSeen(receipt.Seen(), "who must agree has changed since you read this page; read it again")
	})
}

// closureSoFar finds the entry that closed the budget, or the proposal to close it that waits.
func (b Budget) closureSoFar(r store.Reader) (receipt Receipt, found bool, err error) {
	if b.IsClosed() {
		const query = selectEntries + "seq = ?"
		entry, found, err := store.One(r, store.Record[Entry], query, b.Project, b.Name, b.amended.ClosedSeq)
		return Receipt{Entry: &entry}, found, err
	}
	const query = selectQuestions + "budget = ? AND pending = 1 AND kind = ?"
	q, found, err := store.One(r, store.Record[Question], query, b.Project, b.Name, Closure)
	return Receipt{ReviewID: q.ReviewID, Pending: found}, found, err
}

// repeatsUse reports whether a key was first used for this same amendment.
func (a Amendment) repeatsUse(use keyUse) bool {
	if use.question != nil {
		return use.question.Amendment != nil && a.repeats(*use.question.Amendment)
	}
	return a.repeats(Amendment{Kind: use.entry.Kind, NewCeilings: use.entry.Ceilings})
}

func (s *Service) amendOrPropose(c command, a Amendment) error {
	if err := c.budget.checkAmendment(c, a, c.Now()); err != nil {
		return err
	}
	if !c.actor.IsPerson() {
		return s.propose(c, Proposed{Amendment: a})
	}
	needsSecond, err := s.amendmentNeedsSecond(c, c.budget, a, c.Now())
	if err != nil {
		return err
	}
	if needsSecond {
		return s.propose(c, Proposed{Amendment: a, Owner: c.actor.Name})
	}
	return s.amend(c.Tx, c.budget, Amended{Amendment: a, By: c.actor.Name})
}

// propose puts an amendment in the queue, for another owner to agree to.
func (s *Service) propose(c command, proposed Proposed) error {
	rules, err := s.policies.Current(c, c.Stream())
	if err != nil {
		return err
	}
	b := c.budget
	terms := review.Terms{
		Kind:   review.Budget,
		Key:    questionKey(b.Name),
		Title:  proposed.title(b.Name, rules.Currency),
		About:  b.Name,
		Origin: trace.Origin{}.Normalized(c.actor.Trace),
	}
	if proposed.Kind == Closure {
		terms.Stated = risk.Irreversible
	}
	if raised := b.effectOf(proposed.NewCeilings, b.MonthOf(c.Now())).raised; raised > 0 {
		terms.BudgetRisk = &raised
	}
	proposed.ReviewID, err = askWithReason(c.Tx, terms, proposed.Reason)
	if err != nil {
		return err
	}
	return c.Append(b.Name, proposed)
}

// amend records an amendment, and ends the questions that it answers. The sweep ends any that are left.
func (s *Service) amend(tx *store.Tx, b Budget, a Amended) error {
	record := s.recordCeilings
	if a.Kind == Closure {
		record = recordClosure
	}
	if err := record(tx, b, a); err != nil {
		return err
	}
	amended, err := findAt(tx, b.Project, b.Name, tx.Now())
	if err != nil {
		return err
	}
	reviewIDs, err := amended.overtaken(tx, mostWithdrawnAtOnce)
	if err != nil {
		return err
	}
	return withdrawEach(tx, reviewIDs)
}

func recordClosure(tx *store.Tx, b Budget, a Amended) error { return tx.Append(b.Name, Closed{a}) }

func (s *Service) recordCeilings(tx *store.Tx, b Budget, a Amended) error {
	err := s.watchLevel(tx, b, func() error { return tx.Append(b.Name, CeilingsChanged{a}) })
	if err != nil {
		return err
	}
	month := b.MonthOf(tx.Now())
	added := b.effectOf(a.NewCeilings, month).present
	if added <= 0 {
		return nil
	}
	q, _, err := b.escalation(tx, b.own(month), tx.Now())
	if err != nil || !q.Pending {
		return err
	}
	return q.settle(tx, fmt.Sprintf("%s raised the ceiling by %s", a.By, added))
}
