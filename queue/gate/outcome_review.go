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

// outcomeKind is the review.Kind of the reviews that ask an operator what became of an action in doubt.
type outcomeKind struct{ *Service }

func (outcomeKind) Permission() policy.Permission { return policy.Operate }

func (outcomeKind) Quorum(*store.Tx, review.Review, review.Vote) (int, error) { return 1, nil }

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

func (k outcomeKind) Withheld(tx *store.Tx, asked review.Review, choice string) error {
	c, err := k.newCommand(tx)
	if err != nil {
		return err
	}
	a, err := Find(tx, asked.Project, asked.About)
	if err != nil {
		return err
	}
	return a.checkChoiceNotEarly(choice, c.rules.Gate, tx.Now())
}

func (k outcomeKind) Close(tx *store.Tx, decided review.Review) error {
	c, err := k.newCommand(tx)
	if err != nil {
		return err
	}
	a, err := Find(tx, tx.Stream(), decided.About)
	if err != nil {
		return err
	}
	a, err = c.catchUpWithClock(a)
	if err != nil {
		return err
	}
	return c.applyChoice(a, decided.Decision.Vote)
}

// Question is what an operator is asked about an action in doubt.
func (a Action) Question() string {
	if a.Vendor == "" {
		return fmt.Sprintf("Did %.200s go through?", a.Label())
	}
	return fmt.Sprintf("Did %.200s go through at %.200s?", a.Label(), a.Vendor)
}

// Options lists the choices that are safe now for an action in doubt.
func (a Action) Options(rules policy.Gate, now time.Time) []review.Option {
	hasBudget := a.Budget != ""
	irreversible := a.Irreversibility == risk.Irreversible

	spending := ""
	if hasBudget {
		spending = " The held money is recorded as spent, unless you give the real cost."
	}

	options := []review.Option{{
		Choice:      review.Choice{ID: Applied, Label: "It was applied"},
		Hint:        a.appliedHint() + spending,
		NeedsNote:   true,
		TakesAmount: hasBudget,
	}}
	if !a.Last().running() && !now.Before(a.SettlesAt(rules.SettleTime)) {
		options = append(options, review.Option{
			Choice:     review.Choice{ID: NotApplied, Label: "It was not applied"},
			Hint:       a.notAppliedHint(),
			NeedsNote:  true,
			NeedsCheck: irreversible,
		})
	}
	// Until the action is escalated, the agent may retry without being told to.
	if a.Escalated && a.SafeToRetry(now, a.Last().Lease) {
		options = append(options, review.Option{
			Choice:    review.Choice{ID: Retry, Label: "Retry with the same key"},
			Hint:      "The agent may call again. The vendor still knows the key, so it applies it once.",
			NeedsNote: true,
		})
	}
	// An agent behind the gateway knows nothing of Sluice, so it would never hear that it should undo the call.
	if a.Relayed {
		return options
	}
	return append(options, review.Option{
		Choice:      review.Choice{ID: Compensate, Label: "Applied, but undo it"},
		Hint:        "The agent is asked to undo it as a new action." + spending,
		NeedsNote:   true,
		TakesAmount: hasBudget,
		NeedsCheck:  irreversible,
	})
}

// A hint is on every refresh of a page, so it cannot be a rehearsal. A test compares each with what its choice does.

func (a Action) appliedHint() string {
	if a.State() == Succeeded {
		return "Another attempt has succeeded, so this records that it happened twice."
	}
	if a.Relayed {
		return "Sluice does not send it again. If the agent repeats it within a day, a person is asked first."
	}
	return "The agent does not call again."
}

func (a Action) notAppliedHint() string {
	released := ""
	if a.Budget != "" {
		released = "The hold is released. "
	}
	if a.State() == Succeeded {
		return released + "Another attempt has succeeded, so the agent does not call again."
	}
	if a.Relayed {
		released += "Sluice does not send it again by itself. "
	}
	return released + "The agent may call again. If it was applied after all, it happens twice."
}

// checkChoiceNotEarly refuses a choice that is missing from the Options only because its time has not come.
func (a Action) checkChoiceNotEarly(choice string, rules policy.Gate, now time.Time) error {
	settlesAt := a.SettlesAt(rules.SettleTime)
	if choice == NotApplied && now.Before(settlesAt) {
		return a.refuseTooEarly(settlesAt, now)
	}
	return nil
}

// applyChoice carries out an operator's choice for an action in doubt.
func (c command) applyChoice(a Action, vote review.Vote) error {
	if vote.Choice == Retry {
		return c.Append(a.ActionID, AttemptAllowed{Ref: a.Ref, Note: vote.Note, RecoverBy: c.recoveryDeadline()})
	}
	_, err := c.appendFinding(a, Found{
		Word:       Word{Cost: vote.Amount},
		Applied:    vote.Choice != NotApplied,
		Source:     FromOperator,
		Note:       vote.Note,
		Compensate: vote.Choice == Compensate,
	})
	return err
}

// escalate opens an outcome review, ranked as its action was. The evidence stays with the action.
func (c command) escalate(a Action) (Action, error) {
	terms := review.Terms{
		Kind:     review.Outcome,
		Key:      a.ActionID + "/" + ids.New(),
		Title:    a.Question(),
		About:    a.ActionID,
		Vendor:   a.Vendor,
		Stated:   a.Irreversibility,
		Deadline: a.Deadline,
		Blocks:   a.Blocks,
		Origin:   a.Origin,
	}
	if a.Cost > 0 {
		terms.BudgetRisk = &a.Cost
	}
	asked, err := review.Ask(c.Tx, terms, review.Content{})
	if err != nil {
		return Action{}, err
	}
	if err := review.MakePrivate(c.Tx, asked.ID, a.Privacy); err != nil {
		return Action{}, err
	}
	return c.appendAsSystem(a, OperatorAsked{Ref: a.Ref, ReviewID: asked.ID})
}

// reviseOutcomeReview makes an operator read the review again before deciding, because the action has changed.
func (c command) reviseOutcomeReview(a Action) error {
	return review.Revise(c.Tx, a.OutcomeReviewID, a.Question(), review.Content{})
}

// closeOutcomeReview ends the review of an outcome that is now known. A person's finding counts as their decision.
func (c command) closeOutcomeReview(a Action, source Source) error {
	choice := NotApplied
	if a.State() == Succeeded {
		choice = Applied
	}
	if !source.isPerson() {
		return review.Settle(c.Tx, a.OutcomeReviewID, choice, "settled by "+source.Phrase())
	}
	asked, err := review.Find(c, c.Stream(), a.OutcomeReviewID)
	if err != nil {
		return err
	}
	if asked.State != review.Pending {
		return nil // The finding came from deciding this review.
	}
	finding := a.Findings[len(a.Findings)-1]
	if !finding.Applied {
		choice = NotApplied
	}
	vote := review.Voted{Choice: choice, Note: finding.Note, Amount: finding.Cost, Revision: asked.Revision, Quorum: 1}
	return c.Append(asked.ID, review.Decided{Voted: vote})
}
