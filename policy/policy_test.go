package policy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
)

const rules = `
rules:
  - {name: cheap, when: budget_risk < 5, auto_approve: true}
  - {name: grave, when: irreversibility == "irreversible", quorum: 2}
  - {name: deletes, when: action.name.endsWith(".delete"), irreversibility: irreversible, individual: true}
  - {name: mild, when: category == "draft", irreversibility: reversible}
  - name: large
    when: action.name == "pay" && action.args.amount > 1000
    quorum: 3
    roles: [budget-owner]
    require_budget: true
  - name: one-record
    when: action.name == "read" && action.args.id == 9007199254740993
    deny: true
  - name: slow
    when: action.name == "scan" && action.args.all(a, action.args.all(b, action.args.all(c, a == c)))
    auto_approve: true
`

func TestAllRulesApplyAndTheStrictestWins(t *testing.T) {
	p := parse(t, rules)
	owner := []policy.Role{policy.BudgetOwner}
	longList := "[" + strings.Repeat("1,", 200) + "1]"
	for name, c := range map[string]struct {
		action, args, category string
		cost                   money.Amount
		want                   policy.Effects
	}{
		"no rule matches": {action: "render", args: `{}`, cost: 9},
		"a cheap action is approved": {
			action: "render", args: `{}`, cost: 1,
			want: policy.Effects{AutoApprove: true},
		},
		"no rule lowers the irreversibility": {action: "render", args: `{}`, category: "draft", cost: 9},
		"a raised irreversibility prevents an automatic approval": {
			action: "asset.delete", args: `{}`, cost: 1,
			want: policy.Effects{Irreversibility: risk.Irreversible, Individual: true, Quorum: 2},
		},
		"a quorum prevents an automatic approval": {
			action: "pay", args: `{"amount":1000.5}`, cost: 1,
			want: policy.Effects{Quorum: 3, Roles: owner, RequireBudget: true},
		},
		"an argument of another type does not avoid a rule": {
			action: "pay", args: `{"amount":"9999"}`, cost: 1,
			want: policy.Effects{Quorum: 3, Roles: owner, RequireBudget: true, RequireApproval: true},
		},
		"a denial prevents an automatic approval": {
			action: "read", args: `{"id":9007199254740993}`, cost: 1,
			want: policy.Effects{Deny: true},
		},
		"large integers are compared exactly": {action: "read", args: `{"id":9007199254740992}`, cost: 9},
		"a denial that cannot be evaluated asks a person": {
			action: "read", args: `{}`, cost: 1,
			want: policy.Effects{Quorum: 1, RequireApproval: true},
		},
		"a rule that takes too long asks a person": {
			action: "scan", args: longList, cost: 9,
			want: policy.Effects{Quorum: 1, RequireApproval: true},
		},
	} {
		got := p.Evaluate(policy.Facts{
			Action:          c.action,
			Args:            json.RawMessage(c.args),
			Category:        c.category,
			Irreversibility: risk.Costly,
			BudgetRisk:      c.cost * money.Unit,
		})
		c.want.Irreversibility = c.want.Irreversibility.AtLeast(risk.Costly)
		if diff := cmp.Diff(c.want, got.Effects, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestABadPolicyGivesItsLineAndCause(t *testing.T) {
	denyingWhen := func(condition string) string { return "rules:\n- name: a\n  when: " + condition + "\n  deny: true" }
	for _, c := range []struct{ source, want string }{
		{"pressure:\n  slo: 15", "line 2: pressure.slo must be a duration"},
		{"pressure:\n  min_in_flight: 9\n  max_in_flight: 3", "line 3: pressure.max_in_flight must be between 9"},
		{"presure: {}", "line 1: presure is not a known field"},
		{"reviews:\n  media_hosts: ['a.example; script-src *']", "line 2: reviews.media_hosts[0] must be a host"},
		{
			denyingWhen("action.nmae == 'x'"),
			"line 3: rules[0].when is not a valid condition at character 7: undeclared reference",
		},
		{denyingWhen("agent = 'x'"), "at character 7: to compare, write =="},
		{denyingWhen("true AND true"), "for and, write &&"},
		{denyingWhen("true | true"), "for or, write ||"},
		{denyingWhen("category"), "line 3: rules[0].when must be true or false"},
		{denyingWhen("agent.matches('(')"), "line 3: rules[0].when is not a valid condition"},
		{"rules:\n- name: a\n  when: true", "line 2: rules[0] has no effect"},
		{"rules:\n- name: a\n  deny: true", "line 2: rules[0].when is required"},
		{"rules:\n- {name: a, when: true, roles: [boss]}", "line 2: rules[0].roles must be one of viewer"},
		{"rules:\n- &r {name: a, when: true, deny: true}\n- *r", `"a" is taken by an earlier rule`},
		{"rules:\n- {name: a, when: true, quorum: 2, auto_approve: on}", "auto_approve can never apply"},
	} {
		_, err := policy.Parse([]byte(c.source))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.source, err, c.want)
		}
	}
}

func TestOnlyPeopleHoldPermissionsThatDecide(t *testing.T) {
	admin := policy.Actor{Roles: []policy.Role{policy.Admin}}
	machines := policy.Actor{Roles: policy.MachineRoles}
	for _, permission := range []policy.Permission{
		policy.View, policy.Approve, policy.Operate, policy.OwnBudgets, policy.ReviewExperiments, policy.Administer,
	} {
		if machines.Can(permission) || !admin.Can(permission) {
			t.Errorf("%s: machines %t, admin %t", permission, machines.Can(permission), admin.Can(permission))
		}
	}
}
