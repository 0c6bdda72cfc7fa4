package policy

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// Warnings lists what is allowed in the policy but unlikely to do what its author meant, each with its line.
func (p *Policy) Warnings() []string { return p.warnings }

func (p *Policy) findWarnings(lines yamlfile.Lines) (warnings []string) {
	for _, written := range p.Rules {
		// The compiled rules are in the order in which they run, and warnings come in the order of the file.
		i := slices.IndexFunc(p.rules, func(r compiledRule) bool { return r.Name == written.Name })
		rule := p.rules[i]
		for _, warning := range slices.Concat(rule.unknownLevels(), p.relianceOnAgent(rule), p.routingWarnings(rule)) {
			message := problem.New(problem.Invalid, "invalid", "rule %s %s", rule.Name, warning)
			warnings = append(warnings, lines.Locate(message.At(rule.field+".when")).Error())
		}
	}
	return warnings
}

// unknownLevels warns of each comparison of irreversibility with a word that is not one of its levels.
func (r compiledRule) unknownLevels() (warnings []string) {
	for _, word := range r.when.comparedWith("irreversibility") {
		if word == "" || risk.Level(word).Validate("") != nil {
			const format = "compares irreversibility with %q, which it never is; write irreversible, costly or reversible"
			warnings = append(warnings, fmt.Sprintf(format, word))
		}
	}
	return warnings
}

// relianceOnAgent warns of a rule that guards money, or denies, by a value that the agent can change or leave out.
func (p *Policy) relianceOnAgent(rule compiledRule) (warnings []string) {
	if rule.when.reads("budget_risk") && !p.someRuleSets(rule, func(other Rule) bool { return other.Cost != "" }) {
		warnings = append(warnings, "goes by budget_risk, which is only the agent's word and is 0 if it is left out; "+
			"add a rule that sets cost for the same action")
	}
	if !rule.Deny && !rule.RequireBudget && rule.Budget == "" {
		return warnings
	}
	stated := []string{"category", "irreversibility", "vendor", "run_id", "facts"}
	if !p.someRuleSets(rule, func(other Rule) bool { return other.Budget != "" && other.Name != rule.Name }) {
		stated = append(stated, "budget")
	}
	stated = slices.DeleteFunc(stated, func(variable string) bool { return !rule.when.reads(variable) })
	if len(stated) > 0 {
		const format = "goes by %s, which the agent can change or leave out; " +
			"to hold whatever it says, go by action.name and action.args"
		warnings = append(warnings, fmt.Sprintf(format, strings.Join(stated, " and ")))
	}
	return warnings
}

// someRuleSets reports whether the rules that satisfy sets may match the same actions as rule. It compares the action
// names that their conditions spell out, and assumes that a condition which spells out none may match any action.
func (p *Policy) someRuleSets(rule compiledRule, sets func(Rule) bool) bool {
	guarded := rule.when.comparedWith("action.name")
	var covered []string
	for _, other := range p.rules {
		if !sets(other.Rule) {
			continue
		}
		names := other.when.comparedWith("action.name")
		if len(names) == 0 || len(guarded) == 0 {
			return true
		}
		covered = append(covered, names...)
	}
	isUncovered := func(name string) bool { return !slices.Contains(covered, name) }
	return len(guarded) > 0 && !slices.ContainsFunc(guarded, isUncovered)
}

// comparedWith lists the strings that the expression compares a variable with, by ==, != or in.
func (e *expression) comparedWith(variable string) (words []string) {
	comparisons := []string{operators.Equals, operators.NotEquals, operators.In}
	ast.PreOrderVisit(e.tree.NativeRep().Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if node.Kind() != ast.CallKind || !slices.Contains(comparisons, node.AsCall().FunctionName()) {
			return
		}
		sides := node.AsCall().Args()
		for i, side := range sides {
			if side.Kind() == ast.IdentKind && side.AsIdent() == variable {
				words = append(words, stringsIn(sides[1-i])...)
			}
		}
	}))
	return words
}

// stringsIn gives the text of a string literal, or of each one in a list.
func stringsIn(node ast.Expr) (words []string) {
	switch node.Kind() {
	case ast.LiteralKind:
		if word, isString := node.AsLiteral().Value().(string); isString {
			words = append(words, word)
		}
	case ast.ListKind:
		for _, item := range node.AsList().Elements() {
			words = append(words, stringsIn(item)...)
		}
	}
	return words
}
