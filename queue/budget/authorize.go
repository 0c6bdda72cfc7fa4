package budget

import (
	"fmt"
	"math"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// checkChange refuses a change that would leave a balance impossible, and more money for a closed budget.
func (b Budget) checkChange(r store.Reader, c Change) error {
	if c.Kind == TopUp {
		if err := b.requireOpen(); err != nil {
			return err
		}
	}
	for _, scope := range b.touched(c.Month, c.RunID, c.delta()) {
		before, err := b.BalanceOf(r, scope)
		if err != nil {
			return err
		}
		after := before.plus(c.delta())
		switch {
		case after.overflows():
			return problem.Field("amount", "is too large: a balance %v", money.ErrTooLarge)
		case c.Kind == Refund && after.Spent < 0:
			return problem.Field("amount", "is more than the %s spent from %s", before.Spent, scope.Words())
		case c.Kind == Reduction && c.Amount > before.reducible():
			return problem.Field("amount", "is more than the %s available in %s", before.reducible(), scope.Words())
		}
	}
	return nil
}

// NeedsSecondOwner reports whether amount, with what owners freed in the last 24 hours, passes the policy's limit.
func (s *Service) NeedsSecondOwner(r store.Reader, b Budget, amount money.Amount, now time.Time) (bool, error) {
	room, err := s.roomUnderLimit(r, b, now)
	return amount > room, err
}

// roomUnderLimit is what one owner can still free alone. It is below zero once two owners have gone past the limit.
func (s *Service) roomUnderLimit(r store.Reader, b Budget, now time.Time) (money.Amount, error) {
	rules, err := s.policies.Current(r, b.Project)
	if err != nil {
		return 0, err
	}
	if rules.Budgets.TopUpLimit == nil {
		return math.MaxInt64, nil
	}
	recent, err := b.freedLately(r, now)
	if err != nil {
		return 0, err
	}
	var total money.Amount
	for _, freed := range recent {
		total = min(total+freed, money.Max+1) // The cap keeps the sum from overflowing.
	}
	return *rules.Budgets.TopUpLimit - total, nil
}

// freedLately reads the amount of each top-up, refund and raise of the last 24 hours.
func (b Budget) freedLately(r store.Reader, now time.Time) ([]money.Amount, error) {
	day, err := store.ReadWindow(r, b.Project, now, duration.Day)
	if err != nil {
		return nil, err
	}
	const query = "SELECT freed FROM ledger WHERE project = ? AND budget = ? AND freed > 0 AND at > ? AND at <= ?"
	return store.All(r, store.Column[money.Amount], query, b.Project, b.Name, day.After, day.Until)
}

// authorize records a change, and closes the escalations that it answers.
func (s *Service) authorize(tx *store.Tx, b Budget, a Authorized) error {
	var event store.Payload = Adjusted{a}
	if a.Kind == TopUp {
		event = ToppedUp{a}
	}
	if err := s.watchLevel(tx, b, func() error { return tx.Append(b.Name, event) }); err != nil {
		return err
	}
	if !a.Kind.frees() {
		return nil
	}
	for _, scope := range b.touched(a.Month, a.RunID, a.delta()) {
		if err := b.answerEscalation(tx, scope, a); err != nil {
			return err
		}
	}
	return nil
}

// answerEscalation closes a ceiling's pending escalation after any top-up, or after a refund that makes room for the
// call that was stopped.
func (b Budget) answerEscalation(tx *store.Tx, scope Scope, a Authorized) error {
	q, _, err := b.escalation(tx, scope, tx.Now())
	if err != nil {
		return err
	}
	if !q.Pending {
		return nil
	}
	outdated, err := q.whyOutdated(tx, b.Project, tx.Now())
	if err != nil {
		return err
	}
	if outdated != "" {
		return q.withdraw(tx, outdated)
	}
	balance, err := b.BalanceOf(tx, scope)
	if err != nil {
		return err
	}
	if a.Kind != TopUp && balance.Unspent() < q.Amount {
		return nil
	}
	return q.settle(tx, fmt.Sprintf("%s recorded a %s of %s", a.By, a.Kind.Word(), a.Amount))
}
