package queue

import (
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
)

type gateSlices struct {
	Budgets *budget.Service
	Gate    *gate.Service
}

func (q *Queue) wireGate() {
	q.Budgets = budget.New(q.Guard, q.Policies, q.Reviews)
	q.Gate = gate.New(q.Guard, q.Policies, q.Reviews)
	q.sweeps = append(q.sweeps, q.Budgets.Sweep, q.Gate.Sweep)
}
