package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
)

func parse(t *testing.T, source string) *policy.Policy {
	t.Helper()
	parsed, err := policy.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func withArgs(args string) policy.Facts {
	return policy.Facts{Action: "pay", Args: json.RawMessage(args), Irreversibility: risk.Costly}
}

func TestComparingWithAnotherTypeGoesToAPerson(t *testing.T) {
	const denied, passed, asked = "denied", "passed", "asked"
	for _, c := range []struct{ when, value, want string }{
		{`X == true`, `true`, denied},
		{`X == true`, `false`, passed},
		{`X == true`, `"true"`, asked},
		{`X == true`, `1`, asked},
		{`true == X`, `[true]`, asked},
		{`X == true`, `null`, passed},
		{`X == null`, `"x"`, passed},
		{`X == 1`, `1.0`, denied},
		{`X == 1.5`, `2`, passed},
		{`X == 1`, `"1"`, asked},
		{`X == "prod"`, `{"name": "prod"}`, asked},
		{`X != "safe"`, `5`, denied},
		{`!(X == "safe")`, `5`, denied},
		{`X != "safe"`, `"safe"`, passed},
		{`!(X != true)`, `"true"`, asked},
		{`X in [1, 2]`, `"1"`, asked},
		{`X in [1, 2]`, `3`, passed},
		{`X in [1, 2]`, `2.0`, denied},
		{`X in [1, 0]`, `-0.0`, denied},
		{`X in ["a", "b"]`, `"b"`, denied},
		{`X in [1, null]`, `"1"`, asked},
		{`X in [true, "true"]`, `false`, passed},
		{`X in [true, "true"]`, `"true"`, denied},
		{`X in [true, "true"]`, `1`, asked},
		{`X in {"a": 1}`, `["a"]`, asked},
		{`X in []`, `1`, passed},
		{`"prod" in X`, `["dev", ["prod"]]`, asked},
		{`"prod" in X`, `[1, "prod"]`, denied},
		{`"prod" in X`, `["dev", null]`, passed},
		{`"prod" in X`, `"prod"`, asked},
		{`"prod" in X`, `{"prod": 1}`, denied},
		{`X.exists(item, item == 7)`, `["7"]`, asked},
		{`X == [1]`, `["1"]`, asked},
		{`X == {"force": true}`, `{"force": "true"}`, asked},
		{`action.args.?x.orValue(false) == true`, `"true"`, asked},
		{`action.args.?x == optional.of(true)`, `"true"`, asked},
		{`action.args.?y == optional.of(true)`, `"true"`, passed},
		{`type(X) == string`, `5`, passed},
		{`action.name == "other" && X == true`, `"true"`, passed},
	} {
		when := strings.ReplaceAll(c.when, "X", "action.args.x")
		ruling := parse(t, fmt.Sprintf("rules: [{name: r, when: %q, deny: true}]", when)).
			Evaluate(withArgs(`{"x": ` + c.value + `}`))
		got := passed
		if ruling.Deny {
			got = denied
		} else if ruling.WantsPerson() && ruling.RequireApproval {
			got = asked
		}
		if got != c.want {
			t.Errorf("%s, where X is %s, was %s, want %s: %+v", c.when, c.value, got, c.want, ruling.Matches)
		}
	}
}

func TestAnotherTypeEarnsNoAutomaticApproval(t *testing.T) {
	p := parse(t, `rules: [{name: gentle, when: action.args.force != true, auto_approve: true}]`)
	if !p.Evaluate(withArgs(`{"force": false}`)).AutoApprove || p.Evaluate(withArgs(`{"force": "true"}`)).AutoApprove {
		t.Error(`false must be approved, and "true" must not`)
	}
}

func TestARulesCostIsReadLikeAnyAmount(t *testing.T) {
	p := parse(t, `rules: [{name: priced, when: "true", cost: action.args.amount, budget: pay}]`)
	for amount, want := range map[string]string{
		`49`: "49.00", `49.99`: "49.99", `"49.99"`: "49.99", `0`: "0.00", `1e-9`: "0.000001", `0.1234567`: "0.123457",
		`-1`: "negative", `"-0.01"`: "negative", `"$5"`: "decimal amount", `true`: "a boolean", `null`: "null",
		`[5]`: "a list", `1e13`: "at most", `1e999`: "decimal amount",
	} {
		terms := p.Evaluate(withArgs(`{"amount": ` + amount + `}`)).Terms
		if terms.Refusal == nil {
			if terms.Cost.String() != want {
				t.Errorf("%s costs %s, want %s", amount, terms.Cost, want)
			}
			continue
		}
		message := terms.Refusal.Error()
		if !strings.Contains(message, "rule priced") || !strings.Contains(message, want) {
			t.Errorf("%s is refused with %q, want %q", amount, message, want)
		}
	}
}

func TestTermsAreSetBeforeOtherRulesRun(t *testing.T) {
	p := parse(t, `rules:
  - {name: small, when: budget_risk < 50, auto_approve: true}
  - {name: paid, when: budget == "pay", individual: true, max_attempts: 5}
  - {name: fee, when: "true", cost: "3", budget: pay, max_attempts: 2}
  - {name: priced, when: "true", cost: action.args.amount, budget: pay}
  - {name: other, when: has(action.args.abroad), budget: abroad}`)

	ruling := p.Evaluate(withArgs(`{"amount": 70}`))
	terms := ruling.Terms
	if ruling.AutoApprove || !ruling.Individual || *terms.Cost != 70*money.Unit || terms.MaxAttempts != 2 {
		t.Errorf("at 70, the ruling is %+v", ruling)
	}
	ruling = p.Evaluate(withArgs(`{"amount": 1}`))
	if !ruling.AutoApprove || *ruling.Terms.Cost != 3*money.Unit || ruling.Terms.Rule != "fee" {
		t.Errorf("at 1, the ruling is %+v", ruling)
	}

	higher := withArgs(`{"amount": 1}`)
	higher.BudgetRisk = 60 * money.Unit
	if p.Evaluate(higher).AutoApprove {
		t.Error("a higher figure from the agent did not stand")
	}
	elsewhere := withArgs(`{"amount": 1}`)
	elsewhere.Budget = "petty-cash"
	for _, facts := range []policy.Facts{elsewhere, withArgs(`{"amount": 1, "abroad": true}`)} {
		if refusal := p.Evaluate(facts).Terms.Refusal; problem.Code(refusal) != "budget_mismatch" {
			t.Errorf("two budgets gave %v", refusal)
		}
	}
}

func TestACostThatFollowsFromARaisedLevelUndoesAnApproval(t *testing.T) {
	p := parse(t, `rules:
  - {name: small, when: budget_risk < 50, auto_approve: true, up_to: {count: 1}}
  - {name: raised, when: "true", irreversibility: costly}
  - {name: priced, when: irreversibility == "costly", cost: action.args.amount, budget: pay}`)
	for amount, want := range map[string]int{"49": 1, "50": 0} {
		facts := withArgs(`{"amount": ` + amount + `}`)
		facts.Irreversibility = risk.Reversible
		if ruling := p.Evaluate(facts); ruling.AutoApprove != (want == 1) || len(ruling.Limits) != want {
			t.Errorf("at %s, the ruling is %+v", amount, ruling)
		}
	}
}

func TestOneCustomerHasOneSpelling(t *testing.T) {
	p := parse(t, `rules: [{name: r, when: "true", auto_approve: true, up_to: {count: 1, per: action.args.customer_id}}]`)
	for _, customer := range []string{`42`, `42.0`, `"42"`, `4.2e1`} {
		limit := p.Evaluate(withArgs(`{"customer_id": ` + customer + `}`)).Limits[0]
		if limit.Per != `"42"` || limit.PerIs != "customer" {
			t.Errorf("%s gives %+v", customer, limit)
		}
	}
	for _, args := range []string{`{}`, `{"customer_id": null}`, `{"customer_id": [42]}`, `{"customer_id": {"id": 42}}`} {
		if ruling := p.Evaluate(withArgs(args)); ruling.AutoApprove || !ruling.WantsPerson() {
			t.Errorf("%s gives %+v", args, ruling)
		}
	}

	p = parse(t, `rules: [{name: r, when: "true", auto_approve: true, up_to: {count: 1, per: "[agent, action.args.id]"}}]`)
	if per := p.Evaluate(withArgs(`{"id": 7}`)).Limits[0].Per; per != `"""7"` {
		t.Errorf("a list gives %s", per)
	}
}

func TestBadTermsGiveTheirLineAndCause(t *testing.T) {
	for rule, want := range map[string]string{
		`when: "true", cost: "5"`:                                          "cost needs budget",
		`when: budget_risk > 1, cost: "5", budget: b`:                      "when cannot read budget_risk",
		`when: "true", cost: budget_risk, budget: b`:                       "cost cannot read budget_risk",
		`when: "true", cost: "true", budget: b`:                            "cost must be a number or a decimal string",
		`when: "true", cost: action.amount, budget: b`:                     "cost is not a valid expression",
		`when: "true", max_attempts: 101`:                                  "max_attempts must be between 1 and 100",
		`when: "true", quorum: 1, up_to: {count: 1}`:                       "up_to bounds an automatic approval",
		`when: "true", auto_approve: true, up_to: {window: 1h}`:            "up_to needs count, total or both",
		`when: "true", auto_approve: true, up_to: {count: 0}`:              "up_to.count must be between 1",
		`when: "true", auto_approve: true, up_to: {total: 0}`:              "up_to.total must be above zero",
		`when: "true", auto_approve: true, up_to: {count: 1, window: 0s}`:  "up_to.window must be longer than zero",
		`when: "true", auto_approve: true, up_to: {count: 1, per: client}`: "up_to.per is not a valid expression",
	} {
		_, err := policy.Parse([]byte("rules:\n- {name: r, " + rule + "}"))
		if err == nil || !strings.Contains(err.Error(), "line 2: rules[0]."+want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}

func TestWarningsNameTheLineAndTheCause(t *testing.T) {
	const priced = "\n- {name: priced, when: action.name == 'pay', cost: action.args.amount, budget: b}"
	for rules, want := range map[string]string{
		`irreversibility == "irreversable", quorum: 2}`:                 `compares irreversibility with "irreversable"`,
		`'"Costly" != irreversibility', quorum: 2}`:                     `compares irreversibility with "Costly"`,
		`'irreversibility in ["costly", "grave"]', quorum: 2}`:          `compares irreversibility with "grave"`,
		`irreversibility == "irreversible", quorum: 2}`:                 "",
		`budget_risk > 1000, quorum: 2}`:                                "goes by budget_risk",
		`action.name == 'wire' && budget_risk > 9, quorum: 2}` + priced: "goes by budget_risk",
		`action.name == 'pay' && budget_risk > 9, quorum: 2}` + priced:  "",
		`category == "delete", deny: true}`:                             "goes by category",
		`vendor == "bank", require_budget: true}`:                       "goes by vendor",
		`budget == "b", deny: true}`:                                    "goes by budget,",
		`category == "release", quorum: 2}`:                             "",
		`action.args.force == true, deny: true}`:                        "",
	} {
		got := strings.Join(parse(t, "rules:\n- {name: r, when: "+rules).Warnings(), "\n")
		if want == "" && got != "" {
			t.Errorf("%s: got %q, want no warning", rules, got)
		}
		if want != "" && !strings.HasPrefix(got, "line 2: rule r "+want) {
			t.Errorf("%s: got %q, want %q", rules, got, want)
		}
	}
}
