package review

import (
	"encoding/json"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Facts is what the policy's rules see of a review.
func (t Terms) Facts(agent string, args json.RawMessage) policy.Facts {
	return policy.Facts{
		Action:          t.Action,
		Args:            args,
		Category:        t.Category,
		Irreversibility: t.Stated,
		BudgetRisk:      t.AtRisk(),
		Agent:           agent,
		Vendor:          t.Vendor,
		RunID:           t.RunID,
	}
}

// factsAsStated is what the rules see of a review that exists: the agent's own word, before any rule's cost.
func (r Review) factsAsStated(content Content) policy.Facts {
	stated := r.Terms
	stated.BudgetRisk = r.statedRisk()
	facts := stated.Facts(policy.NameOf(r.SubmittedBy), content.Args)
	facts.Described = content.Facts
	facts.Budget = content.NamedBudget
	facts.Team = r.AskedTeam
	return facts
}

func demandsOf(ruling policy.Ruling, policyVersion int) Demands {
	return Demands{
		Irreversibility: ruling.Irreversibility,
		Quorum:          max(1, ruling.Quorum),
		Roles:           ruling.Roles,
		Individual:      ruling.Individual,
		Rules:           ruling.Matches,
		PolicyVersion:   policyVersion,
	}
}

// ruleAgain runs the rules on a review that exists. Its irreversibility never falls, and the rules
// about the level that it was submitted at hold as well as those about the level that it has now.
func ruleAgain(rules policy.InForce, review Review, content Content) (policy.Ruling, error) {
	facts := review.factsAsStated(content)
	facts.Raised = review.Irreversibility
	ruling := review.narrow(review.Kind, rules.Evaluate(facts))
	if denial := ruling.Denial(); denial != nil {
		return policy.Ruling{}, denial
	}
	return ruling, ruling.Terms.Refusal
}

// tighten holds a pending approval to a policy that was applied after it was opened.
// A newer policy can ask more of it, never less.
func (s *Service) tighten(tx *store.Tx, review Review) (Review, error) {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return review, err
	}
	if !review.Kind.FromAgent() || rules.Version == review.PolicyVersion {
		return review, nil
	}
	content, err := requireContent(tx, review)
	if err != nil {
		return review, err
	}
	ruling, err := ruleAgain(rules, review, content)
	if err != nil {
		return review, err
	}
	merged := review.mergedWith(demandsOf(ruling, rules.Version))
	if merged.addsTo(review.Demands) {
		review, err = observe(tx, review.ID, Tightened{merged})
		if err != nil {
			return review, err
		}
	}
	if cost := ruling.Terms.Cost; cost == nil || *cost <= review.AtRisk() {
		return review, nil
	}
	priced := priceOf(ruling.Terms, review.statedRisk())
	priced.NewRevision = true // Whoever has voted, or is reading, saw a lower amount.
	return observe(tx, review.ID, priced)
}

func (d Demands) effects() policy.Effects {
	return policy.Effects{
		Irreversibility: d.Irreversibility,
		Quorum:          d.Quorum,
		Roles:           d.Roles,
		Individual:      d.Individual,
	}
}

// mergedWith takes the stricter of each demand, and names the rules behind both.
func (d Demands) mergedWith(newer Demands) Demands {
	ruling := policy.Ruling{Effects: d.effects().Strictest(newer.effects()), Matches: newer.Rules}
	for _, old := range d.Rules {
		if !slices.ContainsFunc(newer.Rules, func(m policy.Match) bool { return m.Name == old.Name }) {
			ruling.Matches = append(ruling.Matches, old)
		}
	}
	return demandsOf(ruling, newer.PolicyVersion)
}

// addsTo reports whether merged demands ask for more than the earlier ones that they include.
func (d Demands) addsTo(earlier Demands) bool {
	return d.Irreversibility != earlier.Irreversibility ||
		d.Quorum != earlier.Quorum ||
		d.Individual != earlier.Individual ||
		len(d.Roles) != len(earlier.Roles)
}
