package budget

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Span picks part of a ledger. From is included and To is not; a zero time leaves that end open.
type Span struct {
	From, To    time.Time
	Month       string // It replaces From and To, and picks the entries that count in a month, whenever written.
	NewestFirst bool
	ByMonth     bool // It asks for the ledger's Months.
	store.Paging
}

// ParseSpan reads the ends of a span, each a time, a date or nothing. A date as its end includes that day.
func ParseSpan(from, to string) (Span, error) {
	start, end, err := check.Period(from, to)
	return Span{From: start, To: end}, err
}

func (s Span) validate() error {
	if !s.To.IsZero() && s.To.Before(s.From) {
		return problem.Field("to", "is before the start")
	}
	if s.Month != "" && (!s.From.IsZero() || !s.To.IsZero()) {
		return problem.Field("month", "cannot be given with from or to")
	}
	return nil
}

// start is a time that no entry of the span comes before. It is zero if that end is open.
func (s Span) start() time.Time {
	if s.Month != "" {
		return firstOf(s.Month)
	}
	return s.From
}

// Ledger is one page of a span's entries, with the balances at both ends of the whole span.
// For a budget with months, each balance is that of the month in which its end falls.
type Ledger struct {
	Opening, Closing Balance
	Months           []MonthBalances // These add up even if the span has entries of several months.
	store.Page[Entry]
}

// Ledger reads a page of a budget's ledger.
func (s *Service) Ledger(ctx context.Context, actor policy.Actor, name string, span Span) (Ledger, error) {
	if err := cmp.Or(actor.Need(policy.Read), span.validate()); err != nil {
		return Ledger{}, err
	}
	return querySnapshot(ctx, s, actor, name, func(r store.Reader, b Budget) (Ledger, error) {
		return b.ledger(r, span, s.guard.Store().Now())
	})
}

func (b Budget) ledger(r store.Reader, span Span, now time.Time) (Ledger, error) {
	if err := b.checkMonth(span.Month, now); err != nil {
		return Ledger{}, err
	}
	page, err := b.page(r, span)
	if err != nil {
		return Ledger{}, err
	}
	opening, err := b.balanceBefore(r, b.MonthOf(span.start()), span.start())
	if err != nil {
		return Ledger{}, err
	}
	closing, err := b.closingBalance(r, span, now)
	if err != nil {
		return Ledger{}, err
	}
	ledger := Ledger{Opening: opening, Closing: closing, Page: page}
	if span.ByMonth {
		ledger.Months, err = b.monthsOf(r, span, ledger, now)
	}
	return ledger, err
}

func (b Budget) closingBalance(r store.Reader, span Span, now time.Time) (Balance, error) {
	if span.To.IsZero() {
		return b.BalanceOf(r, b.own(cmp.Or(span.Month, b.MonthOf(now))))
	}
	lastMoment := span.To.Add(-time.Microsecond)
	return b.balanceBefore(r, b.MonthOf(lastMoment), span.To)
}

func (b Budget) page(r store.Reader, span Span) (store.Page[Entry], error) {
	cursor, err := span.CursorNumber()
	if err != nil {
		return store.Page[Entry]{}, err
	}
	from := span.start()
	first, end, err := store.SeqRange(r, b.Project, from, span.To)
	if err != nil {
		return store.Page[Entry]{}, err
	}
	// Adding 0 or '' hides a column from the planner. That keeps it on the primary key, which gives the order.
	var where store.Where
	where.If(!from.IsZero(), "seq >= ? AND at + 0 >= ?", first, from)
	where.If(!span.To.IsZero(), "seq < ? AND at + 0 < ?", end, span.To)
	where.If(span.Month != "", "month || '' = ?", span.Month)
	beyond, order := "seq > ?", " ORDER BY seq LIMIT ?"
	if span.NewestFirst {
		beyond, order = "seq < ?", " ORDER BY seq DESC LIMIT ?"
	}
	where.If(cursor > 0, beyond, cursor)
	cursorAt := func(e Entry) string { return store.NumberCursor(e.Seq) }
	return store.ReadPage(r, span.Paging, cursorAt, func(r store.Reader) ([]Entry, error) {
		return b.entries(r, where.SQL()+order, append(where.Args(), span.Size()+1)...)
	})
}

// balanceBefore reads a month's balance as it stood just before a time.
func (b Budget) balanceBefore(r store.Reader, month string, at time.Time) (Balance, error) {
	if !at.After(b.CreatedAt) {
		return Balance{}, nil
	}
	last, err := b.entries(r, "month = ? AND at < ? ORDER BY at DESC, seq DESC LIMIT 1", month, at)
	if err != nil {
		return Balance{}, err
	}
	if len(last) == 0 {
		return b.opening(b.own(month)), nil
	}
	return last[0].Balance, nil
}

// Point is a balance at one time.
type Point struct {
	At time.Time
	Balance
}

// Burn samples the budget's own balance at even steps, from the start of its period until now.
func (b Budget) Burn(r store.Reader, now time.Time, steps int) ([]Point, error) {
	month := b.MonthOf(now)
	interval := max(0, now.Sub(b.periodStart(now))) / time.Duration(steps)
	points := make([]Point, steps+1)
	for i := range points {
		at := now.Add(-interval * time.Duration(steps-i))
		balance, err := b.balanceBefore(r, month, at.Add(time.Microsecond))
		if err != nil {
			return nil, err
		}
		points[i] = Point{At: at, Balance: balance}
	}
	return points, nil
}
