package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Outcomes lists the states in which a review can end.
var Outcomes = States[1:]

// Criteria narrow a list of reviews. They are text, as a person or a program gave them, and an empty one is ignored.
// A list that is given a bad one fails with a problem that names it as the API does.
type Criteria struct {
	Agent   string // It is the name of the token or person that submitted the review.
	Owner   string // It is the name of the person whose agent submitted it.
	Action  string // It is the action's whole name.
	Decider string // It is the name of a person whose vote stands on the review, or who rejected it.
	Outcome State

	// These include their ends, and leave out a review that names no money at risk.
	MinAmount, MaxAmount string
	// These are read by check.Period. They bound when a review closed or, while it is pending, when it was asked.
	From, To string
}

// impliedState is the state of a list that names neither a state nor an outcome.
func (c Criteria) impliedState() State {
	if c.Decider != "" {
		return AnyClosed
	}
	return Pending
}

// addCriteria checks the filter's criteria and adds their conditions.
func (f Filter) addCriteria(r store.Reader, project string, where *store.Where) error {
	err := cmp.Or(
		check.Line("agent", f.Agent, check.MaxKey),
		check.Line("owner", f.Owner, check.MaxKey),
		check.Line("action", f.Action, check.MaxKey),
		check.Line("decider", f.Decider, check.MaxKey),
		f.checkOutcome(),
	)
	if err != nil {
		return err
	}
	if f.Agent != "" {
		names := submitters(f.Agent)
		where.And("submitted_by IN (?, ?)", names[0], names[1])
	}
	where.If(f.Action != "", "action_name = ?", f.Action)
	where.If(f.Owner != "", "owned_by <> '' AND owned_by = ?", account.FoldName(f.Owner))
	f.addDecider(where)
	if err := f.addAmounts(where); err != nil {
		return err
	}
	return f.addDates(r, project, where)
}

// addDecider picks a person's votes. One vote rejects a review, and it is the last, so those who had voted to approve
// before it did not decide the review.
func (c Criteria) addDecider(where *store.Where) {
	if c.Decider == "" {
		return
	}
	last := "% " + store.EscapeLike(account.FoldName(c.Decider)) + " "
	where.And(`voters LIKE ? ESCAPE '\' AND (state <> 'rejected' OR voters LIKE ? ESCAPE '\')`, last+"%", last)
}

func (f Filter) checkOutcome() error {
	if f.Outcome == "" {
		return nil
	}
	if err := check.OneOf("outcome", f.Outcome, Outcomes...); err != nil {
		return err
	}
	if !slices.Contains([]State{"", AnyState, AnyClosed, f.Outcome}, f.State) {
		return problem.Field("outcome", "cannot be %s while state is %s; leave state out", f.Outcome, f.State)
	}
	return nil
}

func (c Criteria) addAmounts(where *store.Where) error {
	if c.MinAmount == "" && c.MaxAmount == "" {
		return nil
	}
	least, err := parseBound("min_amount", c.MinAmount, 0)
	if err != nil {
		return err
	}
	most, err := parseBound("max_amount", c.MaxAmount, money.Max)
	if err != nil {
		return err
	}
	if most < least {
		return problem.Field("max_amount", "is less than the lowest amount")
	}
	where.And("at_risk >= ? AND at_risk <= ?", least, most)
	return nil
}

func parseBound(field, text string, otherwise money.Amount) (money.Amount, error) {
	if text == "" {
		return otherwise, nil
	}
	amount, err := money.Parse(text)
	if err != nil {
		return 0, problem.Field(field, "%v", err)
	}
	if amount < 0 {
		return 0, problem.Field(field, "must not be negative")
	}
	return amount, nil
}

func (f Filter) addDates(r store.Reader, project string, where *store.Where) error {
	from, to, err := check.Period(f.From, f.To)
	if err != nil {
		return err
	}
	if !to.IsZero() && !to.After(from) {
		return problem.Field("to", "must be after the start of the period")
	}
	const date = "CASE WHEN state = 'pending' THEN opened_at ELSE last_pending_at END"
	where.If(!from.IsZero(), date+" >= ?", from)
	where.If(!to.IsZero(), date+" < ?", to)
	if from.IsZero() || f.ordering().by != latestClosed.by {
		return nil
	}
	return stopAtEventsBefore(r, project, from, where)
}

// stopAtEventsBefore ends the walk along the closed reviews at a time, so that "since Monday" does not read all of
// history. It loses nothing, because a review's closing is never recorded before its time.
func stopAtEventsBefore(r store.Reader, project string, from time.Time, where *store.Where) error {
	first, _, err := store.SeqRange(r, project, from, time.Time{})
	if err != nil {
		return err
	}
	where.And("moved_seq >= ?", first)
	return nil
}

// voters is the column of that name: the people whose votes stand, with a space on each side of each.
func (r Review) voters() string {
	var names strings.Builder
	for _, vote := range r.Votes {
		names.WriteString(" " + vote.By + " ")
	}
	return names.String()
}

// atRiskColumn is the money that the review names, or -1 if it names none.
func (r Review) atRiskColumn() money.Amount {
	if r.BudgetRisk == nil {
		return -1
	}
	return *r.BudgetRisk
}
