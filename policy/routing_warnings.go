package policy

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// routingWarnings warns of a rule whose team or steps may not apply where its author expects.
func (p *Policy) routingWarnings(rule compiledRule) (warnings []string) {
	if earlier, found := p.firstOverlap(rule); found {
		const format = "may match the same reviews as the earlier rule %s; those go to %s, and not to %s"
		warnings = append(warnings, fmt.Sprintf(format, earlier.Name, earlier.Team, rule.Team))
	}
	if rule.Team != "" && rule.when.reads("vendor") {
		warnings = append(warnings, "picks a team by vendor, which only the gate knows; "+
			"a review that an agent submits will not reach "+rule.Team+" unless it names that team")
	}
	if len(rule.Escalate) > 0 && !slices.ContainsFunc(p.rules, rule.mayGetTeamFrom) {
		warnings = append(warnings, "escalates, but no rule gives its reviews a team, so any approver can decide them")
	}
	if rule.Timeout == nil || rule.OnDeadline == escalate || p.HoursFor(rule.Team) != nil {
		return warnings
	}
	for _, step := range rule.Escalate {
		if step.After >= *rule.Timeout {
			const format = "escalates to %s after %s, but its reviews expire after %s"
			warnings = append(warnings, fmt.Sprintf(format, step.Team, step.After, rule.Timeout))
		}
	}
	return warnings
}

// mayGetTeamFrom reports whether another rule, or this one, names a team and may match what this one does.
func (r compiledRule) mayGetTeamFrom(other compiledRule) bool {
	return other.Team != "" && !r.when.excludes(other.when)
}

// firstOverlap finds the first rule above this one that names another team, and that may match what this one does.
func (p *Policy) firstOverlap(rule compiledRule) (Rule, bool) {
	for _, earlier := range p.routingRules {
		if rule.Team == "" || earlier.Name == rule.Name {
			break
		}
		if earlier.Team == "" || earlier.Team == rule.Team {
			continue
		}
		i := slices.IndexFunc(p.rules, func(r compiledRule) bool { return r.Name == earlier.Name })
		if !rule.when.excludes(p.rules[i].when) {
			return earlier, true
		}
	}
	return Rule{}, false
}

// excludes reports whether two conditions plainly never hold together, because they want different values of one
// variable. When it cannot tell, it reports false.
func (e *expression) excludes(other *expression) bool {
	for _, variable := range []string{"action.name", "category", "agent", "irreversibility", "vendor", "budget"} {
		ours := valuesWanted(e.tree.NativeRep().Expr(), variable)
		theirs := valuesWanted(other.tree.NativeRep().Expr(), variable)
		shared := slices.ContainsFunc(ours, func(value string) bool { return slices.Contains(theirs, value) })
		if len(ours) > 0 && len(theirs) > 0 && !shared {
			return true
		}
	}
	return false
}

// valuesWanted lists strings of which a variable must equal one, for a condition to hold.
// It is empty if the condition may hold for other values too.
func valuesWanted(node ast.Expr, variable string) []string {
	if node.Kind() != ast.CallKind {
		return nil
	}
	sides := node.AsCall().Args()
	switch node.AsCall().FunctionName() {
	case operators.LogicalAnd:
		if left := valuesWanted(sides[0], variable); len(left) > 0 {
			return left
		}
		return valuesWanted(sides[1], variable)
	case operators.LogicalOr:
		left, right := valuesWanted(sides[0], variable), valuesWanted(sides[1], variable)
		if len(left) > 0 && len(right) > 0 {
			return slices.Concat(left, right)
		}
	case operators.Equals, operators.In:
		for i, side := range sides {
			if side.Kind() == ast.IdentKind && side.AsIdent() == variable {
				return stringsIn(sides[1-i])
			}
		}
	}
	return nil
}
