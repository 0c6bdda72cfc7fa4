package budget

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// The choices of a review of kind budget.
const (
	AddBudget      = "add_budget"
	SwitchApproach = "switch_approach"
	ReduceScope    = "reduce_scope"
	Cancel         = "cancel"
)

// kind is the review.Kind of budget questions.
type kind struct{ *Service }

func (kind) Permission() policy.Permission { return policy.OwnBudgets }

func (k kind) Options(r store.Reader, asked review.Review, _ time.Time) ([]review.Option, error) {
	q, b, err := readQuestion(r, asked)
	if err != nil {
		return nil, err
	}
	if q.Owner != "" {
		// No amount is suggested, because typing it is the second owner's check.
		return []review.Option{
			addOption("Agree", "Records it in both owners' names, if the amount is the same."),
			option(Cancel, "Decline", "Nothing is recorded in the ledger."),
		}, nil
	}
	balance, err := b.BalanceOf(r, q.Scope)
	if err != nil {
		return nil, err
	}
	add := addOption("Add budget", "Records an authorization in your name. Waiting work goes on if it is enough.")
	rules, err := k.policies.Current(r, b.Project)
	if err != nil {
		return nil, err
	}
	if limit := rules.Budgets.TopUpLimit; limit != nil {
		add.Hint += " Past " + limit.Format(rules.Currency) + " in 24 hours, a second owner must first name the same amount."
	}
	add.Suggested = q.Least(balance)
	for _, vote := range asked.Votes {
		// Such a vote waits for a second owner to name the same amount.
		if vote.Choice == AddBudget {
			add.Suggested = *vote.Amount
		}
	}
	return []review.Option{
		add,
		option(SwitchApproach, "Switch approach", "No more money. The agent is told to try another way."),
		option(ReduceScope, "Reduce scope", "No more money. The agent is told to do less."),
		option(Cancel, "Cancel the work", "No more money. The agent is told to stop."),
	}, nil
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

func (k kind) Quorum(tx *store.Tx, asked review.Review, vote review.Vote) (int, error) {
	if vote.Choice != AddBudget {
		return 1, nil
	}
	q, b, err := readQuestion(tx, asked)
	if err != nil {
		return 0, err
	}
	if err := b.checkChange(tx, q.granted(b, vote, tx.Now())); err != nil {
		return 0, err
	}
	proposer, err := q.proposedBy(tx, vote)
	if err != nil {
		return 0, err
	}
	if proposer != "" {
		return 1, nil // The proposal was the first owner's word, and this vote is the second's.
	}
	second, err := k.NeedsSecondOwner(tx, b, *vote.Amount, tx.Now())
	if err != nil {
		return 0, err
	}
	if second {
		return 2, nil
	}
	return 1, nil
}

func (kind) Close(tx *store.Tx, decided review.Review) error {
	q, b, err := readQuestion(tx, decided)
	if err != nil {
		return err
	}
	vote := decided.Decision.Vote
	if err := q.recordAnswer(tx, vote.Choice); err != nil {
		return err
	}
	if vote.Choice != AddBudget {
		return nil
	}
	proposer, err := q.proposedBy(tx, vote)
	if err != nil {
		return err
	}
	standing, err := decided.StandingVotes(tx, policy.OwnBudgets)
	if err != nil {
		return err
	}
	a := Authorized{Change: q.granted(b, vote, tx.Now()), By: vote.By, ReviewID: decided.ID}
	firstOwner := cmp.Or(proposer, agreedBefore(standing, vote))
	if firstOwner != "" {
		a.By = firstOwner
		a.Second = vote.By
	}
	return b.authorize(tx, a)
}

func readQuestion(r store.Reader, asked review.Review) (Question, Budget, error) {
	q, err := FindQuestion(r, asked.Project, asked.ID)
	if err != nil {
		return Question{}, Budget{}, err
	}
	b, err := Find(r, asked.Project, q.Scope.Budget)
	return q, b, err
}

// granted is the change that a vote to add budget would make.
func (q Question) granted(b Budget, vote review.Vote, now time.Time) Change {
	c := q.Request
	if q.IsEscalation() {
		c = Change{Kind: TopUp, RunID: q.Scope.RunID, Reason: "the ceiling stopped " + q.Payer.Key}
	}
	if c.Kind == TopUp {
		c.Month = b.MonthOf(now)
	}
	c.Amount = *vote.Amount
	c.Reason = cmp.Or(vote.Note, c.Reason)
	return c
}

// proposedBy names the owner who proposed the very amount that vote agrees to, if one did and is still an owner.
func (q Question) proposedBy(tx *store.Tx, vote review.Vote) (string, error) {
	if q.Owner == "" || *vote.Amount != q.Amount {
		return "", nil
	}
	owners, err := review.Qualified(tx, tx.Stream(), policy.OwnBudgets, nil)
	if err != nil {
		return "", err
	}
	if !owners[q.Owner] {
		return "", nil
	}
	return q.Owner, nil
}

// agreedBefore names another owner who voted to add the same amount as the last vote, if one did.
func agreedBefore(votes []review.Vote, last review.Vote) string {
	for _, v := range votes {
		if v.By != last.By && v.Choice == AddBudget && *v.Amount == *last.Amount {
			return v.By
		}
	}
	return ""
}
