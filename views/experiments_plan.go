package views

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/report/plan"
)

var checkKindTitles = map[plan.Kind]string{
	plan.SteadyState: "Steady state", plan.Invariant: "Must never break", plan.ServiceTarget: "Service targets",
	plan.Abort: "Abort if", plan.Expected: "Expected afterwards", plan.Cleanup: "After cleaning up",
}

// planField is one value in a part of a plan.
type planField struct{ name, value string }

// planFields lists all that is set in a part of a plan, in order, so that no field can be approved unseen.
func planFields(part any) []planField {
	data, _ := exactjson.Marshal(part) // a parsed plan always encodes
	return appendPlanFields(nil, "", data)
}

func appendPlanFields(fields []planField, name string, data json.RawMessage) []planField {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return append(fields, planField{name, text})
	}
	if data[0] != '{' && !bytes.HasPrefix(data, []byte("[{")) {
		return append(fields, planField{name, string(data)})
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
		fields = appendPlanFields(fields, pick(name == "", key, name+"."+key), member)
	}
	return fields
}

func checkTerms(c plan.Check) string {
	return dotted(pick(c.Equals == "", "", "equals ")+c.Words(), pick(c.Probe == "", "", "from "+c.Probe+pick(c.Field == "", "", " "+c.Field)), pick(c.Answers == "", "", "answers “"+codeWords(c.Answers)+"”"))
}
