package views

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Budgets is the list of budgets.
type Budgets struct {
	store.Page[budget.Summary]
	Cursor  string
	Waiting store.Page[review.Review] // for an owner
}

// Budget is one budget's page.
type Budget struct {
	budget.Detail
	Burn        []budget.Point
	Holds       store.Page[gate.Action] // oldest first
	HoldsCursor string
	Correcting  string // if set, the form for adjustments is open, on this month if the budget has months
	Latest      []budget.Entry
	Waiting     store.Page[review.Review]
	Runs        budget.Runs
}

// Ledger is a page of a budget's ledger.
type Ledger struct {
	budget.Ledger
	Name, From, To, Month, Cursor string
	Fault                         *problem.Error // It is a mistake in From or To.
}

// BudgetQuestion is what a review of kind budget is about.
type BudgetQuestion struct {
	budget.QuestionDetail
	Review review.Review
}

var moneyInput = templ.Attributes{"inputmode": "decimal"}

func moneyField(ctx context.Context, name, label, hint string) input {
	return input{name: name, label: label + " in " + frameOf(ctx).Policy.Currency, hint: hint, attributes: moneyInput}
}

// ledgerKey names the record that a form will make, so that sending it twice makes one.
func ledgerKey(ctx context.Context) string {
	if refusal := refusalHere(ctx); refusal != nil && refusal.Problem.Field != "key" {
		return cmp.Or(refusal.Typed.Get("key"), ids.New())
	}
	return ids.New()
}

func wasRefused(ctx context.Context, action string) bool {
	return frameOf(ctx).Refusal != nil && frameOf(ctx).Refusal.Action == action
}

// budgetShare is a width on a balance's bar.
func budgetShare(b budget.Balance, part money.Amount) string {
	return fmt.Sprintf("%.2f%%", 100*float64(max(part, 0))/float64(max(b.Authorized, b.Spent+b.Held, 1)))
}

func budgetTerms(ctx context.Context, s budget.Summary) string {
	return dotted(
		amount(ctx, s.Ceiling)+pick(s.Period == budget.Monthly, " each month", " in all"),
		pick(s.RunCeiling > 0, amount(ctx, s.RunCeiling)+" for each run", ""),
		pick(s.RunCeiling > 0 && s.OnExhausted() == budget.RefuseRun, "a run that needs more is refused", ""),
		upcomingWords(ctx, s),
		pick(s.Team() != "", "team "+s.Team(), ""),
		pick(s.Month != "", "figures for "+monthName(s.Month)+" (UTC)", ""),
	)
}

func budgetBadge(s budget.Summary) Badge {
	switch {
	case s.IsClosed():
		return Badge{"Closed", Neutral}
	case s.Unspent() < 0:
		return Badge{"Overspent", Red}
	case s.Unspent() == 0:
		return Badge{"Used up", Red}
	case s.Escalation != nil:
		return Badge{"Too little left", Amber}
	default:
		return Badge{}
	}
}

// budgetLevel is budgetBadge, with the warning that the policy asks for.
func budgetLevel(ctx context.Context, s budget.Summary) Badge {
	badge := budgetBadge(s)
	if badge.Label == "" && s.IsLow(frameOf(ctx).Policy.Budgets.WarnAt) {
		return Badge{"Running low", Amber}
	}
	return badge
}

func (b Budget) burnChart(ctx context.Context) chart {
	units := func(a money.Amount) float64 { return float64(a) / float64(money.Unit) }
	spent := series{name: "Spent"}
	committed := series{name: "Spent and held", tone: Amber}
	for _, point := range b.Burn {
		spent.values = append(spent.values, units(point.Spent))
		committed.values = append(committed.values, units(point.Spent+point.Held))
	}
	return chart{
		title: "Spend over time", series: []series{committed, spent},
		from: b.Burn[0].At, step: b.Burn[1].At.Sub(b.Burn[0].At),
		limit: units(b.Authorized), limitLabel: "Authorized: " + amount(ctx, b.Authorized),
		format: func(value float64) string {
			return strings.TrimSuffix(amount(ctx, money.Amount(math.Round(value*float64(money.Unit)))), ".00")
		},
	}
}

// callName names a call in a list. The gateway's keys are random, so its calls go by the name of their action.
func callName(key, action string) string {
	return budget.Payer{Key: key, Action: action}.CallName()
}

// spanFields renders the two ends of a filter's span of time, and points at the one that is at fault, if any is.
func spanFields(kind, from, to string, fault *problem.Error) templ.Component {
	bar := filterBar{{"from", "From (UTC)", &from}, {"to", "To (UTC)", &to}}
	inputs := []input{bar[0].input(), bar[1].input()}
	if kind == "month" {
		inputs[0].kind = kind
		inputs[1].kind = kind
	}
	return filterFields(bar, inputs, fault)
}

func ledgerAuthors(e budget.Entry) string { return e.By + pick(e.Second != "", " and "+e.Second, "") }

func (l Ledger) link(file, cursor string) string {
	return Link(budget.Path(l.Name)+"/ledger"+file, "from", l.From, "to", l.To, "month", l.Month, "cursor", cursor)
}

// entryAmount has a minus sign if the entry takes something back. A new ceiling must not read as money added.
func entryAmount(ctx context.Context, e budget.Entry) string {
	if e.Kind == budget.CeilingChange {
		return pick(e.Ceilings.Ceiling != nil, "to "+amount(ctx, e.Amount), "")
	}
	takesBack := e.Kind == budget.Refund || e.Kind == budget.Reduction || e.Kind == budget.Closure
	return amount(ctx, pick(takesBack, -e.Amount, e.Amount))
}

func (b Budget) monthOptions(now time.Time) (options []option) {
	for _, month := range b.Months(now) {
		options = append(options, option{month, monthName(month)})
	}
	return options
}
