package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// runItems bounds the reviews, and the actions, that one reading of a run holds.
const runItems = 200

// Run is the latest of what a workflow run has asked and done.
type Run struct {
	ID      string
	Reviews []review.Review
	Actions []Action // oldest first
	Shares  []budget.Share
	Halts   []Halt
	Partial bool // it has more than this
}

// Run reads a run. One that Sluice has not heard of is empty.
func (s *Service) Run(ctx context.Context, actor policy.Actor, id string) (run Run, err error) {
	paging, r := store.Paging{Limit: runItems}, s.guard.Store().Read(ctx)
	reviews, err := s.reviews.List(ctx, actor, review.Filter{State: review.AnyState, RunID: id, Paging: paging})
	if err != nil || id == "" {
		return run, err
	}
	actions, err := s.List(ctx, actor, Filter{RunID: id, Paging: paging})
	if err != nil {
		return run, err
	}
	slices.Reverse(actions.Items)
	run = Run{ID: id, Reviews: reviews.Items, Actions: actions.Items, Partial: reviews.Next != "" || actions.Next != ""}
	if run.Shares, err = budget.SharesOf(r, actor.Project, id); err != nil {
		return run, err
	}
	run.Halts, err = HaltsOn(r, actor.Project, Target{}, Target{RunID: id})
	return run, err
}

// Money is what the run's actions have spent, and what they hold.
func (r Run) Money() (spent, held money.Amount) {
	for _, a := range r.Actions {
		spent, held = min(spent+a.Spent, money.Max), min(held+a.Held(), money.Max)
	}
	return spent, held
}

type interval struct{ from, to time.Time }

// Waited is how long at least one of the run's reviews was waiting for a person.
func (r Run) Waited(now time.Time) time.Duration {
	var waits []interval
	for _, asked := range r.Reviews {
		waits = append(waits, interval{asked.OpenedAt, asked.OpenedAt.Add(asked.Waited(now))})
	}
	return covered(waits)
}

// Worked is how long at least one of the run's attempts was running.
func (r Run) Worked(now time.Time) time.Duration {
	var calls []interval
	for _, a := range r.Actions {
		for _, t := range a.Attempts {
			end := t.LeaseUntil
			for _, sooner := range []time.Time{t.EndedAt, now} {
				if !sooner.IsZero() && sooner.Before(end) {
					end = sooner
				}
			}
			calls = append(calls, interval{t.GrantedAt, end})
		}
	}
	return covered(calls)
}

// covered counts time in which intervals overlap once.
func covered(intervals []interval) (total time.Duration) {
	slices.SortFunc(intervals, func(a, b interval) int { return a.from.Compare(b.from) })
	var reached time.Time
	for _, i := range intervals {
		if i.from.After(reached) {
			reached = i.from
		}
		if i.to.After(reached) {
			total, reached = total+i.to.Sub(reached), i.to
		}
	}
	return total
}
