package review

import (
	"fmt"
	"reflect"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Price is the cost and the budget that the policy set for a review. It is zero if no rule set either.
type Price struct {
	Rule   string        `json:"rule,omitempty"`
	Cost   *money.Amount `json:"cost,omitempty"`
	Budget string        `json:"budget,omitempty"`
	Stated *money.Amount `json:"stated,omitempty"` // This is the agent's own budget_risk, if it gave one.
}

// Priced records a review's Price, when it is opened and whenever the rules give it another.
type Priced struct {
	Price
	BudgetRisk  *money.Amount `json:"budget_risk,omitempty"`  // This is the higher of Cost and Stated.
	NewRevision bool          `json:"new_revision,omitempty"` // Earlier votes lapse.
}

func (Priced) EventType() string { return "review.priced" }

func (e Priced) Describe() string {
	switch {
	case e.Rule == "":
		return "went back to the agent's own amount, since no rule sets one"
	case e.Cost == nil:
		return fmt.Sprintf("set the budget to %s, by rule %s", e.Budget, e.Rule)
	default:
		return fmt.Sprintf("set the cost to %s from budget %s, by rule %s", e.Cost, e.Budget, e.Rule)
	}
}

func (e Priced) apply(r *Review, _ store.Event) {
	r.Price = e.Price
	r.BudgetRisk = e.BudgetRisk
	if e.NewRevision {
		r.newRevision()
	}
}

// statedRisk is the budget_risk that the agent sent, before any rule raised it.
func (r Review) statedRisk() *money.Amount {
	if r.Price.Rule != "" {
		return r.Price.Stated
	}
	return r.BudgetRisk
}

func priceOf(terms policy.Terms, stated *money.Amount) Priced {
	priced := Priced{BudgetRisk: terms.AtRisk(stated)}
	if terms.Rule != "" {
		priced.Price = Price{Rule: terms.Rule, Cost: terms.Cost, Budget: terms.Budget, Stated: stated}
	}
	return priced
}

// reprice records the cost and the budget that the rules have set, unless the review has them already.
func reprice(tx *store.Tx, review Review, terms policy.Terms, stated *money.Amount) (Review, error) {
	priced := priceOf(terms, stated)
	if reflect.DeepEqual(priced.Price, review.Price) {
		return review, nil
	}
	return observe(tx, review.ID, priced)
}
