package budget

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Span picks part of a ledger. From is included and To is not; a zero time leaves that end open.
type Span struct {
	From, To    time.Time
	Month       string // instead of From and To: the entries that count in this month, whenever they were written
	NewestFirst bool
	store.Paging
}

// Ledger is one page of a span's entries, with the balances at both ends of the whole span.
// For a budget with months, each balance is that of the month in which its end falls.
type Ledger struct {
	Opening, Closing Balance
	store.Page[Entry]
}

// Ledger reads a page of a budget's ledger.
func (s *Service) Ledger(ctx context.Context, actor policy.Actor, name string, span Span) (ledger Ledger, err error) {
	if err := actor.Need(policy.Read); err != nil {
		return Ledger{}, err
	}
	if !span.To.IsZero() && span.To.Before(span.From) {
		return Ledger{}, problem.Field("to", "is before from")
	}
	if span.Month != "" && (!span.From.IsZero() || !span.To.IsZero()) {
		return Ledger{}, problem.Field("month", "cannot be given with from or to")
	}
	st := s.guard.Store()
	err = st.Snapshot(ctx, func(r store.Reader) error {
		b, err := Find(r, actor.Project, name)
		if err != nil {
			return err
		}
		if err := b.checkMonth(span.Month, st.Now()); err != nil {
			return err
		}
		if ledger.Page, err = b.page(r, span); err != nil {
			return err
		}
		ledger.Opening, ledger.Closing, err = b.ends(r, span, st.Now())
		return err
	})
	return ledger, err
}

// ends reads the balances between which a span lies.
func (b Budget) ends(r store.Reader, span Span, now time.Time) (opening, closing Balance, err error) {
	if span.Month != "" {
		span.From = firstOf(span.Month)
	}
	if opening, err = b.balanceBefore(r, b.MonthOf(span.From), span.From); err != nil {
		return opening, closing, err
	}
	if span.To.IsZero() {
		closing, err = b.BalanceOf(r, b.own(cmp.Or(span.Month, b.MonthOf(now))))
	} else {
		closing, err = b.balanceBefore(r, b.MonthOf(span.To.Add(-time.Microsecond)), span.To)
	}
	return opening, closing, err
}

// firstOf is when a month begins, or the zero time if it is none.
func firstOf(month string) time.Time {
	first, _ := time.Parse(monthLayout, month)
	return first
}

func (b Budget) page(r store.Reader, span Span) (store.Page[Entry], error) {
	cursor, err := span.CursorNumber()
	if err != nil {
		return store.Page[Entry]{}, err
	}
	if span.Month != "" {
		span.From = firstOf(span.Month) // none of its entries is older
	}
	first, end, err := store.SeqRange(r, b.Project, span.From, span.To)
	if err != nil {
		return store.Page[Entry]{}, err
	}
	var where store.Where
	where.If(!span.From.IsZero(), "seq >= ? AND at + 0 >= ?", first, span.From) // + 0 keeps to the primary key
	where.If(!span.To.IsZero(), "seq < ? AND at + 0 < ?", end, span.To)
	where.If(span.Month != "", "month || '' = ?", span.Month) // so that the primary key gives the order
	beyond, order := "seq > ?", " ORDER BY seq LIMIT ?"
	if span.NewestFirst {
		beyond, order = "seq < ?", " ORDER BY seq DESC LIMIT ?"
	}
	where.If(cursor > 0, beyond, cursor)
	entries, err := b.entries(r, where.SQL()+order, append(where.Args(), span.Size()+1)...)
	return store.PageOf(entries, span.Paging, func(e Entry) string { return store.NumberCursor(e.Seq) }), err
}

// balanceBefore reads a month's balance as it stood just before a time.
func (b Budget) balanceBefore(r store.Reader, month string, at time.Time) (Balance, error) {
	if !at.After(b.CreatedAt) {
		return Balance{}, nil
	}
	last, err := b.entries(r, "month = ? AND at < ? ORDER BY at DESC, seq DESC LIMIT 1", month, at)
	if len(last) == 0 {
		return b.opening(b.own(month)), err
	}
	return last[0].Balance, err
}

// Point is a balance at one time.
type Point struct {
	At time.Time
	Balance
}

// Burn samples the budget's own balance at even steps, from the start of its period until now.
func (b Budget) Burn(r store.Reader, now time.Time, steps int) ([]Point, error) {
	start, month := b.CreatedAt, b.MonthOf(now)
	if first := firstOf(month); first.After(start) {
		start = first
	}
	points := make([]Point, steps+1)
	for i := range points {
		at := now.Add(-max(0, now.Sub(start)) / time.Duration(steps) * time.Duration(steps-i))
		balance, err := b.balanceBefore(r, month, at.Add(time.Microsecond))
		if err != nil {
			return nil, err
		}
		points[i] = Point{at, balance}
	}
	return points, nil
}
