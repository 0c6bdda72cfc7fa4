package budget

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/money"
)

// Period says how long a budget's ceiling lasts.
type Period string

// The periods.
const (
	Total   Period = "total"
	Monthly Period = "month" // Each calendar month in UTC starts afresh.
)

// Terms are a budget's ceilings. They are never edited: top-ups, adjustments and amendments are further records.
type Terms struct {
	Name       string       `json:"name"`
	Ceiling    money.Amount `json:"ceiling"`
	RunCeiling money.Amount `json:"run_ceiling,omitempty"`
	Period     Period       `json:"period" enum:"total,month"`
}

// Budget is a named pot of money.
type Budget struct {
	Terms
	Project   string
	CreatedBy string
	CreatedAt time.Time

	// first is the ceilings that it was created with. Terms has the same, until at gives it those of a time.
	first   Ceilings
	amended amendments
}

// Scope names one ceiling: the budget's own, for good or for a month, or else that of one run.
type Scope struct {
	Budget string `json:"budget"`
	Month  string `json:"month,omitempty"`
	RunID  string `json:"run_id,omitempty"`
}

// String names the ceiling for a sentence.
func (s Scope) String() string {
	switch {
	case s.RunID != "":
		return fmt.Sprintf("run %s's share of budget %s", s.RunID, s.Budget)
	case s.Month != "":
		return fmt.Sprintf("budget %s for %s", s.Budget, s.Month)
	default:
		return "budget " + s.Budget
	}
}

// Words names the scope for people. String cannot change, because the descriptions of events use it.
func (s Scope) Words() string {
	if s.RunID == "" && s.Month != "" {
		return fmt.Sprintf("budget %s in %s", s.Budget, MonthName(s.Month))
	}
	return s.String()
}

// own is the scope of the whole budget in a month, which is empty if the budget has no months.
func (b Budget) own(month string) Scope { return Scope{Budget: b.Name, Month: month} }

// scopes lists the balances that a cost counts in, the budget's own first.
func (b Budget) scopes(month, runID string) []Scope {
	if !b.countsRuns() || runID == "" {
		return []Scope{b.own(month)}
	}
	return []Scope{b.own(month), {Budget: b.Name, RunID: runID}}
}

// raised is the one ceiling that a top-up raises.
func (b Budget) raised(month, runID string) Scope {
	scopes := b.scopes(month, runID)
	return scopes[len(scopes)-1]
}

// touched lists the ceilings that a change moves. An authorization moves one, and a cost moves all that bind it.
func (b Budget) touched(month, runID string, change Balance) []Scope {
	if change.Authorized != 0 {
		return []Scope{b.raised(month, runID)}
	}
	return b.scopes(month, runID)
}

// binding lists the ceilings that a new hold must fit under, the budget's own first.
func (b Budget) binding(month, runID string) []Scope {
	if b.RunCeiling == 0 {
		return []Scope{b.own(month)}
	}
	return b.scopes(month, runID)
}

// opening is a ceiling's stored balance before anything has moved it.
func (b Budget) opening(scope Scope) Balance {
	switch {
	case scope.RunID != "":
		return Balance{Authorized: b.first.RunCeiling}
	case b.IsClosed() && scope.Month > b.MonthOf(b.ClosedAt()):
		return Balance{}
	default:
		return Balance{Authorized: b.stepOf(scope.Month).Opens}
	}
}

// Balance is what stands against one ceiling, or a change to that.
type Balance struct {
	Authorized money.Amount `json:"authorized"`
	Spent      money.Amount `json:"spent"`
	Held       money.Amount `json:"held"`
}

// Available is what a new hold can take. It is negative only after a vendor charged more than was held.
func (b Balance) Available() money.Amount { return b.Authorized - b.Spent - b.Held }

// Unspent is what would be available if every hold were released.
func (b Balance) Unspent() money.Amount { return b.Authorized - b.Spent }

// reducible is the most authorization that can be taken back.
func (b Balance) reducible() money.Amount { return max(0, min(b.Available(), b.Authorized)) }

func (b Balance) plus(change Balance) Balance {
	return Balance{
		Authorized: b.Authorized + change.Authorized,
		Spent:      b.Spent + change.Spent,
		Held:       b.Held + change.Held,
	}
}

func (b Balance) overflows() bool { return max(b.Authorized, b.Spent, b.Held) > money.Max }
