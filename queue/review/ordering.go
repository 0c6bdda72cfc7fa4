package review

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// ordering is an order of a list that an index serves, with the cursors that page through it.
type ordering struct {
	// by is the text of the ORDER BY clause.
	by string
	// cursor gives the cursor of the page that follows a review.
	cursor func(Review) string
	// resume adds the condition that picks the rows after the paging's cursor, which is not empty.
	resume func(where *store.Where, paging store.Paging) error
}

var (
	inQueueOrder = ordering{by: "position", cursor: Review.Position, resume: afterPosition}
	soonestFirst = byTime("deadline", func(r Review) time.Time { return r.Deadline })
	oldestFirst  = byTime("opened_at", func(r Review) time.Time { return r.OpenedAt })
	latestClosed = ordering{
		by:     "moved_seq DESC",
		cursor: func(r Review) string { return store.NumberCursor(r.MovedSeq) },
		resume: beforeSeq,
	}
	latestCreated = ordering{by: "id DESC", cursor: func(r Review) string { return r.ID }, resume: beforeID}
)

func afterPosition(where *store.Where, paging store.Paging) error {
	position, err := paging.CursorHex(positionDigits)
	if err != nil {
		return err
	}
	where.And("position > ?", position)
	return nil
}

func beforeSeq(where *store.Where, paging store.Paging) error {
	seq, err := paging.CursorNumber()
	if err != nil {
		return err
	}
	where.And("moved_seq < ?", seq)
	return nil
}

func beforeID(where *store.Where, paging store.Paging) error {
	id, err := paging.CursorID()
	if err != nil {
		return err
	}
	where.And("id < ?", id)
	return nil
}

func byTime(column string, at func(Review) time.Time) ordering {
	return ordering{
		by:     column + ", moved_seq",
		cursor: func(r Review) string { return store.PairCursor(store.Micros(at(r)), r.MovedSeq) },
		resume: func(where *store.Where, paging store.Paging) error {
			micros, seq, err := paging.CursorPair()
			if err != nil {
				return err
			}
			where.And("("+column+", moved_seq) > (?, ?)", micros, seq)
			return nil
		},
	}
}

// CursorAt is the cursor from which this filter's list goes on after a review.
func (f Filter) CursorAt(r Review) string { return f.ordering().cursor(r) }

func (f Filter) isInQueueOrder() bool { return f.ordering().by == inQueueOrder.by }

func (f Filter) ordering() ordering {
	switch {
	case f.state() == AnyState:
		return latestCreated
	case f.state() != Pending:
		return latestClosed
	case !f.DueBy.IsZero():
		return soonestFirst
	case f.Oldest:
		return oldestFirst
	default:
		return inQueueOrder
	}
}
