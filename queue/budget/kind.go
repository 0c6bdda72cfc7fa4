package budget

import (
	"cmp"
	"context"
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

type kind struct{ *Service }

func (kind) Permission() policy.Permission { return policy.OwnBudgets }

func (kind) Options(r store.Reader, asked review.Review, _ time.Time) ([]review.Option, error) {
	add := review.Option{Choice: review.Choice{ID: AddBudget, Label: "Add budget"}, Hint: "Records an authorization in your name. Waiting work goes on.", Grants: true, NeedsAmount: true}
	cancel := review.Option{Choice: review.Choice{ID: Cancel, Label: "Cancel the work"}, Hint: "No more money. The agent is told to stop."}
	q, b, err := readQuestion(r, asked)
	if err != nil {
		return nil, err
	}
	if q.Owner != "" { // no amount is suggested: typing it is the second owner's check
		add.Label, add.Hint = "Agree", "Records it in both owners' names, if the amount is the same."
		cancel.Label, cancel.Hint = "Decline", "Nothing is recorded in the ledger."
		return []review.Option{add, cancel}, nil
	}
	balance, err := b.BalanceOf(r, q.Scope)
	add.Suggested = q.Least(balance)
	for _, vote := range asked.Votes { // which waits for a second owner to name the same amount
		if vote.Choice == AddBudget {
			add.Suggested = *vote.Amount
		}
	}
	return []review.Option{
		add,
		{Choice: review.Choice{ID: SwitchApproach, Label: "Switch approach"}, Hint: "No more money. The agent is told to try another way."},
		{Choice: review.Choice{ID: ReduceScope, Label: "Reduce scope"}, Hint: "No more money. The agent is told to do less."},
		cancel,
	}, err
}

func (k kind) Quorum(tx *store.Tx, asked review.Review, vote review.Vote) (int, error) {
	if vote.Choice != AddBudget {
		return 1, nil
	}
	q, b, err := readQuestion(tx, asked)
	if err != nil {
		return 0, err
	}
	if err := b.allows(tx, q.granted(b, vote, tx.Now())); err != nil {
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
	if second {
		return 2, err
	}
	return 1, err
}

func (kind) Close(tx *store.Tx, decided review.Review) error {
	q, b, err := readQuestion(tx, decided)
	if err != nil {
		return err
	}
	vote := decided.Decision.Vote
	if err := answer(tx, q, vote.Choice); err != nil || vote.Choice != AddBudget {
		return err
	}
	a := Authorized{Change: q.granted(b, vote, tx.Now()), By: vote.By, ReviewID: decided.ID}
	proposer, err := q.proposedBy(tx, vote)
	if err != nil {
		return err
	}
	standing, err := decided.StandingVotes(tx, policy.OwnBudgets)
	if err != nil {
		return err
	}
	if first := cmp.Or(proposer, agreedBefore(standing, vote)); first != "" {
		a.By, a.Second = first, vote.By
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
	c.Amount, c.Reason = *vote.Amount, cmp.Or(vote.Note, c.Reason)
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

func agreedBefore(votes []review.Vote, last review.Vote) string {
	for _, v := range votes {
		if v.By != last.By && v.Choice == AddBudget && *v.Amount == *last.Amount {
			return v.By
		}
	}
	return ""
}

// Sweep withdraws the questions about a month that has ended, so that whoever waits on them tries again.
func (s *Service) Sweep(ctx context.Context, project string) error {
	const ended = "pending = 1 AND month > '' AND month < ? ORDER BY review_id"
	st := s.guard.Store()
	due, err := store.All(st.Read(ctx), scanQuestion, selectQuestions+ended, project, st.Now().Format(monthLayout))
	if err != nil || len(due) == 0 {
		return err
	}
	return st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
		return drop(tx, "its month has ended, and the ceiling starts afresh", ended, tx.Now().UTC().Format(monthLayout))
	}})
}

func dropRunsQuestions(tx *store.Tx, e store.Event, _ review.RunCancelled) error {
	return drop(tx, "its run was cancelled", "pending = 1 AND run_id = ? ORDER BY review_id", e.Subject)
}

func drop(tx *store.Tx, reason, condition, arg string) error {
	questions, err := store.All(tx, scanQuestion, selectQuestions+condition, tx.Stream(), arg)
	for _, q := range questions {
		if err == nil {
			err = review.Withdraw(tx, q.ReviewID, reason)
		}
		if err == nil {
			err = answer(tx, q, "")
		}
	}
	return err
}
