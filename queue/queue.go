// Package queue assembles the slices over one store, and runs their background work.
// Pages, the API and the command line all call the commands that it holds.
package queue

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/queue/spend"
	"github.com/sluice-console/sluice/store"
)

// Queue is every slice, wired together.
type Queue struct {
	Store         *store.Store
	Guard         *policy.Guard
	Accounts      *account.Service
	Policies      *policy.Policies
	Pressure      *pressure.Service
	Reviews       *review.Service
	Budgets       *budget.Service
	Gate          *gate.Service
	Spend         *spend.Service
	Incidents     *incident.Service
	Experiments   *experiment.Service
	Notifications *notify.Service

	// PublicURL is where people reach the console, with no trailing slash.
	PublicURL string

	sweeps    []sweep
	nextDues  []nextDue
	sweeper   *sweeper
	retention *retention
	workers   []func(context.Context)
}

// New registers every slice's events, kinds and reactions on a store that was just opened.
// publicURL goes into links, and may be empty where none is made.
func New(st *store.Store, publicURL string) *Queue {
	q := &Queue{Store: st, PublicURL: publicURL}
	q.Accounts = account.New(st)
	q.Guard = policy.NewGuard(st, account.Refresh)
	q.Policies = policy.NewPolicies(q.Guard)
	q.Pressure = pressure.New(q.Guard, q.Policies, review.MeasureLoad)
	q.Reviews = review.New(q.Guard, q.Policies, q.Pressure)
	q.Budgets = budget.New(q.Guard, q.Policies, q.Reviews)
	q.Budgets.UseHolders(gate.Holders)
	q.Gate = gate.New(q.Guard, q.Policies, q.Reviews)
	q.Spend = spend.New(q.Guard)
	q.Incidents = incident.New(q.Guard, q.Policies)
	q.Experiments = experiment.New(q.Guard, q.Policies, q.Reviews)
	q.Notifications = notify.New(q.Guard, q.Policies, publicURL)
	q.Gate.UseBudgets(q.Budgets)
	q.Gate.UseRoots(incident.Ancestors)
	q.Gate.UseLinker(q.Incidents.Link)
	search.RegisterTables(st.Schema())
	store.Declare[Restored](st.Schema())
	store.Declare[checkpoint.Signed](st.Schema())
	st.Schema().SeqSources(seqSources...)
	q.handleClockSteps(st.Schema())

	q.sweeps = []sweep{
		st.SweepClock, q.Incidents.SweepAccountsSkew,
		q.Reviews.Sweep, q.Pressure.Sweep, q.Budgets.Sweep, q.Gate.Sweep,
		q.Incidents.Sweep, q.Experiments.Sweep, q.Notifications.Sweep,
	}
	q.nextDues = []nextDue{
		review.NextDue, q.Pressure.NextDue, budget.NextDue, gate.NextDue,
		q.Incidents.NextDue, experiment.NextDue, q.Notifications.NextDue, q.Reviews.NextRerouting,
	}
	q.sweeper = newSweeper(q)
	q.retention = &retention{q: q}
	q.workers = []func(context.Context){q.Notifications.Run, q.Accounts.KeepTokenUses, q.retention.run, st.MarkServing}
	return q
}
