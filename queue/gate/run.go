package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// maxRunItems bounds the reviews, and the actions, that one reading of a run holds.
const maxRunItems = 200

// Run is the latest of what a workflow run has asked and done.
type Run struct {
	ID      string
	Reviews []review.Review
	Actions []Action // The oldest is first.
	Shares  []budget.Share
	Halts   []Halt
	Partial bool // It is true if the run has more reviews or actions than these.
	Total   int  // It counts all the run's reviews and actions, whether or not the reader may see them.
}

// Hidden counts the private reviews and actions that the reader may not see. It is zero if the run is Partial.
func (r Run) Hidden() int {
	if r.Partial {
		return 0
	}
	return max(0, r.Total-len(r.Reviews)-len(r.Actions))
}

// Run reads a run. One that Sluice has not heard of is empty.
func (s *Service) Run(ctx context.Context, actor policy.Actor, id string) (Run, error) {
	// The count comes first, so that work which arrives meanwhile is not taken for hidden work.
	total, err := policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (int, error) {
		counts, _, err := search.FindRun(r, actor.Project, id)
		return counts.Reviews + counts.Actions, err
	})
	if err != nil {
		return Run{}, err
	}
	paging := store.Paging{Limit: maxRunItems}
	reviews, err := s.reviews.List(ctx, actor, review.Filter{State: review.AnyState, RunID: id, Paging: paging})
	if err != nil {
		return Run{}, err
	}
	if id == "" {
		return Run{}, nil
	}
	actions, err := s.List(ctx, actor, Filter{RunID: id, Paging: paging})
	if err != nil {
		return Run{}, err
	}
	slices.Reverse(actions.Items)
	r := actor.View(s.guard.Store().Read(ctx))
	shares, err := budget.SharesAt(r, actor.Project, id, s.guard.Store().Now())
	if err != nil {
		return Run{}, err
	}
	halts, err := HaltsOn(r, actor.Project, wholeProject, Target{RunID: id})
	if err != nil {
		return Run{}, err
	}
	return Run{
		ID:      id,
		Total:   total,
		Reviews: reviews.Items,
		Actions: actions.Items,
		Shares:  shares,
		Halts:   halts,
		Partial: reviews.Next != "" || actions.Next != "",
	}, nil
}

// Money is what the run's actions have spent, and what they hold.
func (r Run) Money() (spent, held money.Amount) {
	for _, a := range r.Actions {
		spent = addCapped(spent, a.Spent)
		held = addCapped(held, a.Held())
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
	return totalTime(waits)
}

// Worked is how long at least one of the run's attempts was running.
func (r Run) Worked(now time.Time) time.Duration {
	var attempts []interval
	for _, a := range r.Actions {
		for _, attempt := range a.Attempts {
			end := attempt.LeaseUntil
			for _, sooner := range []time.Time{attempt.EndedAt, now} {
				if !sooner.IsZero() && sooner.Before(end) {
					end = sooner
				}
			}
			attempts = append(attempts, interval{attempt.GrantedAt, end})
		}
	}
	return totalTime(attempts)
}

// totalTime adds up the lengths of intervals. Time in which several overlap counts once.
func totalTime(intervals []interval) time.Duration {
	slices.SortFunc(intervals, func(a, b interval) int { return a.from.Compare(b.from) })
	var total time.Duration
	var reached time.Time
	for _, next := range intervals {
		if next.from.After(reached) {
			reached = next.from
		}
		if next.to.After(reached) {
			total += next.to.Sub(reached)
			reached = next.to
		}
	}
	return total
}
