// Package queue assembles the slices over one store, and runs their background work.
// Pages, the API and the command line all call the commands that it holds.
package queue

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Queue is every slice, wired together.
type Queue struct {
	Store    *store.Store
	Guard    *policy.Guard
	Accounts *account.Service
	Policies *policy.Policies
	Pressure *pressure.Service
	Reviews  *review.Service

	sweeps []sweep
}

// New registers every slice's events, kinds and reactions on a store that was just opened.
func New(st *store.Store) *Queue {
	q := &Queue{Store: st, Accounts: account.New(st), Guard: policy.NewGuard(st, account.Refresh)}
	q.Policies = policy.NewPolicies(q.Guard)
	q.Pressure = pressure.New(q.Guard, q.Policies, review.MeasureLoad)
	q.Reviews = review.New(q.Guard, q.Policies, q.Pressure)
	q.sweeps = []sweep{q.Reviews.Sweep, q.Pressure.Sweep}
	return q
}
