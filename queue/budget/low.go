package budget

import (
	"fmt"
	"math"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

const (
	// paceWindow is how far back the present rate looks. A week evens out the weekend.
	paceWindow = 7 * duration.Day
	// leastPaceWindow keeps the first calls of a budget or a month from being multiplied into a daily rate.
	leastPaceWindow = duration.Day
	// horizon is the furthest that a forecast looks ahead.
	horizon = 10 * 365 * duration.Day
)

// Pace is how fast a budget's money is going.
type Pace struct {
	PerDay    money.Amount `json:"spent_per_day,omitempty" doc:"Over the last 7 days, or since the budget or its month began."`
	RunsOutAt time.Time    `json:"runs_out_at,omitzero" doc:"At that rate. It is left out if the money is gone, or outlasts the month."`
}

// pace works out the present rate, given the budget's own balance now.
func (b Budget) pace(r store.Reader, balance Balance, now time.Time) (Pace, error) {
	if b.IsClosed() {
		return Pace{}, nil
	}
	since := b.periodStart(now)
	if weekAgo := now.Add(-paceWindow); since.Before(weekAgo) {
		since = weekAgo
	}
	then, err := b.balanceBefore(r, b.MonthOf(now), since)
	if err != nil {
		return Pace{}, err
	}
	if balance.Spent <= then.Spent {
		return Pace{}, nil
	}
	// These are estimates, so floats are exact enough.
	spent := float64(balance.Spent - then.Spent)
	window := float64(max(now.Sub(since), leastPaceWindow))
	pace := Pace{PerDay: roundedRate(spent * float64(duration.Day) / window)}
	lasts := window * float64(balance.Unspent()) / spent
	if lasts <= 0 || lasts > float64(horizon) {
		return pace, nil
	}
	runsOut := now.Add(time.Duration(lasts)).Round(time.Second)
	if b.Period != Monthly || runsOut.Before(b.monthEnd(now)) {
		pace.RunsOutAt = runsOut
	}
	return pace, nil
}

// roundedRate rounds millionths to hundredths, unless that would leave nothing.
func roundedRate(millionths float64) money.Amount {
	const hundredth = money.Unit / 100
	rate := money.Amount(math.Ceil(min(millionths, float64(money.Max))))
	if rate < hundredth {
		return rate
	}
	return (rate + hundredth/2) / hundredth * hundredth
}

// IsLow reports whether the spend has reached a share of what is authorized. A share of zero is never reached.
// Holds do not count: many are released, and a false alarm would teach owners to ignore the true one.
func (b Balance) IsLow(share float64) bool {
	return share > 0 && b.Spent > 0 && float64(b.Spent) >= math.Round(share*float64(b.Authorized))
}

// Low records that a budget's spend has reached the policy's warn_at.
type Low struct {
	Scope   Scope   `json:"ceiling"`
	Balance Balance `json:"balance"`
	WarnAt  float64 `json:"warn_at"`
	Pace
}

func (Low) EventType() string { return "budget.low" }

func (e Low) Describe() string {
	return fmt.Sprintf("warned that %s has spent %s of %s", e.Scope, e.Balance.Spent, e.Balance.Authorized)
}

// applyLow changes no table: the warning is given at the crossing, so nothing has to remember it.
func applyLow(store.Writer, store.Event, Low) error { return nil }

// WatchLevel calls change, and records Low if that takes the budget's present balance to the share warnAt.
// So a budget warns again only after more money, a refund or a new month has brought it back under the mark.
func (b Budget) WatchLevel(tx *store.Tx, warnAt float64, change func() error) error {
	scope := b.own(b.MonthOf(tx.Now()))
	before, err := b.BalanceOf(tx, scope)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	after, err := b.BalanceOf(tx, scope)
	if err != nil {
		return err
	}
	if b.IsClosed() || before.IsLow(warnAt) || !after.IsLow(warnAt) {
		return nil
	}
	pace, err := b.pace(tx, after, tx.Now())
	if err != nil {
		return err
	}
	return tx.AppendAs(store.SystemActor, b.Name, Low{Scope: scope, Balance: after, WarnAt: warnAt, Pace: pace})
}

// watchLevel is WatchLevel with the policy's mark.
func (s *Service) watchLevel(tx *store.Tx, b Budget, change func() error) error {
	rules, err := s.policies.Current(tx, b.Project)
	if err != nil {
		return err
	}
	return b.WatchLevel(tx, rules.Budgets.WarnAt, change)
}
