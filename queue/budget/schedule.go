package budget

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

// Ceilings are a budget's own ceiling and the one for each run.
type Ceilings struct {
	Ceiling    money.Amount `json:"ceiling"`
	RunCeiling money.Amount `json:"run_ceiling,omitempty"`
}

// Upcoming is the ceilings that take over in a later month.
type Upcoming struct {
	Ceilings
	From string `json:"from" doc:"The month in which they begin."`
}

// amendments is what owners have changed since they created a budget. It is stored as JSON.
type amendments struct {
	// Steps has one item for each month in which the ceilings change, in order. A budget for good has at most one.
	Steps []step `json:"steps,omitempty"`
	// CountsRuns is set once a change has named a ceiling for each run. It stays set if that ceiling is removed,
	// so that a hold which was counted against its run is also released from it.
	CountsRuns bool      `json:"counts_runs,omitempty"`
	ClosedAt   time.Time `json:"closed_at,omitzero"`
	ClosedSeq  int64     `json:"closed_seq,omitempty"`
	Team       string    `json:"team,omitempty"`
	// OnExhausted is empty until an owner has chosen.
	OnExhausted OnExhausted `json:"on_exhausted,omitempty"`
}

// step is the latest ceilings of one month, which last until the next step.
type step struct {
	Ceilings
	Month string `json:"month,omitempty"`
	// Opens is the budget's own ceiling as the month began. A change during the month is an entry in its ledger.
	Opens money.Amount `json:"opens"`
}

// stepOf gives a month's ceilings, whether or not they changed in it.
func (b Budget) stepOf(month string) step {
	carried := b.first
	for _, s := range b.amended.Steps {
		if s.Month == month {
			return s
		}
		if s.Month < month {
			carried = s.Ceilings
		}
	}
	return step{Ceilings: carried, Month: month, Opens: carried.Ceiling}
}

// at returns the budget with the ceilings that are in force at a time as its Terms.
func (b Budget) at(now time.Time) Budget {
	inForce := b.stepOf(b.MonthOf(now))
	b.Ceiling = inForce.Ceiling
	b.RunCeiling = inForce.RunCeiling
	return b
}

// withCeilings returns the budget as a change that is made in a month leaves it. The change replaces what it names in
// every month from its first, including what an earlier change had planned. It never reaches back into a past month.
func (b Budget) withCeilings(c NewCeilings, month string) Budget {
	from := max(c.From, month)
	steps := slices.Clone(b.amended.Steps)
	first := slices.IndexFunc(steps, func(s step) bool { return s.Month >= from })
	if first < 0 {
		first = len(steps)
	}
	if first == len(steps) || steps[first].Month != from {
		steps = slices.Insert(steps, first, b.stepOf(from))
	}
	for i := first; i < len(steps); i++ {
		steps[i].Ceilings = c.over(steps[i].Ceilings)
		if steps[i].Month > month {
			steps[i].Opens = steps[i].Ceiling
		}
	}
	b.amended.Steps = steps
	b.amended.CountsRuns = b.amended.CountsRuns || (c.RunCeiling != nil && *c.RunCeiling > 0)
	return b
}

// upcoming returns the next ceilings after a month's, or nil if they stay as they are.
func (b Budget) upcoming(month string) *Upcoming {
	if b.IsClosed() {
		return nil
	}
	present := b.stepOf(month).Ceilings
	for _, s := range b.amended.Steps {
		if s.Month > month && s.Ceilings != present {
			return &Upcoming{Ceilings: s.Ceilings, From: s.Month}
		}
	}
	return nil
}

// countsRuns reports whether each run has a balance, even if no ceiling binds it at present.
func (b Budget) countsRuns() bool { return b.first.RunCeiling > 0 || b.amended.CountsRuns }

// runShift is how far the ceiling for each run has moved since the budget was created. A run's stored balance leaves
// this out, so that a change reaches any number of runs at once without writing to them.
func (b Budget) runShift() money.Amount { return b.RunCeiling - b.first.RunCeiling }

// IsClosed reports whether the budget takes no more calls. That is for good.
func (b Budget) IsClosed() bool { return b.amended.ClosedSeq != 0 }

// ClosedAt is when the budget was closed, or the zero time.
func (b Budget) ClosedAt() time.Time { return b.amended.ClosedAt }

// Seen stands for the ceilings that a page shows, present and upcoming. See store.WithSeen.
func (b Budget) Seen(now time.Time) string {
	month := b.MonthOf(now)
	return store.SeenAs([]any{month, b.stepOf(month).Ceilings, b.upcoming(month)})
}
