package budget

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// maxAuthorizations bounds the chain that a budget shows. The ledger has all of it.
const maxAuthorizations = 200

// Summary is a budget with its own balance as it stands now.
type Summary struct {
	Budget
	Balance
	Month string
	// Escalation is pending or answered. It is nil unless the ceiling has been hit and not raised since.
	Escalation *Question
	// Upcoming is nil unless the ceilings are to change in a later month.
	Upcoming *Upcoming
	Pace     Pace
}

// Detail adds the chain of authorizations: the ceiling first, then the latest of the owners' records in order.
type Detail struct {
	Summary
	Authorizations []Entry
}

func (b Budget) summary(r store.Reader, now time.Time) (Summary, error) {
	b = b.at(now)
	month := b.MonthOf(now)
	balance, err := b.BalanceOf(r, b.own(month))
	if err != nil {
		return Summary{}, err
	}
	escalation, stands, err := b.escalation(r, b.own(month), now)
	if err != nil {
		return Summary{}, err
	}
	pace, err := b.pace(r, balance, now)
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Budget: b, Balance: balance, Month: month, Upcoming: b.upcoming(month), Pace: pace}
	if stands && !b.IsClosed() {
		summary.Escalation = &escalation
	}
	return summary, nil
}

// ReadDetail reads a budget by its name.
func ReadDetail(r store.Reader, project, name string, now time.Time) (Detail, error) {
	b, err := Find(r, project, name)
	if err != nil {
		return Detail{}, err
	}
	summary, err := b.summary(r, now)
	if err != nil {
		return Detail{}, err
	}
	authorizations, err := b.authorizations(r)
	if err != nil {
		return Detail{}, err
	}
	return Detail{Summary: summary, Authorizations: authorizations}, nil
}

func (b Budget) authorizations(r store.Reader) ([]Entry, error) {
	ceiling, err := b.entries(r, "by_hand = 1 ORDER BY at, seq LIMIT 1")
	if err != nil {
		return nil, err
	}
	latest, err := b.entries(r, "by_hand = 1 ORDER BY at DESC, seq DESC LIMIT ?", maxAuthorizations)
	if err != nil {
		return nil, err
	}
	slices.Reverse(latest)
	// In a short chain, the latest entries start with the ceiling again.
	sameEntry := func(a, b Entry) bool { return a.Seq == b.Seq }
	return slices.CompactFunc(slices.Concat(ceiling, latest), sameEntry), nil
}

// RecordsSeen stands for what a form for a top-up or an adjustment showed: the month, and the owners' latest record.
// It keeps two owners from answering the same need twice, each unaware of the other. See store.WithSeen.
func (d Detail) RecordsSeen() string {
	return recordsSeen(d.Month, d.Authorizations[len(d.Authorizations)-1])
}

func recordsSeen(month string, latest Entry) string {
	return month + "/" + store.NumberCursor(latest.Seq)
}

// requireRecordsSeen refuses a command whose caller had not seen the budget as it stands. See Detail.RecordsSeen.
func (c command) requireRecordsSeen() error {
	seen, said := c.Seen()
	if !said {
		return nil
	}
	const query = selectEntries + "by_hand = 1 ORDER BY at DESC, seq DESC LIMIT 1"
	latest, _, err := store.One(c, store.Record[Entry], query, c.Stream(), c.budget.Name)
	if err != nil {
		return err
	}
	month := c.budget.MonthOf(c.Now())
	switch {
	case seen == recordsSeen(month, latest):
		return nil
	case !strings.HasPrefix(seen, month+"/"):
		return problem.Changed("a new month has begun since you opened this page. Check the figures, then send it again")
	default:
		const format = "%s has recorded a %s since you opened this page. If yours is still needed, send it again"
		return problem.Changed(format, latest.By, latest.Kind.Word())
	}
}

// Get reads a budget.
func (s *Service) Get(ctx context.Context, actor policy.Actor, name string) (Detail, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Detail, error) {
		return ReadDetail(r, actor.Project, name, s.guard.Store().Now())
	})
}

// List returns one page of budgets, by name.
func (s *Service) List(ctx context.Context, actor policy.Actor, paging store.Paging) (store.Page[Summary], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Summary], error) {
		summaries, err := readSummaries(r, actor.Project, paging, s.guard.Store().Now())
		if err != nil {
			return store.Page[Summary]{}, err
		}
		return store.PageOf(summaries, paging, func(s Summary) string { return s.Name }), nil
	})
}

// readSummaries returns up to one more budget than the page holds, which tells store.PageOf that there is a next page.
func readSummaries(r store.Reader, project string, paging store.Paging, now time.Time) ([]Summary, error) {
	after, err := paging.CursorName(func(name string) (bool, error) {
		return store.Value[bool](r, "SELECT 1 FROM budgets WHERE project = ? AND name = ?", project, name)
	})
	if err != nil {
		return nil, err
	}
	const query = selectBudgets + "name > ? ORDER BY name LIMIT ?"
	budgets, err := store.All(r, scanBudget, query, project, after, paging.Size()+1)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(budgets))
	for i, b := range budgets {
		summaries[i], err = b.summary(r, now)
		if err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

// Share is a run's standing against its own ceiling in one budget.
type Share struct {
	Budget string
	Balance
	Changes []Entry // These are the run's top-ups and adjustments, latest first.
}

// SharesAt reads a run's standing at a time, in each budget that then has a ceiling for runs and that it has used.
func SharesAt(r store.Reader, project, runID string, now time.Time) ([]Share, error) {
	stored, err := SharesOf(r, project, runID)
	if err != nil {
		return nil, err
	}
	var shares []Share
	for _, share := range stored {
		b, err := findAt(r, project, share.Budget, now)
		if err != nil {
			return nil, err
		}
		if b.RunCeiling > 0 {
			share.Authorized += b.runShift()
			shares = append(shares, share)
		}
	}
	return shares, nil
}

// SharesOf is SharesAt, measured by the ceilings that each budget was created with.
func SharesOf(r store.Reader, project, runID string) ([]Share, error) {
	const query = `SELECT budget, authorized, spent, held FROM balances
		WHERE project = ? AND run_id = ? ORDER BY budget LIMIT ?`
	shares, err := store.All(r, scanShare, query, project, runID, store.DefaultLimit)
	if err != nil {
		return nil, err
	}
	for i, share := range shares {
		const changes = selectEntries + "by_hand = 1 AND run_id = ? ORDER BY seq DESC LIMIT ?"
		shares[i].Changes, err = readEntries(r, project, changes, project, share.Budget, runID, store.DefaultLimit)
		if err != nil {
			return nil, err
		}
	}
	return shares, nil
}

func scanShare(row store.Row) (s Share, err error) {
	err = row.Scan(&s.Budget, &s.Authorized, &s.Spent, &s.Held)
	return s, err
}
