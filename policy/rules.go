package policy

import (
	"cmp"
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
)

const (
	maxRules  = 200
	maxQuorum = 20
)

// Rule is a condition and what follows from it.
type Rule struct {
	Name   string `json:"name"`
	When   string `json:"when" doc:"A CEL condition on action.name, action.args, category, irreversibility, budget_risk, budget, agent, vendor, run_id and facts."`
	Reason string `json:"reason,omitempty" doc:"Shown to reviewers, and to an agent that is denied."`
	Effects

	// The fields below are kept out of Effects, because every review's event holds a copy of those.
	// Their results are recorded in events of their own.
	Cost        string `json:"cost,omitempty" doc:"CEL that gives the least that is at risk, held and, on success, charged. It needs budget."`
	Budget      string `json:"budget,omitempty" doc:"The budget that pays. A call that names another is refused."`
	MaxAttempts int    `json:"max_attempts,omitempty" doc:"The most attempts that a key has."`
	UpTo        *UpTo  `json:"up_to,omitempty" doc:"Bounds auto_approve. Past it, a person decides."`
	Routing
}

// Effects is what one rule asks for, or what all the rules that matched ask for together.
type Effects struct {
	Irreversibility risk.Level `json:"irreversibility,omitempty" doc:"Raises the irreversibility to at least this."`
	Roles           []Role     `json:"roles,omitempty" doc:"Whoever approves must hold all of these as well."`
	Quorum          int        `json:"quorum,omitempty" doc:"How many different people must approve."`
	Individual      bool       `json:"individual,omitempty" doc:"Never decided in a batch."`
	RequireApproval bool       `json:"require_approval,omitempty" doc:"The gate wants an approved review."`
	RequireBudget   bool       `json:"require_budget,omitempty" doc:"The gate wants a budget, and a cost above zero."`
	Deny            bool       `json:"deny,omitempty"`
	AutoApprove     bool       `json:"auto_approve,omitempty" doc:"Approves what is not irreversible, unless another rule wants a person."`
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

// forbidsAutoApproval reports whether the effects leave no room for an automatic approval.
func (e Effects) forbidsAutoApproval() bool {
	return e.Deny || e.WantsPerson() || e.Irreversibility == risk.Irreversible
}

func (r Rule) hasEffect() bool {
	restricts := r.Irreversibility != "" || r.Individual || r.RequireApproval || r.RequireBudget
	setsTerms := r.Budget != "" || r.MaxAttempts != 0
	return restricts || setsTerms || r.WantsPerson() || r.Deny || r.AutoApprove || r.isSet()
}

func (r Rule) validate(field string) error {
	for _, role := range r.Roles {
		if err := check.OneOf(field+".roles", role, PersonRoles...); err != nil {
			return err
		}
	}
	switch {
	case r.AutoApprove && r.forbidsAutoApproval():
		return problem.Field(field+".auto_approve",
			"can never apply beside deny, quorum, roles or irreversible; remove one")
	case r.Cost != "" && r.Budget == "":
		return problem.Field(field+".cost", "needs budget beside it: name the budget that pays")
	case r.UpTo != nil && !r.AutoApprove:
		return problem.Field(field+".up_to", "bounds an automatic approval, so it needs auto_approve: true beside it")
	case !r.hasEffect():
		return problem.Field(field, "has no effect; add irreversibility, roles, quorum, individual, "+
			"require_approval, require_budget, deny, auto_approve, cost, budget, max_attempts, team, timeout or escalate")
	}
	return cmp.Or(
		check.Key(field+".name", r.Name),
		check.Required(field+".when", r.When),
		check.Line(field+".reason", r.Reason, check.MaxTitle),
		r.Irreversibility.Validate(field+".irreversibility"),
		check.Between(field+".quorum", r.Quorum, 0, maxQuorum),
		check.Line(field+".budget", r.Budget, check.MaxKey),
		check.Between(field+".max_attempts", cmp.Or(r.MaxAttempts, 1), 1, MostAttempts),
		r.UpTo.validate(field+".up_to"),
	)
}

// compiledRule is a rule with its expressions ready to run. Those that it does not have are nil.
type compiledRule struct {
	Rule
	field       string // This is the rule's path in the file, such as rules[2].
	when        *expression
	lenientWhen *expression // Only a rule that denies has this. The match method says why.
	cost        *expression
	per         *expression
}

// compileRules checks the rules, and returns them in the order in which they run: those with a cost, those with
// only a budget, and then the rest. So a rule that reads budget_risk or budget sees what the policy has set.
func compileRules(rules []Rule) ([]compiledRule, error) {
	if err := check.Count("rules", len(rules), maxRules); err != nil {
		return nil, err
	}
	var compiled []compiledRule
	for i, rule := range rules {
		field := fmt.Sprintf("rules[%d]", i)
		if err := rule.validate(field); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rules[:i], func(earlier Rule) bool { return earlier.Name == rule.Name }) {
			return nil, problem.Field(field+".name", "%q is taken by an earlier rule", rule.Name)
		}
		next := compiledRule{Rule: rule, field: field}
		if err := next.compile(); err != nil {
			return nil, err
		}
		compiled = append(compiled, next)
	}
	slices.SortStableFunc(compiled, func(a, b compiledRule) int { return cmp.Compare(a.stage(), b.stage()) })
	return compiled, nil
}

func (r *compiledRule) compile() error {
	if err := r.compileWhen(); err != nil {
		return err
	}
	if err := r.compileCost(); err != nil {
		return err
	}
	return r.compilePer()
}

func (r *compiledRule) compileWhen() (err error) {
	field := r.field + ".when"
	r.when, err = compile(r.When, "condition")
	if err != nil {
		return problem.Field(field, "%v", err)
	}
	if !r.when.mayGive(cel.BoolType) {
		return problem.Field(field, "must be true or false, and gives a %s", r.when.tree.OutputType())
	}
	if !r.Deny {
		return nil
	}
	r.lenientWhen, err = r.when.lenient()
	return err
}
