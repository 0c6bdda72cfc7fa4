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

// ordering is an order of a list that an index serves, with the cursors that page through it.
type ordering struct {
	// by is the text of the ORDER BY clause.
	by string
	// cursor gives the cursor of the page that follows a review.
	cursor func(Review) string
	// resume adds the condition that picks the rows after a cursor, which is not empty.
	resume func(where *store.Where, cursor string) error
}

var (
	errCursor    = problem.Field("cursor", "is not one that this list gave; start again without it")
	positionForm = regexp.MustCompile(`^[0-9a-f]{61}$`)

	inQueueOrder = ordering{
		by:     "position",
		cursor: Review.Position,
		resume: func(where *store.Where, cursor string) error {
			if !positionForm.MatchString(cursor) {
				return errCursor
			}
			where.And("position > ?", cursor)
			return nil
		},
	}
	soonestFirst = byTime("deadline", func(r Review) time.Time { return r.Deadline })
	oldestFirst  = byTime("opened_at", func(r Review) time.Time { return r.OpenedAt })
	latestClosed = ordering{
		by:     "moved_seq DESC",
		cursor: func(r Review) string { return fmt.Sprint(r.MovedSeq) },
		resume: func(where *store.Where, cursor string) error {
			return resumeAt(where, cursor, "moved_seq < ?", 1)
		},
	}
	latestCreated = ordering{
		by:     "id DESC",
		cursor: func(r Review) string { return r.ID },
		resume: func(where *store.Where, cursor string) error {
			where.And("id < ?", cursor)
			return nil
		},
	}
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

// resumeAt adds a condition whose arguments are the numbers in a cursor. There must be count of them.
func resumeAt(where *store.Where, cursor, condition string, count int) error {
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
