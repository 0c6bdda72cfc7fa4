package budget

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// The choices of a review of kind budget. That of an amendment has review.Approve and review.Reject instead.
const (
	AddBudget      = "add_budget"
	SwitchApproach = "switch_approach"
	ReduceScope    = "reduce_scope"
	Cancel         = "cancel"
)

// kind is the review.Kind of budget questions.
type kind struct{ *Service }

func (kind) Permission() policy.Permission { return policy.OwnBudgets }

func (k kind) Options(r store.Reader, asked review.Review, now time.Time) ([]review.Option, error) {
	q, b, err := readQuestion(r, asked, now)
	if err != nil {
		return nil, err
	}
	if q.Amendment != nil {
		return amendmentOptions(q.Kind()), nil
	}
	if q.Owner != "" {
		return proposalOptions(r, q, asked, now)
	}
	balance, err := b.BalanceOf(r, q.Scope)
	if err != nil {
		return nil, err
	}
	add := addOption("Add budget", "Adds the money in your name. If it is enough, the waiting work goes on.")
	if q.Kind() == Refund {
		add = addOption("Record the refund", "Lowers the spend, in your name.")
	}
	rules, err := k.policies.Current(r, b.Project)
	if err != nil {
		return nil, err
	}
	if limit := rules.Budgets.TopUpLimit; limit != nil {
		add.Hint += " Above " + limit.Format(rules.Currency) + " in 24 hours, a second owner must enter the same amount."
	}
	add.Suggested = q.Least(balance)
	offers, err := q.offersBeside(r, asked, "", now)
	if err != nil {
		return nil, err
	}
	for _, o := range offers {
		add.Suggested = *o.amount
		add.Hint = agreeHint
	}
	if q.Kind() == Refund { // No agent waits for it, so there is nobody to tell to try another way.
		return []review.Option{add, option(Cancel, "Decline", declineHint)}, nil
	}
	return []review.Option{
		add,
		option(SwitchApproach, "Switch approach", "No more money. The agent is told to try another way."),
		option(ReduceScope, "Reduce scope", "No more money. The agent is told to do less."),
		option(Cancel, "Cancel the work", "No more money. The agent is told to stop."),
	}, nil
}

const (
	agreeHint = "Enter the same amount, and it is recorded in both your names. " +
		"A different amount is a counter-offer: another owner must then agree to it."
	declineHint = "Nothing is recorded in the ledger."
)

// proposalOptions suggests no amount, because typing it is the second owner's check.
func proposalOptions(r store.Reader, q Question, asked review.Review, now time.Time) ([]review.Option, error) {
	standing, err := asked.StandingVotes(r, policy.OwnBudgets, now)
	if err != nil {
		return nil, err
	}
	agree := addOption("Agree", agreeHint)
	agree.OpenToAsker = len(q.CounterOffers(standing)) > 0
	return []review.Option{agree, option(Cancel, "Decline", declineHint)}, nil
}

func amendmentOptions(amendment Kind) []review.Option {
	agree := option(review.Approve, "Agree", "Records the new ceilings in both owners' names.")
	agree.Grants = true
	if amendment == Closure {
		agree.Hint = "The gate refuses every new call that names the budget, and that cannot be undone."
		agree.NeedsCheck = true
	}
	return []review.Option{agree, option(review.Reject, "Decline", declineHint)}
}

func option(id, label, hint string) review.Option {
	return review.Option{Choice: review.Choice{ID: id, Label: label}, Hint: hint}
}

func addOption(label, hint string) review.Option {
	add := option(AddBudget, label, hint)
	add.Grants = true
	add.NeedsAmount = true
	return add
}

// Quorum is 1 where a vote may be recorded at once, and 2 where it must wait for another owner.
func (k kind) Quorum(tx *store.Tx, asked review.Review, vote review.Vote) (int, error) {
	if !grants(vote) {
		return 1, nil
	}
	q, b, err := readQuestion(tx, asked, tx.Now())
	if err != nil {
		return 0, err
	}
	needsSecond, err := k.checkGrant(tx, q, b, vote)
	if err != nil {
		return 0, err
	}
	offers, err := q.offersBeside(tx, asked, vote.By, tx.Now())
	if err != nil {
		return 0, err
	}
	agreed := agreedBy(offers, vote)
	// Once an owner has named an amount, another amount is a counter-offer, however small it is.
	counters := len(offers) > 0 || len(q.CounterOffers([]review.Vote{vote})) > 0
	switch {
	case agreed != "" && agreed == q.Owner:
		return 1, nil // The proposal was the first owner's word, and this vote is the second's.
	case agreed == "" && vote.By == q.Owner:
		return 0, problem.New(problem.Forbidden, "self_approval",
			"%s proposed this, so another owner must agree. You can only accept a counter-offer", vote.By).At("amount")
	case needsSecond || counters:
		return 2, nil
	default:
		return 1, nil
	}
}

// checkGrant refuses a vote for what could not be recorded, and reports whether the policy asks for two owners.
func (k kind) checkGrant(tx *store.Tx, q Question, b Budget, vote review.Vote) (needsSecond bool, err error) {
	if q.Amendment != nil {
		if err := b.checkAmendment(tx, *q.Amendment, tx.Now()); err != nil {
			return false, err
		}
		return k.amendmentNeedsSecond(tx, b, *q.Amendment, tx.Now())
	}
	if err := b.checkChange(tx, q.granted(b, vote, tx.Now())); err != nil {
		return false, err
	}
	return k.NeedsSecondOwner(tx, b, *vote.Amount, tx.Now())
}

func (k kind) Close(tx *store.Tx, decided review.Review) error {
	q, b, err := readQuestion(tx, decided, tx.Now())
	if err != nil {
		return err
	}
	vote := decided.Decision.Vote
	if err := q.recordAnswer(tx, vote.Choice); err != nil {
		return err
	}
	if !grants(vote) {
		return nil
	}
	offers, err := q.offersBeside(tx, decided, vote.By, tx.Now())
	if err != nil {
		return err
	}
	by, second := vote.By, ""
	if first := agreedBy(offers, vote); first != "" {
		by, second = first, vote.By
	}
	if q.Amendment != nil {
		return k.amend(tx, b, Amended{Amendment: *q.Amendment, By: by, Second: second, ReviewID: decided.ID})
	}
	change := q.granted(b, vote, tx.Now())
	return k.authorize(tx, b, Authorized{Change: change, By: by, Second: second, ReviewID: decided.ID})
}

func readQuestion(r store.Reader, asked review.Review, now time.Time) (Question, Budget, error) {
	q, err := FindQuestion(r, asked.Project, asked.ID)
	if err != nil {
		return Question{}, Budget{}, err
	}
	b, err := findAt(r, asked.Project, q.Scope.Budget, now)
	return q, b, err
}

// granted is the change that a vote to add budget would make.
func (q Question) granted(b Budget, vote review.Vote, now time.Time) Change {
	c := q.Request
	if q.IsEscalation() {
		c = Change{Kind: TopUp, RunID: q.Scope.RunID, Reason: "the ceiling stopped " + q.Payer.CallName()}
	}
	if c.Kind == TopUp {
		c.Month = b.MonthOf(now)
	}
	c.Amount = *vote.Amount
	c.Reason = cmp.Or(vote.Note, c.Reason)
	return c
}
