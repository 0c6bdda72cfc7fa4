package gate

import (
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

// precondition is one reason to refuse a call. Its check may record what it observes, such as an ended lease,
// but must write no part of the grant, because a refusal commits.
type precondition struct {
	name  string
	check func(*call) error
}

// preconditions lists the checks in the order in which they run. Later ones rely on what earlier ones fill in.
func preconditions() []precondition {
	return []precondition{
		{"state", (*call).checkState},
		{"named approval", (*call).readNamedApproval},
		{"binding", (*call).findApproval},
		{"duplicates", (*call).checkDuplicates},
		{"fallback", (*call).checkFallback},
		{"compensation", (*call).checkCompensation},
		{"halts", (*call).checkHalts},
		{"rules", (*call).checkRules},
		{"terms", (*call).takeTerms},
		{"payer named", (*call).checkPayerNamed},
		{"inputs", (*call).checkInputs},
		{"breaker", (*call).checkBreaker},
		{"approval", (*call).checkApproval},
		{"objection", (*call).checkObjection},
		{"later refusal", (*call).checkLaterRefusal},
		{"risk", (*call).checkRisk},
		{"limits", (*call).checkLimits},
		{"payer", (*call).findBudget},
		{"budget", (*call).checkBudget},
	}
}

func (c *call) checkAll(preconditions []precondition) error {
	for _, p := range preconditions {
		if err := p.check(c); err != nil {
			return err
		}
	}
	return nil
}

// checkState refuses a further attempt that the action's state does not allow.
// If only an operator can now settle the action, it makes sure that one has been asked.
func (c *call) checkState() error {
	if c.earlier == nil {
		return nil
	}
	refusal := c.earlier.checkNewAttempt(c.grant, c.rules.Gate, c.Now())
	if problem.Code(refusal) != "outcome_unknown" || c.earlier.Escalated {
		return refusal
	}
	escalated, err := c.escalate(*c.earlier)
	if err != nil {
		return err
	}
	// The refusal is made again so that it names the new review.
	return escalated.checkNewAttempt(c.grant, c.rules.Gate, c.Now())
}

// checkNewAttempt says why the key cannot be granted now. It returns nil if it can.
func (a Action) checkNewAttempt(grant Grant, rules policy.Gate, now time.Time) error {
	if i := a.attemptIndex(grant.AttemptID); i >= 0 && !a.Attempts[i].running() {
		const format = "attempt %s of %s has ended; do not make its call, and send a new attempt_id to try again"
		return a.refusal("attempt_closed", format, grant.AttemptID, a.Label())
	}
	switch state := a.State(); {
	case state == Running:
		return a.refusal("in_flight", "another attempt at %s is running; wait for its outcome", a.Label())
	case state == Failed && !a.AttemptsLeft():
		const format = "%s has used all %d of its attempts; an operator can allow one more"
		return a.refusal("attempts_exhausted", format, a.Label(), a.Allowed)
	case state == Failed:
		return nil
	case a.AttemptsLeft() && a.SafeToRetry(now, grant.Lease):
		return nil
	case a.Recovery == Lookup:
		const format = "the outcome of %s is unknown; look it up at the vendor and report what you find"
		settlesIn := max(0, a.SettlesAt(rules.SettleTime).Sub(now))
		return a.refusal("lookup_required", format, a.Label()).
			With("attempt_id", a.Last().AttemptID).
			With("settles_in_seconds", settlesIn.Seconds())
	default:
		const format = "the outcome of %s is unknown and a retry could apply it twice; wait for an operator to settle it"
		return a.refusal("outcome_unknown", format, a.Label())
	}
}

// checkInputs refuses a call if it, or its approval, rests on a version of an input that has been replaced.
func (c *call) checkInputs() error {
	if err := review.RequireCurrentInputs(c, c.Stream(), c.inputs); err != nil {
		return err
	}
	if c.approval == nil {
		return nil
	}
	return review.RequireCurrentInputs(c, c.Stream(), c.approval.Inputs)
}

// findBudget reads the budget that must hold the call's cost. A recovering call already has its hold.
func (c *call) findBudget() error {
	if c.terms.Budget == "" || c.recovering() {
		return nil
	}
	b, err := budget.Find(c, c.Stream(), c.terms.Budget)
	if err != nil {
		return err
	}
	c.budget = &b
	c.grant.Month = b.MonthOf(c.Now())
	return nil
}

// checkBudget refuses a call whose cost does not fit under its budget's ceilings.
func (c *call) checkBudget() error {
	if c.budget == nil {
		return nil
	}
	payer := c.terms.payer()
	if c.earlier == nil {
		payer.ActionID = "" // If the budget refuses the call, no action will ever have this ID.
	}
	return c.budget.Require(c.Tx, budget.Need{
		Payer:           payer,
		Amount:          c.terms.Cost,
		Irreversibility: c.terms.Irreversibility,
		Deadline:        c.terms.Deadline,
		Blocks:          c.terms.Blocks,
		Currency:        c.rules.Currency,
		WorkSoFar:       c.workSoFar,
	})
}
