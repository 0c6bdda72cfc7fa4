package policy

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
)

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
	Terms   Terms
	Route   Assignment
	// Limits lists the up_to of each rule that would approve. The policy keeps no counts, so before it approves
	// anything the caller must check them all, and call HandToPerson for one that is reached.
	Limits []Limit
}

// Evaluate applies the rules. If they raise the irreversibility they run again on the new level,
// so that a rule about irreversible work also holds for what another rule made so.
func (p *Policy) Evaluate(facts Facts) Ruling {
	ruling := Ruling{Effects: Effects{Irreversibility: facts.Irreversibility.AtLeast(facts.Raised)}}
	if len(p.rules) == 0 && facts.Team == "" {
		return ruling
	}
	for {
		p.applyRules(&ruling, facts)
		if ruling.Irreversibility == facts.Irreversibility {
			break
		}
		facts.Irreversibility = ruling.Irreversibility
	}
	if ruling.forbidsAutoApproval() {
		ruling.AutoApprove = false
	}
	if ruling.AutoApprove && PlainnessOf(facts.Described) == NotPlain {
		approving := ruling.RuleThat(func(e Effects) bool { return e.AutoApprove })
		ruling.HandToPerson(approving, "A rule approves only commands that are plain words, and this one is more.")
	}
	if p.Routes() {
		ruling.Route = p.route(ruling.Matches, facts.Team)
	}
	return ruling
}

// applyRules adds to the ruling each rule that matches and is not yet in it.
func (p *Policy) applyRules(ruling *Ruling, facts Facts) {
	var values variables
	for i, rule := range p.rules {
		if i == 0 || rule.stage() != p.rules[i-1].stage() {
			values = ruling.Terms.Applied(facts).variables()
		}
		if slices.ContainsFunc(ruling.Matches, func(m Match) bool { return m.Name == rule.Name }) {
			continue
		}
		match, applies := rule.match(values)
		if !applies {
			continue
		}
		if rule.Budget != "" {
			ruling.forgetApprovals()
		}
		ruling.Terms.add(rule, facts.Budget, values)
		if match.AutoApprove && rule.UpTo != nil {
			limit, err := rule.limit(values)
			if err != nil {
				match = match.failed(err)
			} else {
				ruling.Limits = append(ruling.Limits, limit)
			}
		}
		ruling.Matches = append(ruling.Matches, match)
		ruling.Effects = ruling.Strictest(match.Effects)
	}
}

// forgetApprovals takes out the automatic approvals that were given before a cost or a budget was known, as
// happens when the rules run a second time. Those rules come later in the order, so they are about to run again.
func (r *Ruling) forgetApprovals() {
	setsTerms := func(name string) bool { return slices.Contains(r.Terms.rules, name) }
	r.Matches = slices.DeleteFunc(r.Matches, func(m Match) bool { return m.AutoApprove && !setsTerms(m.Name) })
	r.Limits = slices.DeleteFunc(r.Limits, func(l Limit) bool { return !setsTerms(l.Rule) })
	r.AutoApprove = slices.ContainsFunc(r.Matches, func(m Match) bool { return m.AutoApprove })
}

// match runs a rule's condition. A condition that cannot be evaluated counts as met, so that an agent cannot avoid
// a rule by sending unexpected arguments.
func (r compiledRule) match(values variables) (match Match, applies bool) {
	match = Match{Name: r.Name, Reason: r.Reason, Effects: r.Effects}
	holds, err := r.when.holds(values)
	if err == nil {
		return match, holds
	}
	if r.Deny {
		// Strict comparisons must not turn a denial into a question: mode != "safe" still denies a mode of 5.
		if denies, _ := r.lenientWhen.holds(values); denies {
			return match, true
		}
	}
	return match.failed(err), true
}

// failed returns the match of a rule that could not be evaluated. It neither denies nor approves: a person decides.
func (m Match) failed(err error) Match {
	m.Error = err.Error()
	m.Deny = false
	m.AutoApprove = false
	m.RequireApproval = true
	m.Quorum = max(1, m.Quorum)
	return m
}

func (e *expression) holds(values variables) (bool, error) {
	result, err := e.evaluate(values)
	if err != nil {
		return false, err
	}
	holds, isBool := result.Value().(bool)
	if !isBool {
		return false, errors.New("the condition gave neither true nor false")
	}
	return holds, nil
}

// HandToPerson turns a rule's automatic approval into a question for a person, whatever other rules would
// approve. The review shows why.
func (r *Ruling) HandToPerson(rule, why string) {
	r.AutoApprove = false
	r.Quorum = max(1, r.Quorum)
	for i := range r.Matches {
		if match := &r.Matches[i]; match.Name == rule {
			match.AutoApprove = false
			match.Quorum = 1
			match.Reason = why
		}
	}
}

// RuleThat names the first matching rule whose effects satisfy asks. It returns "" if there is none.
func (r Ruling) RuleThat(asks func(Effects) bool) string {
	for _, match := range r.Matches {
		if asks(match.Effects) {
			return match.Name
		}
	}
	return ""
}

// Denial returns the refusal to give if a rule denies, and otherwise nil.
func (r Ruling) Denial() *problem.Error {
	for _, match := range r.Matches {
		if match.Deny {
			reason := cmp.Or(match.Reason, "ask an admin if it is needed")
			denial := problem.New(problem.Forbidden, "denied_by_rule", "rule %s denies this: %s", match.Name, reason)
			return denial.With("rule", match.Name)
		}
	}
	return nil
}
