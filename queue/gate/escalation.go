package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Limits on what an escalation holds. The run's page has the rest.
const (
	packagedActions = 20
	packagedOutputs = 50
)

// workSoFar is the part of an escalation that the gate knows: the latest attempts under the ceiling, and what they made.
func (c *call) workSoFar(scope budget.Scope) ([]review.Evidence, error) {
	actions, err := WorkUnder(c, c.Stream(), scope)
	var logs []string
	var outputs []review.Evidence
	for _, a := range actions {
		logs = append(logs, a.attemptLog(c.rules.Currency))
		for _, attempt := range a.Attempts {
			content, _, err := readContent(c, a, attempt.Body)
			if err != nil {
				return nil, err
			}
			for _, output := range content.Outputs {
				outputs = append(outputs, output.evidence(a.Key))
			}
		}
	}
	log := review.NewEvidence("Attempts so far", review.Text, cmp.Or(strings.Join(logs, "\n"), "None."))
	return append([]review.Evidence{log}, outputs[max(0, len(outputs)-packagedOutputs):]...), err
}

// WorkUnder reads the latest actions that counted against a ceiling, oldest first.
func WorkUnder(r store.Reader, project string, scope budget.Scope) ([]Action, error) {
	condition, args := "budget <> '' AND budget = ?", []any{scope.Budget}
	if scope.RunID != "" {
		condition, args = "run_id <> '' AND run_id = ? AND budget || '' = ?", []any{scope.RunID, scope.Budget}
	}
	actions, err := selectActions(r, project, condition+" ORDER BY seq DESC LIMIT ?", append(args, packagedActions)...)
	slices.Reverse(actions)
	return actions, err
}

func (o Output) evidence(key string) review.Evidence {
	label := "Output of " + key
	if o.Label != "" {
		label += ": " + o.Label
	}
	for _, name := range slices.Sorted(maps.Keys(o.Checks)) {
		label += " · " + name + map[bool]string{true: " passed", false: " failed"}[o.Checks[name]]
	}
	if check.WebURL("url", o.URL) != nil {
		return review.NewEvidence(label, review.Text, cmp.Or(o.URL, "No address was given."))
	}
	return review.NewEvidence(label, review.Link, o.URL)
}

func (a Action) attemptLog(currency string) string {
	lines := make([]string, len(a.Attempts))
	for i, t := range a.Attempts {
		lines[i] = fmt.Sprintf("%s, attempt %d: %s", a.Key, i+1, t.Ending())
		if t.Cost != nil {
			lines[i] += ", " + t.Cost.Format(currency)
		}
		if t.RemoteID != "" {
			lines[i] += ", remote ID " + t.RemoteID
		}
	}
	return strings.Join(lines, "\n")
}

// Ending says what is known of an attempt: "unknown, then found applied".
func (t Attempt) Ending() string {
	switch {
	case t.Found == "":
		return string(t.State)
	case t.State == Unknown:
		return "unknown, then found " + strings.ReplaceAll(t.Found, "_", " ")
	default:
		return string(t.State) + ", and found " + strings.ReplaceAll(t.Found, "_", " ")
	}
}
