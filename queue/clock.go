package queue

import (
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// handleClockSteps lets time follow a clock that is far behind the log. Every slice that keeps a time
// from which something is allowed, or for which somebody waits, must be listed here.
func (q *Queue) handleClockSteps(schema *store.Schema) {
	schema.AllowClockSteps()
	account.HandleClockSteps(schema)
	pressure.HandleClockSteps(schema)
	review.HandleClockSteps(schema)
	gate.HandleClockSteps(schema)
	notify.HandleClockSteps(schema)
	q.Incidents.HandleClockSteps(schema)
}
