package hook

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
)

// Answer is what the coding agent is told.
type Answer struct {
	Event        string          `json:"hookEventName"`
	Decision     string          `json:"permissionDecision"`
	Reason       string          `json:"permissionDecisionReason"`
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
	// forGemini marks a denial of Gemini CLI, which ignores the fields above and would run the tool.
	forGemini bool
}

// Allows reports whether the agent may run its tool.
func (a Answer) Allows() bool { return a.Decision == "allow" }

// Output returns the value to print as JSON on stdout.
func (a Answer) Output() map[string]Answer {
	a.Event = event
	return map[string]Answer{"hookSpecificOutput": a}
}

// Printed is Output, with what any other agent needs to see a denial.
func (a Answer) Printed() any {
	if !a.forGemini {
		return a.Output()
	}
	a.Event = event
	return map[string]any{"hookSpecificOutput": a, "decision": a.Decision, "reason": a.Reason + ". Add --agent gemini"}
}

// noOpinion leaves a call to the agent's own permissions.
var noOpinion = Answer{}

func (a Answer) hasOpinion() bool { return a.Decision != "" }

// refusal denies a call that a halt, a rule or the token's scope stops.
func refusal(checked client.Checked) Answer { return denial("Sluice stopped this: %s", checked.Reason) }

func denial(format string, args ...any) Answer {
	return Answer{Decision: "deny", Reason: fmt.Sprintf(format, args...)}
}

// Failure denies a tool call because of a fault, and names the fault.
func Failure(err error) Answer {
	if advice := cli.Advice(err); advice != "" {
		return denial("Sluice gave no approval: %s. %s Then start the agent again.", cli.Cause(err), advice)
	}
	return denial("Sluice gave no approval: %s", cli.Cause(err))
}

// answerFor turns a review that has ended into an answer.
func answerFor(review client.Review) Answer {
	if !review.Approved() || review.Decision == nil {
		return denial("In Sluice, this was %s", cli.DescribeEnding(review))
	}
	edited := review.Decision.Args
	if len(edited) > 0 && !bytes.HasPrefix(edited, []byte("{")) {
		const notAnObject = "%s changed the tool's input in Sluice, to something that is not a JSON object."
		return denial(notAnObject, review.Decision.By)
	}
	return Answer{Decision: "allow", Reason: "In Sluice, this was " + cli.DescribeEnding(review), UpdatedInput: edited}
}
