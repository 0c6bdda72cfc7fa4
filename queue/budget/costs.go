package budget

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// These bound one reading of costs.
const (
	// MostCosted is the most lines that it has.
	MostCosted = 200_000
	// MostHolding is the most actions that it names as still holding money.
	MostHolding = 100
)

// Holders lists, oldest first, the IDs of up to limit actions that hold money in one month of a budget.
// The gate supplies it, since only the gate keeps actions.
type Holders func(r store.Reader, project, budget, month string, limit int) ([]string, error)

// UseHolders says how to find who holds money. Call it at start-up, wherever there is a gate.
func (s *Service) UseHolders(holders Holders) { s.holders = holders }

// Cost is what some of a budget's entries add up to.
type Cost struct {
	Vendor     string       `json:"vendor,omitempty"`
	RunID      string       `json:"run_id,omitempty"`
	Adjustment bool         `json:"adjustment,omitempty" doc:"Refunds and charges that owners recorded, which have no vendor."`
	Spent      money.Amount `json:"spent"`
	Held       money.Amount `json:"held"`
}

// Costs says where the money of one month went, or all the money of a budget that has no months.
type Costs struct {
	Budget
	Balance
	Month   string
	Lines   []Cost   // There is one for each vendor and run, dearest first.
	Holding []string // These are the IDs of the oldest actions that still hold some of the money.
	Partial bool     // There are more than MostCosted lines, so only Balance is whole.
	Waiting int      // This many adjustments to the month wait for an owner.
}

// Costs adds up the entries that count in a month, whenever they were written. With no month it takes this one.
func (s *Service) Costs(ctx context.Context, actor policy.Actor, name, month string) (Costs, error) {
	return querySnapshot(ctx, s, actor, name, func(r store.Reader, b Budget) (Costs, error) {
		now := s.guard.Store().Now()
		if err := b.checkMonth(month, now); err != nil {
			return Costs{}, err
		}
		return s.costs(r, b, cmp.Or(month, b.MonthOf(now)))
	})
}

func (s *Service) costs(r store.Reader, b Budget, month string) (Costs, error) {
	balance, err := b.BalanceOf(r, b.own(month))
	if err != nil {
		return Costs{}, err
	}
	lines, err := b.costLines(r, month, MostCosted+1)
	if err != nil {
		return Costs{}, err
	}
	slices.SortFunc(lines, dearestFirst)
	waiting, err := b.waitingAdjustments(r, month)
	if err != nil {
		return Costs{}, err
	}
	costs := Costs{
		Budget:  b,
		Balance: balance,
		Month:   month,
		Lines:   lines[:min(len(lines), MostCosted)],
		Partial: len(lines) > MostCosted,
		Waiting: waiting,
	}
	if balance.Held == 0 {
		return costs, nil
	}
	costs.Holding, err = s.holders(r, b.Project, b.Name, month, MostHolding)
	return costs, err
}

// waitingAdjustments counts the adjustments to a month that wait for an owner. Each would still change its figures.
func (b Budget) waitingAdjustments(r store.Reader, month string) (int, error) {
	const query = selectQuestions + "budget = ? AND pending = 1 AND kind IN ('refund', 'charge', 'reduction') LIMIT ?"
	waiting, err := store.All(r, store.Record[Question], query, b.Project, b.Name, MostCosted)
	if err != nil {
		return 0, err
	}
	return len(slices.DeleteFunc(waiting, func(q Question) bool { return q.Request.Month != month })), nil
}

// costTally adds up lines. Its keys are lines with their amounts left at zero.
type costTally map[Cost]Balance

func (t costTally) add(line Cost, spent, held money.Amount) {
	t[line] = t[line].plus(Balance{Spent: spent, Held: held})
}

// sorted lists the lines that come to anything, dearest first.
func (t costTally) sorted() []Cost {
	lines := []Cost{}
	for line, sum := range t {
		if sum == (Balance{}) {
			continue
		}
		line.Spent = sum.Spent
		line.Held = sum.Held
		lines = append(lines, line)
	}
	slices.SortFunc(lines, dearestFirst)
	return lines
}

func dearestFirst(a, b Cost) int {
	order := cmp.Or(
		cmp.Compare(b.Spent+b.Held, a.Spent+a.Held),
		cmp.Compare(a.Vendor, b.Vendor),
		cmp.Compare(a.RunID, b.RunID),
	)
	switch {
	case order != 0 || a.Adjustment == b.Adjustment:
		return order
	case a.Adjustment:
		return 1
	default:
		return -1
	}
}

// ByVendor joins each vendor's lines. The adjustments are a line of their own.
func (c Costs) ByVendor() []Cost {
	return c.joined(func(line Cost) Cost { return Cost{Vendor: line.Vendor, Adjustment: line.Adjustment} })
}

// ByRun joins each run's lines. The adjustments that name no run are a line of their own.
func (c Costs) ByRun() []Cost {
	return c.joined(func(line Cost) Cost {
		return Cost{RunID: line.RunID, Adjustment: line.Adjustment && line.RunID == ""}
	})
}

func (c Costs) joined(group func(Cost) Cost) []Cost {
	tally := costTally{}
	for _, line := range c.Lines {
		tally.add(group(line), line.Spent, line.Held)
	}
	return tally.sorted()
}
