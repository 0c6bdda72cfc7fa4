package policy

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// OfferWindow is the window of an offered rule's up_to.
const OfferWindow = duration.Day

// Offer is a bounded rule that would approve what people have been approving without a look. Nothing applies it:
// it only makes a text for an admin to check.
//
// A category is the agent's word, so the rule also names the actions that people really approved in it.
type Offer struct {
	Category       string
	Actions        []string // The empty name stands for reviews with no action.
	OnlyReversible bool
	Count          int
	Total          *money.Amount
	// Within lists more conditions, all from the policy's own rules. See WorkOfTeam.
	Within []string
}

// WorkOfTeam gives the conditions under which the rules send a review to the team by the named rule. With no such
// rule, they are those under which no rule sends it to another team. An automatic approval goes before any team, so
// without them one team's habit would approve the work of the others.
func (d Document) WorkOfTeam(team, ruleName string) []string {
	var conditions []string
	for _, rule := range d.Rules {
		when := "(" + strings.TrimSpace(rule.When) + ")"
		switch {
		case rule.Team == "":
		case rule.Team != team:
			conditions = append(conditions, "!"+when)
		case rule.Name == ruleName:
			return append(conditions, when) // The first rule in the file wins, so later ones do not matter.
		}
	}
	return conditions
}

// when writes the rule's condition. Go's quoted strings are CEL's too, so an agent's text cannot end one.
func (o Offer) when(quote func(string) string) string {
	var names []string
	for _, action := range o.Actions {
		names = append(names, quote(action))
	}
	when := fmt.Sprintf("category == %s && action.name in [%s]", quote(o.Category), strings.Join(names, ", "))
	if o.OnlyReversible {
		when += ` && irreversibility == "reversible"`
	}
	return strings.Join(append([]string{when}, o.Within...), " && ")
}

// quotings are the ways to write a string, the most readable first. The reader of YAML mends some characters that
// pasting brings in, so those may need escapes.
var quotings = []func(string) string{strconv.Quote, strconv.QuoteToASCII}

// IsIn reports whether a policy has a rule with the offer's condition already.
func (o Offer) IsIn(document Document) bool {
	return slices.ContainsFunc(document.Rules, func(rule Rule) bool {
		return slices.ContainsFunc(quotings, func(quote func(string) string) bool { return rule.When == o.when(quote) })
	})
}

var notInRuleName = regexp.MustCompile(`[^a-z0-9]+`)

// name finds a plain name for the rule that no other rule has.
func (o Offer) name(rules []Rule) string {
	plain := notInRuleName.ReplaceAllString(strings.ToLower(o.Category), "-")
	base := strings.TrimRight(fmt.Sprintf("routine-%.40s", strings.TrimLeft(plain, "-")), "-")
	name := base
	for n := 2; slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

func (o Offer) rule(name string, quote func(string) string) Rule {
	return Rule{
		Name:    name,
		When:    o.when(quote),
		Effects: Effects{AutoApprove: true},
		UpTo:    &UpTo{Count: &o.Count, Total: o.Total, Window: new(duration.Duration(OfferWindow))},
	}
}

// asItem writes an offered rule for a policy file. In YAML's single quotes, only a quote has a meaning.
func asItem(rule Rule) (yamlfile.Item, error) {
	limit := fmt.Sprintf("count: %d", *rule.UpTo.Count)
	if rule.UpTo.Total != nil {
		limit += fmt.Sprintf(", total: %s", rule.UpTo.Total)
	}
	when := "'" + strings.ReplaceAll(rule.When, "'", "''") + "'"
	if strings.Contains(rule.When, "\n") { // Single quotes would turn a line break into a space.
		when = strconv.Quote(rule.When)
	}
	block := []string{
		"name: " + rule.Name,
		"when: " + when,
		"auto_approve: true",
		fmt.Sprintf("up_to: {%s, window: %s}", limit, rule.UpTo.Window),
	}
	flow, err := exactjson.Marshal(rule)
	return yamlfile.Item{Block: block, Flow: string(flow)}, err
}

// AddTo returns a policy file with the rule added, and with its comments and layout as they were. It reads the result
// back, and returns only a text that differs from the old policy by exactly that rule.
func (o Offer) AddTo(source string) (string, error) {
	before, err := Parse([]byte(source))
	if err != nil {
		return "", err
	}
	for _, quote := range quotings {
		rule := o.rule(o.name(before.Rules), quote)
		item, err := asItem(rule)
		if err != nil {
			return "", err
		}
		for _, text := range yamlfile.WithItem(source, "rules", item) {
			after, err := Parse([]byte(text))
			if err == nil && addsOnly(before.Document, after.Document, rule) {
				return text, nil
			}
		}
	}
	const format = "the rule does not fit into the policy as it is written, or the policy is full; " +
		"add one by hand with auto_approve, up_to and the condition %s"
	return "", problem.New(problem.Conflict, "cannot_add_rule", format, o.when(strconv.Quote))
}

func addsOnly(before, after Document, rule Rule) bool {
	i := slices.IndexFunc(after.Rules, func(added Rule) bool { return reflect.DeepEqual(added, rule) })
	if i < 0 {
		return false
	}
	after.Rules = slices.Delete(slices.Clone(after.Rules), i, i+1)
	// The documents are compared as JSON, because they hold values such as time zones that are loaded anew.
	old, oldErr := exactjson.Marshal(before)
	rest, restErr := exactjson.Marshal(after)
	return oldErr == nil && restErr == nil && slices.Equal(old, rest)
}
