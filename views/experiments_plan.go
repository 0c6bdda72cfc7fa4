package views

import (
	"bytes"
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

func checkTerms(c plan.Check) string {
	reading := c.Probe + pick(c.Field == "", "", "."+c.Field)
	condition := pick(c.Equals == "", "", "equals ") + c.Words()
	answers := pick(c.Answers == "", "", "answers “"+codeWords(c.Answers)+"”")
	return dotted(strings.TrimSpace(reading+" "+condition), answers)
}
