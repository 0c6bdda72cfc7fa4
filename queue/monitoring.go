package queue

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Ping reports whether the database answers.
// It takes no actor, because load balancers have no token, and it reveals nothing that is stored.
func (q *Queue) Ping(ctx context.Context) error {
	_, err := store.LastSeq(q.Store.Read(ctx), account.Stream)
	return err
}

// totalsPaging bounds the lists that Totals reads. All else is a kept counter or is already in memory.
var totalsPaging = store.Paging{Limit: 100}

// Totals are the figures that a monitoring system may see of one project.
type Totals struct {
	Counts       Counts
	Pressure     pressure.Status   // of the reviews that have no team
	Teams        []pressure.Status // one for each team of the policy
	Events       int64
	Overdue      int // pending reviews past their deadline, as far as review.CountCap
	OpenFindings int64
	Halts        int // as far as 100
	OpenBreakers int
	Budgets      []BudgetTotals // the first 100, by name
}

// BudgetTotals is the balance of one budget.
type BudgetTotals struct {
	Name string
	budget.Balance
}

// Totals reads a project's figures for an actor who may read metrics.
// A monitor's token may see these totals, though it may not read the lists behind them.
func (q *Queue) Totals(ctx context.Context, actor policy.Actor) (Totals, error) {
	return policy.Query(ctx, q.Guard, actor, policy.ReadMetrics, func(r store.Reader) (Totals, error) {
		totals := Totals{Pressure: q.Pressure.Latest(actor.Project)}
		rules, err := q.Policies.Current(r, actor.Project)
		if err != nil {
			return Totals{}, err
		}
		for _, team := range rules.TeamNames() {
			totals.Teams = append(totals.Teams, q.Pressure.For(team).Latest(actor.Project))
		}
		if err := q.addWorkTotals(r, actor.Project, &totals); err != nil {
			return Totals{}, err
		}
		if err := q.addGateTotals(ctx, actor.Project, &totals); err != nil {
			return Totals{}, err
		}
		return totals, nil
	})
}

func (q *Queue) addWorkTotals(r store.Reader, project string, totals *Totals) (err error) {
	totals.Counts, err = ReadCounts(r, project)
	if err != nil {
		return err
	}
	totals.Overdue, err = review.CountDueBy(r, project, q.Store.Now())
	if err != nil {
		return err
	}
	findings, err := experiment.CountFindings(r, project)
	if err != nil {
		return err
	}
	totals.OpenFindings = findings[experiment.Open]
	totals.Events, err = store.LastSeq(r, project)
	return err
}

// addGateTotals reads the lists as the server itself, since the actor may see only their totals.
func (q *Queue) addGateTotals(ctx context.Context, project string, totals *Totals) error {
	server := policy.LocalActor(project)
	halts, err := q.Gate.Halts(ctx, server, totalsPaging)
	if err != nil {
		return err
	}
	breakers, err := q.Gate.Breakers(ctx, server)
	if err != nil {
		return err
	}
	budgets, err := q.Budgets.List(ctx, server, totalsPaging)
	if err != nil {
		return err
	}
	totals.Halts = len(halts.Items)
	totals.OpenBreakers = len(breakers)
	for _, b := range budgets.Items {
		// A closed budget has nothing left, so an alert on its gauges would fire for ever.
		if !b.IsClosed() {
			totals.Budgets = append(totals.Budgets, BudgetTotals{Name: b.Name, Balance: b.Balance})
		}
	}
	return nil
}
