package views

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/report/plan"
)

var checkKindTitles = map[plan.Kind]string{
	plan.SteadyState: "Steady state", plan.Invariant: "Must never break", plan.ServiceTarget: "Service targets",
	plan.Abort: "Abort if", plan.Expected: "Expected afterwards", plan.Cleanup: "After cleaning up",
}

// planField is one value in a part of a plan, or a group of them.
type planField struct {
	name, value string
	members     []planField
}

// planFields lists all that is set in a part of a plan, in order, so that no field can be approved unseen.
func planFields(part any) []planField {
	data, _ := exactjson.Marshal(part) // a parsed plan always encodes
	whole := readPlanField("", data)
	return pick(whole.members == nil, []planField{whole}, whole.members)
}

func readPlanField(name string, data json.RawMessage) planField {
	f := planField{name: name}
	if json.Unmarshal(data, &f.value) == nil {
		return f
	}
	if !bytes.HasPrefix(data, []byte(`{"`)) && !bytes.HasPrefix(data, []byte("[{")) {
		f.value = string(data)
		return f
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, _ = decoder.Token() // none of these calls can fail on what Marshal wrote
	for i := 1; decoder.More(); i++ {
		key := strconv.Itoa(i)
		if data[0] == '{' {
			token, _ := decoder.Token()
			key, _ = token.(string)
		}
		var member json.RawMessage
		_ = decoder.Decode(&member)
		f.members = append(f.members, readPlanField(key, member))
	}
	return f
}

// planTerms flattens fields into labels and values, for a part that is shallow.
func planTerms(within string, fields []planField) (terms []planField) {
	for _, f := range fields {
		f.name = strings.TrimSpace(within + " " + f.name)
		if f.members == nil {
			terms = append(terms, f)
		}
		terms = append(terms, planTerms(f.name, f.members)...)
	}
	return terms
}

// planOutline indents fields under their groups, one to a line.
// A text that holds a line break is quoted, so that it cannot pose as another field.
func planOutline(indent string, fields []planField) (lines []string) {
	oneLine := func(text string) string { return pick(strings.ContainsAny(text, "\r\n"), strconv.Quote(text), text) }
	for _, f := range fields {
		lines = append(lines, indent+oneLine(f.name)+": "+oneLine(f.value))
		lines = append(lines, planOutline(indent+"  ", f.members)...)
	}
	return lines
}

// planLabels name the terms of a plan whose fields do not read well as words.
var planLabels = map[string]string{
	"response":               "Kind of fault",
	"trigger description":    "When",
	"trigger at":             "When",
	"trigger attempt":        "Starts at call number",
	"trigger times":          "Number of calls",
	"trigger method":         "Only this method",
	"trigger path":           "Only this path",
	"trigger offset":         "Starts after",
	"trigger random":         "Random start",
	"rate_kb_per_s":          "Speed, in kB a second",
	"headroom_mb":            "Free memory, in MB",
	"max_runs":               "Most runs with the fault",
	"max_duration_seconds":   "Time limit, in seconds",
	"call_budget":            "Most calls",
	"max_attempts":           "Most attempts",
	"retry_owner":            "Who retries",
	"unknown_outcome_action": "If no reply comes",
}

func planLabel(field string) string { return cmp.Or(planLabels[field], codeWords(field)) }

// planValue shows a list of one word as that word. A longer list keeps its quotes, which show where each item ends.
func planValue(value string) string {
	var list []string
	if json.Unmarshal([]byte(value), &list) == nil && len(list) == 1 && !strings.ContainsAny(list[0], " \t\r\n") {
		return list[0]
	}
	return value
}

// changedLines shows one side of a change. A whole check or boundary gets a line for each of its fields.
func changedLines(value string) []string {
	switch {
	case value == "":
		return nil
	case strings.HasPrefix(value, `{"`) && json.Valid([]byte(value)):
		return planOutline("", readPlanField("", []byte(value)).members)
	default:
		return []string{value}
	}
}

func checkTerms(c plan.Check) string {
	reading := c.Probe + pick(c.Field == "", "", "."+c.Field)
	condition := pick(c.Equals == "", "", "equals ") + c.Words()
	answers := pick(c.Answers == "", "", "answers “"+codeWords(c.Answers)+"”")
	return dotted(strings.TrimSpace(reading+" "+condition), answers)
}
