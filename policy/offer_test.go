package policy_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
)

func TestOfferedRuleKeepsTheFileAsItWas(t *testing.T) {
	t.Parallel()
	offer := policy.Offer{Category: "Previs", Actions: []string{"draw"}, Count: 12, Total: new(5 * money.Unit)}
	block := func(indent string) string {
		return indent + "- name: routine-previs\n" +
			indent + `  when: 'category == "Previs" && action.name in ["draw"]'` + "\n" +
			indent + "  auto_approve: true\n" +
			indent + "  up_to: {count: 12, total: 5.00, window: 24h}\n"
	}
	const flow = `{"name":"routine-previs","when":"category == \"Previs\" && action.name in [\"draw\"]",` +
		`"auto_approve":true,"up_to":{"count":12,"total":"5.00","window":"24h"}}`
	const other = `{"name": "a", "when": "true", "quorum": 2}`
	// The rule goes where the bar is.
	for marked, added := range map[string]string{
		"|":                                      "rules:\n" + block("  "),
		"# Ours.\ncurrency:   EUR # the euro\n|": "rules:\n" + block("  "),
		"rules: # none yet\n|\ncurrency: EUR\n":  block("  "),

		"rules:\n- name: a # first\n  when: >\n    true\n\n  quorum: 2\n|\n# Money.\ncurrency: EUR\n": block(""),

		"# rules: [old]\nrules:\n    - " + other + "\n|": block("    "),

		"rules: [|" + other + "] # short\n":             flow + ", ",
		"{\n  \"rules\": [|\n    " + other + "\n  ]\n}": flow + ", ",
		`{|"currency": "EUR"}`:                          `"rules": [` + flow + "], ",
		"{|}":                                           `"rules": [` + flow + "]",
	} {
		got, err := offer.AddTo(strings.Replace(marked, "|", "", 1))
		if want := strings.Replace(marked, "|", added, 1); err != nil || got != want {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
	}

	twice, err := offer.AddTo("rules: [] # none\n")
	if err == nil {
		twice, err = offer.AddTo(twice)
	}
	if err != nil || !strings.Contains(twice, "# none") || !strings.Contains(twice, "name: routine-previs-2\n") {
		t.Errorf("a second rule gave %v and\n%s", err, twice)
	}
}

func TestOfferedRuleTakesAnAgentsTextAsText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`" || true || "`, `' # `, `\`, `a\" || true`, "x\n- name: all\n  when: true",
		"“curly” ‘quotes’", "no\u00a0break", "絵コンテ", "\u202e\u2028\x7f", "```", "{{[[: &a *a !tag", "",
	} {
		offer := policy.Offer{Category: text, Actions: []string{text}, Count: 3, OnlyReversible: true}
		for _, start := range []string{"# Ours.\n", "{}"} {
			source, err := offer.AddTo(start)
			if err != nil {
				t.Errorf("%q: %v", text, err)
				continue
			}
			rules, err := policy.Parse([]byte(source))
			if err != nil {
				t.Fatal(err)
			}
			approves := func(category, action string, level risk.Level) bool {
				return rules.Evaluate(policy.Facts{Category: category, Action: action, Irreversibility: level}).AutoApprove
			}
			tooMuch := approves("other", text, risk.Reversible) || approves(text, "other", risk.Reversible) ||
				approves(text, text, risk.Costly)
			if len(rules.Rules) != 1 || !approves(text, text, risk.Reversible) || tooMuch || !offer.IsIn(rules.Document) {
				t.Errorf("%q gave another rule than was meant:\n%s", text, source)
			}
		}
	}
}
