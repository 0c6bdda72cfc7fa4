package policy

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
)

const maxQuorum = 20

// Rule is a condition and what follows from it.
type Rule struct {
	Name   string `json:"name"`
	When   string `json:"when" doc:"A CEL condition on action.name, action.args, category, irreversibility, budget_risk, agent and vendor."`
	Reason string `json:"reason,omitempty" doc:"Shown to reviewers, and to an agent that is denied."`
	Effects
}

// Effects is what one rule asks for, or what all the rules that matched ask for together.
type Effects struct {
	Irreversibility risk.Level `json:"irreversibility,omitempty" doc:"Raises the irreversibility to at least this."`
	Roles           []Role     `json:"roles,omitempty" doc:"Whoever approves must hold all of these as well."`
	Quorum          int        `json:"quorum,omitempty" doc:"How many different people must approve."`
	Individual      bool       `json:"individual,omitempty" doc:"Never decided in a batch."`
	RequireApproval bool       `json:"require_approval,omitempty" doc:"The gate wants an approved review."`
	RequireBudget   bool       `json:"require_budget,omitempty" doc:"The gate wants a budget and a cost."`
	Deny            bool       `json:"deny,omitempty"`
	AutoApprove     bool       `json:"auto_approve,omitempty" doc:"Approves what is not irreversible, unless another rule wants a person."`
}

// Facts is what a rule's condition can see.
type Facts struct {
	Action          string
	Args            json.RawMessage
	Category        string
	Irreversibility risk.Level
	Raised          risk.Level   // what it has since been raised to, if anything
	BudgetRisk      money.Amount // at the gate, the real cost
	Agent           string
	Vendor          string // known only at the gate
}

// Match is a rule that applied, as a review shows it.
type Match struct {
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"`
	Error  string `json:"error,omitempty" doc:"Set if the condition could not be evaluated."`
	Effects
}

// Ruling is the strictest reading of every rule that applies. Its Irreversibility is the final one,
// and AutoApprove is set only if nothing stands against it.
type Ruling struct {
	Effects
	Matches []Match
}

// WantsPerson reports whether an automatic approval is not enough.
func (e Effects) WantsPerson() bool { return e.Quorum > 0 || len(e.Roles) > 0 }

// Strictest combines two sets of effects.
func (e Effects) Strictest(other Effects) Effects {
	roles := slices.Concat(e.Roles, other.Roles)
	slices.Sort(roles)
	return Effects{
		Irreversibility: e.Irreversibility.AtLeast(other.Irreversibility),
		Roles:           slices.Compact(roles),
		Quorum:          max(e.Quorum, other.Quorum),
		Individual:      e.Individual || other.Individual,
		RequireApproval: e.RequireApproval || other.RequireApproval,
		RequireBudget:   e.RequireBudget || other.RequireBudget,
		Deny:            e.Deny || other.Deny,
		AutoApprove:     e.AutoApprove || other.AutoApprove,
	}
}

// Evaluate applies the rules. If they raise the irreversibility they run again on the new level,
// so that a rule about irreversible work also holds for what another rule made so.
func (p *Policy) Evaluate(facts Facts) Ruling {
	ruling := Ruling{Effects: Effects{Irreversibility: facts.Irreversibility.AtLeast(facts.Raised)}}
	for len(p.rules) > 0 {
		variables := facts.variables()
		for _, rule := range p.rules {
			known := slices.ContainsFunc(ruling.Matches, func(m Match) bool { return m.Name == rule.Name })
			if match, applies := rule.match(variables); applies && !known {
				ruling.Matches = append(ruling.Matches, match)
				ruling.Effects = ruling.Strictest(match.Effects)
			}
		}
		if ruling.Irreversibility == facts.Irreversibility {
			break
		}
		facts.Irreversibility = ruling.Irreversibility
	}
	if ruling.Deny || ruling.WantsPerson() || ruling.Irreversibility == risk.Irreversible {
		ruling.AutoApprove = false
	}
	return ruling
}

// match treats a condition that fails as one that holds, so odd arguments dodge nothing,
// and hands the last word to a person instead of denying or approving.
func (r compiledRule) match(variables map[string]any) (Match, bool) {
	holds, err := r.holds(variables)
	match := Match{Name: r.Name, Reason: r.Reason, Effects: r.Effects}
	if err != nil {
		match.Error = err.Error()
		match.Deny, match.AutoApprove, match.RequireApproval, match.Quorum = false, false, true, max(1, r.Quorum)
	}
	return match, holds || err != nil
}

// Denial is the refusal to give if a rule denies, or nil.
func (r Ruling) Denial() *problem.Error {
	for _, match := range r.Matches {
		if match.Deny {
			return problem.New(problem.Forbidden, "denied_by_rule", "rule %s denies this: %s", match.Name, cmp.Or(match.Reason, "ask an admin if it is needed")).With("rule", match.Name)
		}
	}
	return nil
}

func (r Rule) validate(field string) error {
	for _, role := range r.Roles {
		if err := check.OneOf(field+".roles", role, PersonRoles...); err != nil {
			return err
		}
	}
	switch restricts := r.Irreversibility != "" || r.Individual || r.RequireApproval || r.RequireBudget; {
	case r.AutoApprove && (r.Deny || r.WantsPerson() || r.Irreversibility == risk.Irreversible):
		return problem.Field(field+".auto_approve", "can never apply beside deny, quorum, roles or irreversible; remove one")
	case !restricts && !r.WantsPerson() && !r.Deny && !r.AutoApprove:
		return problem.Field(field, "has no effect; add irreversibility, roles, quorum, individual, require_approval, require_budget, deny or auto_approve")
	}
	return cmp.Or(
		check.Key(field+".name", r.Name),
		check.Required(field+".when", r.When),
		check.Line(field+".reason", r.Reason, check.MaxTitle),
		r.Irreversibility.Validate(field+".irreversibility"),
		check.Between(field+".quorum", r.Quorum, 0, maxQuorum),
	)
}
