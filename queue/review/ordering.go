package review

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// ordering is a sort that an index serves, and how to go on from a row of it.
type ordering struct {
	by     string
	cursor func(Review) string
	resume func(where *store.Where, cursor string) error
}

var (
	errCursor    = problem.Field("cursor", "is not one that this list gave; start again without it")
	positionForm = regexp.MustCompile(`^[0-9a-f]{61}$`)

	inQueueOrder = ordering{"position", Review.Position, func(where *store.Where, cursor string) error {
		if where.If(cursor != "", "position > ?", cursor); cursor != "" && !positionForm.MatchString(cursor) {
			return errCursor
		}
		return nil
	}}
	soonestFirst = byTime("deadline", func(r Review) time.Time { return r.Deadline })
	oldestFirst  = byTime("opened_at", func(r Review) time.Time { return r.OpenedAt })
	latestClosed = ordering{"moved_seq DESC", func(r Review) string { return fmt.Sprint(r.MovedSeq) }, func(where *store.Where, cursor string) error {
		return resumeAt(where, cursor, "moved_seq < ?", 1)
	}}
	latestCreated = ordering{"id DESC", func(r Review) string { return r.ID }, func(where *store.Where, cursor string) error {
		where.If(cursor != "", "id < ?", cursor)
		return nil
	}}
)

func byTime(column string, at func(Review) time.Time) ordering {
	return ordering{
		by:     column + ", moved_seq",
		cursor: func(r Review) string { return fmt.Sprintf("%d_%d", store.Micros(at(r)), r.MovedSeq) },
		resume: func(where *store.Where, cursor string) error {
			return resumeAt(where, cursor, "("+column+", moved_seq) > (?, ?)", 2)
		},
	}
}

// resumeAt adds condition with the count numbers that a cursor holds.
func resumeAt(where *store.Where, cursor, condition string, count int) error {
	if cursor == "" {
		return nil
	}
	var numbers []any
	for part := range strings.SplitSeq(cursor, "_") {
		number, err := strconv.ParseInt(part, 10, 64)
		if err != nil {
			return errCursor
		}
		numbers = append(numbers, number)
	}
	if len(numbers) != count {
		return errCursor
	}
	where.And(condition, numbers...)
	return nil
}

// CursorAt is the cursor from which this filter's list goes on after a review.
func (f Filter) CursorAt(r Review) string { return f.ordering().cursor(r) }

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
