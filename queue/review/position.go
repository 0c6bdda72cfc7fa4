package review

import (
	"fmt"
	"math"
	"time"
)

// deadlineGrain is how coarsely deadlines are compared at first. Exact deadlines almost
// never tie, which would leave blocked work and money with no say in the order.
const deadlineGrain = 15 * time.Minute

// positionDigits is the length of every Position, which is all hex digits.
const positionDigits = 61

// Position is a review's place in the queue, as text that sorts in queue order.
// It does not depend on the time of reading, so it serves as an index key and as a cursor.
func (r Review) Position() string {
	quarterHour, deadline := int64(math.MaxInt32), int64(math.MaxInt64) // A review with no deadline comes last.
	if !r.Deadline.IsZero() {
		deadline = r.Deadline.UnixMicro()
		quarterHour = deadline / deadlineGrain.Microseconds()
	}
	return fmt.Sprintf("%d%08x%08x%016x%016x%012x",
		r.Irreversibility.Rank(),        // What is hardest to undo comes first,
		quarterHour,                     // then what is due sooner,
		math.MaxInt32-r.Blocks,          // then what blocks more tasks,
		math.MaxInt64-int64(r.AtRisk()), // then what risks more money,
		deadline,                        // then the earlier exact deadline,
		r.turn(),                        // and then what has waited longer.
	)
}
