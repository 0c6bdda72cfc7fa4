package views

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

// mostShownToJudge bounds each list that an owner is shown beside a top-up.
const mostShownToJudge = 5

// BudgetClosing is the check page before a budget is closed.
type BudgetClosing struct {
	budget.Detail
	// Rehearsed is what closing it would do. It is zero if the person may not close it.
	Rehearsed budget.Receipt
	Waiting   bool // Some reviews about it are pending.
}

// rulesNaming lists the policy's rules that send calls to the budget.
func (c BudgetClosing) rulesNaming(ctx context.Context) (names []string) {
	for _, rule := range frameOf(ctx).Policy.Rules {
		if rule.Budget == c.Name {
			names = append(names, rule.Name)
		}
	}
	return names
}

// ceilingsWords gives a change of ceilings as a phrase.
func ceilingsWords(ctx context.Context, c budget.NewCeilings) string {
	c.From = monthName(c.From)
	return c.Words(func(a money.Amount) string { return amount(ctx, a) })
}

// entryCeilings says what an entry set. It is empty unless the entry is a change of ceilings.
func entryCeilings(ctx context.Context, e budget.Entry) string {
	return words.Capitalized(ceilingsWords(ctx, e.Ceilings))
}

func upcomingWords(ctx context.Context, s budget.Summary) string {
	next := s.Upcoming
	if next == nil {
		return ""
	}
	change := budget.NewCeilings{From: next.From}
	if next.Ceiling != s.Ceiling {
		change.Ceiling = &next.Ceiling
	}
	if next.RunCeiling != s.RunCeiling {
		change.RunCeiling = &next.RunCeiling
	}
	return ceilingsWords(ctx, change)
}

// paceWords gives the present rate, and the date on which it uses up the money.
func paceWords(ctx context.Context, s budget.Summary) string {
	if s.Pace.PerDay == 0 {
		return "Nothing was spent recently."
	}
	rate := "Spending about " + amount(ctx, s.Pace.PerDay) + " a day. "
	switch {
	case s.Unspent() <= 0:
		return rate + "The money has run out."
	case !s.Pace.RunsOutAt.IsZero():
		return rate + "At that rate it runs out on " + utcDate(s.Pace.RunsOutAt) + "."
	case s.Period == budget.Monthly:
		return rate + "At that rate it lasts the month."
	default:
		return rate + "At that rate it lasts for years."
	}
}

func utcDate(at time.Time) string { return at.UTC().Format("2 January 2006") + " (UTC)" }

// latestTopUps picks the last few top-ups of a chain, latest first.
func latestTopUps(chain []budget.Entry) (topUps []budget.Entry) {
	for _, e := range slices.Backward(chain) {
		if e.Kind == budget.TopUp && len(topUps) < mostShownToJudge {
			topUps = append(topUps, e)
		}
	}
	return topUps
}

func dearestRuns(runs budget.Runs) []budget.Cost {
	return runs.Dearest[:min(len(runs.Dearest), mostShownToJudge)]
}

func namesAsOptions(names []string, label string) (options []option) {
	for _, name := range names {
		options = append(options, option{name, label})
	}
	return options
}

// whatLetsItThrough puts the gate's check of the refused call into words.
func (q BudgetQuestion) whatLetsItThrough(ctx context.Context) string {
	var here, elsewhere budget.Shortfall
	for _, short := range q.Shortfalls {
		if short.Scope == q.Scope {
			here = short
		} else {
			elsewhere = short
		}
	}
	switch {
	case q.Obstacle != "":
		return "No top-up lets it through: " + q.Obstacle + "."
	case elsewhere.Amount > 0 && here.Amount > 0:
		const format = "It is short of %s here, and also of %s in %s. A top-up here alone does not let it through."
		return fmt.Sprintf(format, amount(ctx, here.Amount), amount(ctx, elsewhere.Amount), elsewhere.Scope.Words())
	case elsewhere.Amount > 0:
		const format = "It fits here now, but is short of %s in %s."
		return fmt.Sprintf(format, amount(ctx, elsewhere.Amount), elsewhere.Scope.Words())
	case here.Amount == 0:
		return "It fits now, with no top-up."
	case here.Balance.Held > 0:
		const format = "Adding %s lets that one call through. That allows for the %s that other calls hold."
		return fmt.Sprintf(format, amount(ctx, here.Amount), amount(ctx, here.Balance.Held))
	default:
		return fmt.Sprintf("Adding %s lets that one call through.", amount(ctx, here.Amount))
	}
}

// counterOffers leaves out those of people who are no longer owners.
func (q BudgetQuestion) counterOffers(ctx context.Context) []review.Vote {
	return slices.DeleteFunc(q.CounterOffers(q.Review.Votes), func(vote review.Vote) bool {
		return frameOf(ctx).Voters.Agreeing(q.Review, vote) == 0
	})
}

// granted says what came of a question that is closed.
func (q BudgetQuestion) granted(ctx context.Context) string {
	decision := q.Review.Decision
	switch {
	case q.Answer == review.Approve:
		return "It was recorded as proposed."
	case q.Answer != budget.AddBudget || decision == nil:
		return "Nothing was granted."
	case decision.Amount == nil:
		return Sentence(decision.Note)
	case !q.IsEscalation() && *decision.Amount != q.Amount:
		return "Granted " + amount(ctx, *decision.Amount) + ", in place of the " + amount(ctx, q.Amount) + " asked for."
	default:
		return "Granted " + amount(ctx, *decision.Amount) + "."
	}
}

// GrantFlash says what a person's vote to add an amount has done to a review of kind budget.
func GrantFlash(frame Frame, r review.Review, voted money.Amount) string {
	sum := voted.Format(frame.Policy.Currency)
	if r.State == review.Pending {
		const format = "Your vote for %s is in, %s. Nothing is recorded until another owner agrees to that amount: %s"
		return fmt.Sprintf(format, sum, VoteCount(frame, r), r.Title)
	}
	return fmt.Sprintf("Granted %s in answer to: %s", sum, r.Title)
}
