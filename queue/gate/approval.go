package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// checkApproval refuses a call that lacks an approval which a rule wants, or whose approval does not cover it.
func (c *call) checkApproval() error {
	if c.approval == nil {
		return c.checkNoneRequired()
	}
	if err := c.checkApprovalFits(); err != nil {
		return err
	}
	if c.approval.Decision.Automatic {
		return c.checkAutomatic()
	}
	if err := c.checkAllowance(); err != nil {
		return err
	}
	if err := c.checkTeam(); err != nil {
		return err
	}
	return c.checkVoters()
}

func (c *call) checkNoneRequired() error {
	rule := c.ruling.RuleThat(func(e policy.Effects) bool { return e.RequireApproval || e.WantsPerson() })
	if rule == "" || c.ruling.Route.Team != "" {
		return c.checkNoTeam()
	}
	const format = "rule %s requires an approval for %s; ask for a review, and send its id as review_id"
	return conflict("approval_required", format, rule, c.terms.Name).With("rule", rule)
}

// checkApprovalFits requires an approval of this very action that no other key has used and that has not lapsed.
func (c *call) checkApprovalFits() error {
	switch approval := c.approval; {
	case approval.Kind != review.Approval:
		return c.refuseApproval("approval_required", "that review is of kind %s, and approves no action", approval.Kind)
	case approval.State == review.Stale:
		return c.refuseApproval("context_stale", "that review is %s", approval.Ending())
	case approval.SupersededBy != "":
		return c.refuseApproval("approval_required", "that review was superseded by review %s", approval.SupersededBy)
	case approval.SentBack():
		return c.refuseApproval("approval_required", "that review was sent back for changes, not approved")
	case approval.State != review.Approved:
		return c.refuseApproval("approval_required", "that review is %s, not approved", approval.State)
	case approval.Digest != c.terms.Digest:
		return c.refuseMismatch()
	case approval.UsedBy != "" && approval.UsedBy != c.terms.ActionID:
		const format = "action %s has used the approval of this action, and an approval covers only one key; ask again"
		return c.refuseApproval("approval_used", format, approval.UsedBy)
	case !c.Now().Before(approval.ValidUntil):
		const format = "the approval of this action expired at %s; ask again"
		return c.refuseApproval("approval_expired", format, approval.ValidUntil.Format(time.RFC3339))
	default:
		return nil
	}
}

func (c *call) refuseApproval(code, format string, args ...any) *problem.Error {
	return conflict(code, format, args...).At("review_id").With("review_id", c.approval.ID)
}

// checkRisk keeps all that the action's attempts spend and hold within the approval's budget_risk.
// Running and unknown attempts share one hold, so the retry of an action in doubt adds nothing.
func (c *call) checkRisk() error {
	if c.approval == nil || c.approval.BudgetRisk == nil {
		return nil
	}
	atRisk := *c.approval.BudgetRisk
	if c.terms.Cost > atRisk {
		const format = "the cost is %s, and its review said that %s was at risk"
		return c.refuseApproval("approval_mismatch", format, c.terms.Cost, atRisk)
	}
	if c.earlier == nil || c.earlier.Spent+c.terms.Cost <= atRisk {
		return nil
	}
	const format = "earlier attempts have spent %s and this one would hold %s, and its review said that %s was " +
		"at risk; ask again under a new key, with a budget_risk of at least %s"
	spent := c.earlier.Spent
	return c.refuseApproval("approval_mismatch", format, spent, c.terms.Cost, atRisk, spent+c.terms.Cost)
}

// askAgain ends the message of a refusal when the real call needs a stricter review than its approval had.
const askAgain = "; ask again under a new key, with budget_risk set to the cost"

// checkAutomatic accepts a rule's approval only if the rules would also approve the real call.
func (c *call) checkAutomatic() error {
	facts := c.facts
	facts.Agent = policy.NameOf(c.approval.SubmittedBy) // Whoever asked may not be the worker.
	asAsked := c.rules.Evaluate(facts)
	if c.ruling.WantsPerson() || !asAsked.AutoApprove {
		const why = "a rule gave that approval, and no rule approves the call as it really is"
		return c.refuseApproval("approval_required", why+askAgain)
	}
	for _, limit := range asAsked.Limits {
		counted := slices.Contains(c.approval.CountedBy, limit.Rule)
		if !counted || (limit.Total != nil && c.approval.BudgetRisk == nil) {
			const format = "rule %s has a limit on this call, and did not count that approval"
			return c.refuseApproval("approval_required", format+askAgain, limit.Rule).With("rule", limit.Rule)
		}
	}
	return nil
}

// checkVoters requires that the people who approved meet the quorum and roles that the rules set for the real call.
func (c *call) checkVoters() error {
	lacksRole := slices.ContainsFunc(c.ruling.Roles, func(role policy.Role) bool {
		return !slices.Contains(c.approval.Roles, role)
	})
	lacksStep := len(c.standIns()) < len(c.approval.EscalatedTo)
	if !lacksRole && !lacksStep && c.ruling.Quorum <= c.approval.Quorum {
		return nil // The review asked for as much, and the votes were checked when it was decided.
	}
	qualified, err := c.qualifiedVoters()
	if err != nil {
		return err
	}
	voters := 0
	for _, vote := range c.approval.Votes {
		if vote.Choice == review.Approve && qualified[vote.By] {
			voters++
		}
	}
	if voters >= max(1, c.ruling.Quorum) {
		return nil
	}
	rule := cmp.Or(
		c.ruling.RuleThat(func(e policy.Effects) bool { return e.Quorum > voters }),
		c.ruling.RuleThat(policy.Effects.WantsPerson),
		c.ruling.Route.Rule,
	)
	const format = "rule %s asks for more people or other roles than approved that review"
	return c.refuseApproval("approval_required", format+askAgain, rule)
}
