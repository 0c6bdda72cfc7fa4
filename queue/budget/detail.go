package budget

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// maxAuthorizations bounds the chain that a budget shows. The ledger has all of it.
const maxAuthorizations = 200

// Summary is a budget with its own balance as it stands now.
type Summary struct {
	Budget
	Balance
	Month      string
	Escalation *Question // pending or answered, if the ceiling has been hit and not raised since
}

// Detail adds the chain of authorizations: the ceiling first, then the latest top-ups and adjustments in order.
type Detail struct {
	Summary
	Authorizations []Entry
}

func (b Budget) summary(r store.Reader, now time.Time) (s Summary, err error) {
	s = Summary{Budget: b, Month: b.MonthOf(now)}
	if s.Balance, err = b.BalanceOf(r, b.own(s.Month)); err != nil {
		return s, err
	}
	q, stands, err := b.escalation(r, b.own(s.Month), now)
	if stands {
		s.Escalation = &q
	}
	return s, err
}

// ReadDetail reads a budget by its name.
func ReadDetail(r store.Reader, project, name string, now time.Time) (d Detail, err error) {
	b, err := Find(r, project, name)
	if err != nil {
		return d, err
	}
	if d.Summary, err = b.summary(r, now); err != nil {
		return d, err
	}
	if d.Authorizations, err = b.entries(r, "by_hand = 1 ORDER BY at, seq LIMIT 1"); err != nil {
		return d, err
	}
	latest, err := b.entries(r, "by_hand = 1 ORDER BY at DESC, seq DESC LIMIT ?", maxAuthorizations)
	slices.Reverse(latest)
	d.Authorizations = slices.CompactFunc(append(d.Authorizations, latest...), func(a, b Entry) bool { return a.Seq == b.Seq })
	return d, err
}

// Get reads a budget.
func (s *Service) Get(ctx context.Context, actor policy.Actor, name string) (detail Detail, err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		detail, err = ReadDetail(r, actor.Project, name, s.guard.Store().Now())
		return err
	})
	return detail, err
}

// List returns one page of budgets, by name.
func (s *Service) List(ctx context.Context, actor policy.Actor, paging store.Paging) (page store.Page[Summary], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		budgets, err := store.All(r, scanBudget, selectBudgets+"name > ? ORDER BY name LIMIT ?", actor.Project, paging.Cursor, paging.Size()+1)
		summaries := make([]Summary, len(budgets))
		for i := 0; i < len(budgets) && err == nil; i++ {
			summaries[i], err = budgets[i].summary(r, s.guard.Store().Now())
		}
		page = store.PageOf(summaries, paging, func(s Summary) string { return s.Name })
		return err
	})
	return page, err
}

// Share is a run's standing against its own ceiling in one budget.
type Share struct {
	Budget string
	Balance
	Changes []Entry // its latest top-ups and adjustments, latest first
}

// SharesOf reads a run's standing in each budget that has a ceiling for runs and that it has used.
func SharesOf(r store.Reader, project, runID string) ([]Share, error) {
	shares, err := store.All(r, func(row store.Row) (s Share, err error) {
		err = row.Scan(&s.Budget, &s.Authorized, &s.Spent, &s.Held)
		return s, err
	}, "SELECT budget, authorized, spent, held FROM balances WHERE project = ? AND run_id = ? ORDER BY budget LIMIT ?", project, runID, store.DefaultLimit)
	for i := 0; i < len(shares) && err == nil; i++ {
		b := Budget{Terms: Terms{Name: shares[i].Budget}, Project: project}
		shares[i].Changes, err = b.entries(r, "by_hand = 1 AND run_id = ? ORDER BY seq DESC LIMIT ?", runID, store.DefaultLimit)
	}
	return shares, err
}
