package gate

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// The choices of a review of kind outcome.
const (
	Applied    = "applied"
	NotApplied = "not_applied"
	Retry      = "retry"
	Compensate = "compensate"
)

type outcomeKind struct{ *Service }

func (outcomeKind) Permission() policy.Permission { return policy.Operate }

func (k outcomeKind) Options(r store.Reader, asked review.Review, now time.Time) ([]review.Option, error) {
	a, err := Find(r, asked.Project, asked.About)
	if err != nil {
		return nil, err
	}
	rules, err := k.policies.Current(r, asked.Project)
	if err != nil {
		return nil, err
	}
	return a.Options(rules.Gate, now), nil
}

// Options lists the choices that are safe now for an action in doubt.
func (a Action) Options(rules policy.Gate, now time.Time) []review.Option {
	option := func(id, label, hint string, costs bool) review.Option {
		grave := a.Irreversibility == risk.Irreversible && (id == NotApplied || id == Compensate)
		return review.Option{Choice: review.Choice{ID: id, Label: label}, Hint: hint, NeedsNote: true, TakesAmount: costs && a.Budget != "", NeedsCheck: grave}
	}
	options := []review.Option{option(Applied, "It was applied", "The hold becomes spend, and the agent does not call again.", true)}
	if !a.Last().running() && !now.Before(a.SettlesAt(rules.SettleTime)) {
		options = append(options, option(NotApplied, "It was not applied", "The hold is released, and the agent may call again. If it was applied after all, it happens twice.", false))
	}
	if a.Escalated && a.SafeToRetry(now, a.Last().Lease) { // until then, the agent may retry unasked
		options = append(options, option(Retry, "Retry with the same key", "The agent calls again. The vendor still knows the key, so it applies it once.", false))
	}
	return append(options, option(Compensate, "Applied, but undo it", "The hold becomes spend, and the agent is asked to undo it as a new action.", true))
}

func (k outcomeKind) Withheld(tx *store.Tx, asked review.Review, choice string) error {
	t, err := k.turn(tx)
	if err != nil {
		return err
	}
	a, err := Find(tx, asked.Project, asked.About)
	if err != nil {
		return err
	}
	return a.withheld(choice, t.rules.Gate, tx.Now())
}

// withheld refuses a choice that is not among the Options only because its time has not come.
func (a Action) withheld(choice string, rules policy.Gate, now time.Time) error {
	if settles := a.SettlesAt(rules.SettleTime); choice == NotApplied && now.Before(settles) {
		return a.tooEarly(settles, now)
	}
	return nil
}

func (outcomeKind) Quorum(*store.Tx, review.Review, review.Vote) (int, error) { return 1, nil }

func (k outcomeKind) Close(tx *store.Tx, decided review.Review) error {
	t, err := k.turn(tx)
	if err != nil {
		return err
	}
	a, err := Find(tx, tx.Stream(), decided.About)
	if err != nil {
		return err
	}
	return t.choose(a, decided.Decision.Vote)
}

func (t turn) choose(a Action, vote review.Vote) error {
	if vote.Choice == Retry {
		return t.Append(a.ActionID, AttemptAllowed{Ref: a.Ref, Note: vote.Note, RecoverBy: after(t.Now(), t.rules.Gate.RecoverWithin.Std())})
	}
	_, err := t.recordFinding(a, Found{
		Word: Word{Cost: vote.Amount}, Applied: vote.Choice != NotApplied, Source: FromOperator, Note: vote.Note, Compensate: vote.Choice == Compensate,
	})
	return err
}

// askOperator puts an unknown outcome in the queue, ranked as its action was. The evidence stays with the action.
func (t turn) askOperator(a Action) (Action, error) {
	terms := review.Terms{
		Kind: review.Outcome, Key: a.ActionID + "/" + ids.New(), Title: a.Question(), About: a.ActionID, Vendor: a.Vendor,
		Stated: a.Irreversibility, Deadline: a.Deadline, Blocks: a.Blocks, Origin: a.Origin,
	}
	if a.Cost > 0 {
		terms.BudgetRisk = &a.Cost
	}
	asked, err := review.Ask(t.Tx, terms, review.Content{})
	if err != nil {
		return a, err
	}
	return t.observe(a, OperatorAsked{Ref: a.Ref, ReviewID: asked.ID})
}

// revise makes an operator read again before deciding, since there is news.
func (t turn) revise(a Action) error {
	return review.Revise(t.Tx, a.OutcomeReviewID, a.Question(), review.Content{})
}

// Question is what an operator is asked about an action in doubt.
func (a Action) Question() string {
	if a.Vendor == "" {
		return fmt.Sprintf("Did %.200s go through?", a.Key)
	}
	return fmt.Sprintf("Did %.200s go through at %.200s?", a.Key, a.Vendor)
}
