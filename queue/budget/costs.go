package budget

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/spreadsheet"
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
	Lines   []Cost   // one for each vendor and run, dearest first
	Holding []string // the IDs of the actions that still hold some of it, oldest first
	Partial bool     // there are more than MostCosted entries, so only Balance is whole
}

// Months lists the months from now back to the budget's first. A budget for good has none.
func (b Budget) Months(now time.Time) (months []string) {
	if b.Period != Monthly {
		return nil
	}
	at := time.Date(now.UTC().Year(), now.UTC().Month(), 1, 0, 0, 0, 0, time.UTC)
	for ; b.MonthOf(at) >= b.MonthOf(b.CreatedAt); at = at.AddDate(0, -1, 0) {
		months = append(months, b.MonthOf(at))
	}
	return months
}

// checkMonth refuses a month that the budget has not had. It allows none.
func (b Budget) checkMonth(month string, now time.Time) error {
	switch {
	case month == "" || slices.Contains(b.Months(now), month):
		return nil
	case b.Period != Monthly:
		return problem.Field("month", "does not apply, because budget %s has no months; leave it out", b.Name)
	default:
		return problem.Field("month", "must be a month from %s to %s", b.MonthOf(b.CreatedAt), b.MonthOf(now))
	}
}

// Costs adds up the entries that count in a month, whenever they were written. With no month it takes this one.
func (s *Service) Costs(ctx context.Context, actor policy.Actor, name, month string) (c Costs, err error) {
	if err := actor.Need(policy.Read); err != nil {
		return Costs{}, err
	}
	st := s.guard.Store()
	err = st.Snapshot(ctx, func(r store.Reader) error {
		if c.Budget, err = Find(r, actor.Project, name); err != nil {
			return err
		}
		if err := c.checkMonth(month, st.Now()); err != nil {
			return err
		}
		c.Month = cmp.Or(month, c.MonthOf(st.Now()))
		if c.Balance, err = c.BalanceOf(r, c.own(c.Month)); err != nil {
			return err
		}
		return c.addUp(r)
	})
	return c, err
}

func (c *Costs) addUp(r store.Reader) error {
	type hold struct {
		seq  int64
		held money.Amount
	}
	lines, holds, read := costTally{}, map[string]hold{}, 0
	err := r.Each(func(row store.Row) error {
		var e Entry
		err := row.Scan(store.JSON(&e))
		if read++; read > MostCosted {
			c.Partial = true
			return err
		}
		lines.add(Cost{Vendor: e.Vendor, RunID: e.RunID, Adjustment: e.byHand()}, e.Change.Spent, e.Change.Held)
		h := holds[e.ActionID]
		if holds[e.ActionID] = (hold{cmp.Or(h.seq, e.Seq), h.held + e.Change.Held}); holds[e.ActionID].held == 0 {
			delete(holds, e.ActionID)
		}
		return err
	}, "SELECT record FROM ledger WHERE project = ? AND budget = ? AND month = ? ORDER BY at, seq LIMIT ?", c.Project, c.Name, c.Month, MostCosted+1)
	c.Lines = lines.sorted()
	c.Holding = slices.SortedFunc(maps.Keys(holds), func(a, b string) int { return cmp.Compare(holds[a].seq, holds[b].seq) })
	return err
}

// costTally holds a sum for each Cost whose amounts are zero.
type costTally map[Cost]Balance

func (t costTally) add(line Cost, spent, held money.Amount) {
	t[line] = t[line].plus(Balance{Spent: spent, Held: held})
}

func (t costTally) sorted() []Cost {
	lines := []Cost{}
	for line, sum := range t {
		if line.Spent, line.Held = sum.Spent, sum.Held; sum != (Balance{}) {
			lines = append(lines, line)
		}
	}
	slices.SortFunc(lines, func(a, b Cost) int {
		order := cmp.Or(cmp.Compare(b.Spent+b.Held, a.Spent+a.Held), cmp.Compare(a.Vendor, b.Vendor), cmp.Compare(a.RunID, b.RunID))
		if order == 0 && a.Adjustment != b.Adjustment {
			return map[bool]int{true: 1, false: -1}[a.Adjustment]
		}
		return order
	})
	return lines
}

// ByVendor joins each vendor's lines. The adjustments are a line of their own.
func (c Costs) ByVendor() []Cost {
	return c.joined(func(line Cost) Cost { return Cost{Vendor: line.Vendor, Adjustment: line.Adjustment} })
}

// ByRun joins each run's lines. The adjustments that name no run are a line of their own.
func (c Costs) ByRun() []Cost {
	return c.joined(func(line Cost) Cost { return Cost{RunID: line.RunID, Adjustment: line.Adjustment && line.RunID == ""} })
}

func (c Costs) joined(group func(Cost) Cost) []Cost {
	tally := costTally{}
	for _, line := range c.Lines {
		tally.add(group(line), line.Spent, line.Held)
	}
	return tally.sorted()
}

// CSV writes a row for each line. It refuses lines that do not add up to the balance.
func (c Costs) CSV() ([]byte, error) {
	if c.Partial {
		return nil, problem.New(problem.Invalid, "invalid", "%s has more than %d entries to add up; export its ledger instead", c.own(c.Month), MostCosted)
	}
	var file bytes.Buffer
	w, err := spreadsheet.NewWriter(&file, "budget", "month", "kind", "vendor", "run_id", "spent", "held")
	if err != nil {
		return nil, err
	}
	for _, line := range c.Lines {
		kind := "calls"
		if line.Adjustment {
			kind = "adjustments"
		}
		err = cmp.Or(err, w.Write(c.Name, c.Month, kind, line.Vendor, line.RunID, line.Spent, line.Held))
	}
	err = cmp.Or(err, w.Close())
	return file.Bytes(), err
}

// Filename names an export, such as "render-2027-01-costs.csv". The month may be empty.
func Filename(name, month, what string) string {
	if month != "" {
		name += "-" + month
	}
	return name + "-" + what + ".csv"
}
