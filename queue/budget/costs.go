package budget

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MostCosted bounds the entries that one reading of costs adds up.
const MostCosted = 200_000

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
	Holding []string // These are the IDs of the actions that still hold some of the money, oldest first.
	Partial bool     // There are more than MostCosted entries, so only Balance is whole.
}

// Costs adds up the entries that count in a month, whenever they were written. With no month it takes this one.
func (s *Service) Costs(ctx context.Context, actor policy.Actor, name, month string) (Costs, error) {
	return querySnapshot(ctx, s, actor, name, func(r store.Reader, b Budget) (Costs, error) {
		now := s.guard.Store().Now()
		if err := b.checkMonth(month, now); err != nil {
			return Costs{}, err
		}
		return b.costs(r, cmp.Or(month, b.MonthOf(now)))
	})
}

func (b Budget) costs(r store.Reader, month string) (Costs, error) {
	balance, err := b.BalanceOf(r, b.own(month))
	if err != nil {
		return Costs{}, err
	}
	costs := Costs{Budget: b, Balance: balance, Month: month}
	if err := costs.addUp(r); err != nil {
		return Costs{}, err
	}
	return costs, nil
}

func (c *Costs) addUp(r store.Reader) error {
	lines := costTally{}
	held := map[string]money.Amount{}
	heldSince := map[string]int64{}
	count := 0
	add := func(row store.Row) error {
		e, err := store.Record[Entry](row)
		if err != nil {
			return err
		}
		count++
		if count > MostCosted {
			c.Partial = true
			return nil
		}
		lines.add(Cost{Vendor: e.Vendor, RunID: e.RunID, Adjustment: e.byHand()}, e.Change.Spent, e.Change.Held)
		held[e.ActionID] += e.Change.Held
		heldSince[e.ActionID] = cmp.Or(heldSince[e.ActionID], e.Seq)
		if held[e.ActionID] == 0 {
			delete(held, e.ActionID)
			delete(heldSince, e.ActionID)
		}
		return nil
	}
	const query = "SELECT record FROM ledger WHERE project = ? AND budget = ? AND month = ? ORDER BY at, seq LIMIT ?"
	if err := r.Each(add, query, c.Project, c.Name, c.Month, MostCosted+1); err != nil {
		return err
	}
	c.Lines = lines.sorted()
	oldestFirst := func(a, b string) int { return cmp.Compare(heldSince[a], heldSince[b]) }
	c.Holding = slices.SortedFunc(maps.Keys(held), oldestFirst)
	return nil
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
