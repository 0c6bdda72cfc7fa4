package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
)

func (c *call) checkApproval() error {
	if c.approval == nil {
		return c.checkUnapproved()
	}
	if err := fits(*c.approval, c.terms, c.Now()); err != nil {
		return err
	}
	if c.approval.Decision.Automatic {
		return c.checkAutomatic()
	}
	return c.checkVoters()
}

func (c *call) checkUnapproved() error {
	if rule := c.ruleThat(func(e policy.Effects) bool { return e.RequireApproval || e.WantsPerson() }); rule != "" {
		return conflict("approval_required", "rule %s wants an approval for %s; ask for a review, and send its id as review_id", rule, c.terms.Name).With("rule", rule)
	}
	return c.checkObjection()
}

func (c *call) checkObjection() error {
	objection, found, err := review.Objection(c, c.Stream(), c.terms.RunID, c.terms.Digest)
	if !found {
		return err
	}
	state := string(objection.State)
	if objection.State == review.Approved {
		state += " only with other arguments"
	}
	return conflict("approval_required", "this run asked about this very action, and that review is %s", state).With("review_id", objection.ID)
}

// fits says why a review does not let an action go ahead, or nil.
func fits(approval review.Review, terms Terms, now time.Time) error {
	refusal := func(code, format string, args ...any) error {
		return conflict(code, format, args...).At("review_id").With("review_id", approval.ID)
	}
	switch {
	case approval.Kind != review.Approval:
		return refusal("approval_required", "that review is of kind %s, and approves no action", approval.Kind)
	case approval.State == review.Stale:
		return refusal("context_stale", "that review is %s", approval.Ending())
	case approval.State != review.Approved:
		return refusal("approval_required", "that review is %s, not approved", approval.State)
	case approval.Digest != terms.Digest && approval.Edited():
		return refusal("approval_mismatch", "a person changed the arguments before approving; send those in the review's decision")
	case approval.Digest != terms.Digest:
		return refusal("approval_mismatch", "that review approved another action or other arguments; ask about this one")
	case approval.UsedBy != "" && approval.UsedBy != terms.ActionID:
		return refusal("approval_used", "action %s has used that approval, which is good for one key", approval.UsedBy)
	case !now.Before(approval.ValidUntil):
		return refusal("approval_expired", "that approval was good until %s; ask again", approval.ValidUntil.Format(time.RFC3339))
	case approval.BudgetRisk != nil && terms.Cost > *approval.BudgetRisk:
		return refusal("approval_mismatch", "the cost is %s, and that review said that %s was at risk", terms.Cost, *approval.BudgetRisk)
	default:
		return nil
	}
}

// checkAutomatic holds a rule's approval to what the rules make of the real call.
func (c *call) checkAutomatic() error {
	asked := c.facts
	asked.Agent = policy.NameOf(c.approval.SubmittedBy) // who may differ from the worker
	if !c.ruling.WantsPerson() && c.rules.Evaluate(asked).AutoApprove {
		return c.checkObjection() // a rule does not overrule a person
	}
	return c.tooWeak("a rule gave that approval, and no rule approves the call as it really is; ask again under a new key, with budget_risk set to the cost")
}

// checkVoters holds the people who approved to what the rules ask of the real call.
func (c *call) checkVoters() error {
	voters := slices.DeleteFunc(slices.Clone(c.approval.Votes), func(v review.Vote) bool { return v.Choice != review.Approve })
	unproven := slices.DeleteFunc(slices.Clone(c.ruling.Roles), func(role policy.Role) bool { return slices.Contains(c.approval.Roles, role) })
	if len(unproven) > 0 {
		members, err := account.MembersOf(c, c.Stream())
		if err != nil {
			return err
		}
		voters = slices.DeleteFunc(voters, func(v review.Vote) bool { return !holdsAll(members, v.By, unproven) })
	}
	if len(voters) >= max(1, c.ruling.Quorum) {
		return nil
	}
	rule := c.ruleThat(func(e policy.Effects) bool { return e.Quorum > len(voters) })
	rule = cmp.Or(rule, c.ruleThat(policy.Effects.WantsPerson))
	return c.tooWeak("rule " + rule + " asks for more people or other roles than approved that review; ask again under a new key, with budget_risk set to the cost")
}

func holdsAll(members []account.Member, name string, roles []policy.Role) bool {
	return slices.ContainsFunc(members, func(m account.Member) bool {
		return m.Name == name && !slices.ContainsFunc(roles, func(role policy.Role) bool { return !m.Actor().Holds(role) })
	})
}

func (c *call) tooWeak(why string) error {
	return conflict("approval_required", "%s", why).At("review_id").With("review_id", c.approval.ID)
}
