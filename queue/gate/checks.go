package gate

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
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
		{"twins", (*call).checkTwins},
		{"fallback", (*call).checkFallback},
		{"compensation", (*call).checkCompensation},
		{"halts", (*call).checkHalts},
		{"rules", (*call).checkRules},
		{"inputs", (*call).checkInputs},
		{"breaker", (*call).checkBreaker},
		{"approval", (*call).checkApproval},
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

// checkTwins stops an agent from getting round a doubt by giving the same work a new key.
func (c *call) checkTwins() error {
	if c.recovering() {
		return nil
	}
	const same = selectRecords + "unsettled = 1 AND digest = ? AND run_id = ? AND "
	twin, found, err := store.One(actionTable.Only(c, "digest", c.terms.Digest), scanAction,
		same+"in_doubt = 1 UNION ALL "+same+"in_doubt = 0 AND lease_until <= ? LIMIT 1",
		c.Stream(), c.terms.Digest, c.terms.RunID, c.Stream(), c.terms.Digest, c.terms.RunID, c.Now())
	if err != nil || !found || twin.ActionID == c.terms.ActionID {
		return err
	}
	if twin, err = c.current(twin); err != nil {
		return err
	}
	return twin.refusal("duplicates_unknown", "this run has the same action under the key %s, and its outcome is unknown; settle that one first", twin.Key)
}

// recovering reports whether the call would repeat an unknown attempt under its key and its hold.
func (c *call) recovering() bool { return c.earlier != nil && c.earlier.unsettled() }

func (c *call) checkCompensation() error {
	if c.earlier != nil || c.request.Compensates == "" {
		return nil
	}
	original, found, err := findNamed(c, c.Stream(), c.request.Compensates)
	switch {
	case !found:
		return cmp.Or[error](err, problem.Missing("action", c.request.Compensates).At("compensates"))
	case original.State() != Succeeded:
		return original.refusal("nothing_to_compensate", "%s is %s, and only what is known to have been applied can be undone", original.Key, original.State())
	}
	c.terms.Compensates = original.ActionID
	return nil
}

// checkRules runs the policy on the real cost and vendor. An approval lends its category, and a floor for irreversibility.
func (c *call) checkRules() error {
	c.facts = policy.Facts{
		Action: c.terms.Name, Args: c.request.Action.Args, Irreversibility: c.terms.Irreversibility,
		BudgetRisk: c.terms.Cost, Agent: c.actor.Name, Vendor: c.terms.Vendor,
	}
	if c.grant.ReviewID != "" {
		approval, err := review.FindCurrent(c.Tx, c.grant.ReviewID)
		if err != nil {
			return err
		}
		c.approval, c.facts.Category = &approval, approval.Category
		c.facts.Irreversibility, c.facts.Raised = c.facts.Irreversibility.AtLeast(approval.Stated), approval.Irreversibility
	}
	c.facts.Irreversibility = cmp.Or(c.facts.Irreversibility, risk.Costly)
	c.ruling = c.rules.Evaluate(c.facts)
	if denial := c.ruling.Denial(); denial != nil {
		return policy.Deny(c.Tx, c.actor, c.terms.Origin, denial)
	}
	if c.terms.Irreversibility = c.ruling.Irreversibility; c.ruling.RequireBudget && (c.terms.Budget == "" || c.request.Cost == nil) {
		rule := c.ruleThat(func(e policy.Effects) bool { return e.RequireBudget })
		return problem.New(problem.Invalid, "budget_required", "rule %s wants a budget and a cost for %s; send both", rule, c.terms.Name).At("budget").With("rule", rule)
	}
	return nil
}

func (c *call) ruleThat(asks func(policy.Effects) bool) string {
	for _, match := range c.ruling.Matches {
		if asks(match.Effects) {
			return match.Name
		}
	}
	return ""
}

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
