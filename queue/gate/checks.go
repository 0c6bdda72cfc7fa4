package gate

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

// precondition is one reason to refuse a call. It may record what it observes, and nothing of the grant.
type precondition struct {
	name  string
	check func(*call) error
}

// preconditions lists the checks in the order in which they run.
func preconditions() []precondition {
	return []precondition{
		{"state", (*call).checkState},
		{"named approval", (*call).readNamedApproval},
		{"binding", (*call).findApproval},
		{"twins", (*call).checkTwins},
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

func (c *call) checkState() error {
	if c.earlier == nil {
		return nil
	}
	a := *c.earlier
	refusal := a.refuseAttempt(c.grant, c.rules.Gate, c.Now())
	if problem.Code(refusal) != "outcome_unknown" || a.Escalated {
		return refusal
	}
	a, err := c.askOperator(a)
	return cmp.Or(err, a.refuseAttempt(c.grant, c.rules.Gate, c.Now()))
}

// refuseAttempt is the state table: it says why the key cannot be granted now, or nil.
func (a Action) refuseAttempt(grant Grant, rules policy.Gate, now time.Time) error {
	last, state := a.Last(), a.State()
	switch i := a.indexOf(grant.AttemptID); {
	case i >= 0 && !a.Attempts[i].running():
		return a.refusal("attempt_closed", "attempt %s of %s has ended; do not make its call, and send a new attempt_id to try again", grant.AttemptID, a.Key)
	case state == Running:
		return a.refusal("in_flight", "another attempt at %s is running; wait for its outcome", a.Key)
	case state == Failed && !a.AttemptsLeft():
		return a.refusal("attempts_exhausted", "%s has had all %d of its attempts; an operator can allow one more", a.Key, a.Allowed)
	case state == Failed, a.AttemptsLeft() && a.SafeToRetry(now, grant.Lease):
		return nil
	case a.Recovery == Lookup:
		settles := a.SettlesAt(rules.SettleTime)
		return a.refusal("lookup_required", "the outcome of %s is unknown; look it up at the vendor and report what you find", a.Key).
			With("attempt_id", last.AttemptID).With("settles_in_seconds", max(0, settles.Sub(now)).Seconds())
	default:
		return a.refusal("outcome_unknown", "the outcome of %s is unknown and a retry could apply it twice; an operator decides", a.Key)
	}
}

// recovering reports whether the call would repeat an unknown attempt under its key and its hold.
func (c *call) recovering() bool { return c.earlier != nil && c.earlier.unsettled() }

func (c *call) checkInputs() error {
	if err := review.RequireCurrentInputs(c, c.Stream(), c.grant.Inputs); err != nil || c.approval == nil {
		return err
	}
	return review.RequireCurrentInputs(c, c.Stream(), c.approval.Inputs)
}

func (c *call) findBudget() error {
	if c.terms.Budget == "" || c.recovering() {
		return nil
	}
	b, err := budget.Find(c, c.Stream(), c.terms.Budget)
	c.budget, c.grant.Month = &b, b.MonthOf(c.Now())
	return err
}

func (c *call) checkBudget() error {
	if c.budget == nil {
		return nil
	}
	payer := c.terms.payer()
	if c.earlier == nil {
		payer.ActionID = ""
	}
	return c.budget.Require(c.Tx, budget.Need{
		Payer: payer, Amount: c.terms.Cost, Irreversibility: c.terms.Irreversibility, Deadline: c.terms.Deadline,
		Blocks: c.terms.Blocks, Currency: c.rules.Currency, WorkSoFar: c.workSoFar,
	})
}
