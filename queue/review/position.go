package review

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
)

// deadlineGrain is how coarsely deadlines are compared at first. Exact deadlines almost
// never tie, which would leave blocked work and money with no say in the order.
const deadlineGrain = 15 * time.Minute

// Position is a review's place in the queue, as text that sorts in queue order: irreversibility,
// deadline by quarter hour (none last), more blocked, more at risk, exact deadline, age.
// It does not depend on the time of reading, so it serves as an index key and as a cursor.
func (r Review) Position() string {
	quarter, exact := int64(math.MaxInt32), int64(math.MaxInt64)
	if !r.Deadline.IsZero() {
		exact = r.Deadline.UnixMicro()
		quarter = exact / deadlineGrain.Microseconds()
	}
	return fmt.Sprintf("%d%08x%08x%016x%016x%012x",
		r.Irreversibility.Rank(), quarter, math.MaxInt32-r.Blocks, math.MaxInt64-int64(r.AtRisk()), exact, r.MovedSeq)
}

// singleCategories are decided one at a time whatever the policy says.
var singleCategories = []string{"release", "rights"}

// WhySingle says why the review cannot join a batch, or "" if it can.
func (r Review) WhySingle() string {
	switch {
	case r.Kind != Approval:
		return "it is not an approval"
	case r.Irreversibility != risk.Reversible:
		return "it is " + string(r.Irreversibility)
	case slices.Contains(singleCategories, strings.ToLower(strings.TrimSpace(r.Category))):
		return "reviews of category " + r.Category + " always are"
	case r.Individual:
		return "a rule says so"
	default:
		return ""
	}
}
