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

// These limit the evidence that a budget escalation gets. The run's page has the rest.
const (
	maxEvidenceActions = 20
	maxEvidenceOutputs = 50
	// The outputs are looked for in at most this many results, and this many bytes of them.
	maxEvidenceResults = 60
	maxEvidenceBytes   = 2 << 20
)

// workSoFar is the gate's evidence for a budget escalation: the latest attempts under the ceiling, and their outputs.
func (c *call) workSoFar(scope budget.Scope) ([]review.Evidence, error) {
	actions, err := WorkUnder(c, c.Stream(), scope)
	if err != nil {
		return nil, err
	}
	var logs []string
	for _, a := range actions {
		logs = append(logs, a.attemptLog(c.rules.Currency))
	}
	log := review.NewEvidence("Attempts so far", review.Text, cmp.Or(strings.Join(logs, "\n"), "None."))
	outputs, err := latestOutputs(c, actions)
	if err != nil {
		return nil, err
	}
	latest := outputs[max(0, len(outputs)-maxEvidenceOutputs):]
	return append([]review.Evidence{log}, latest...), nil
}

// latestOutputs lists the outputs of the actions' latest results, oldest first. It runs inside a command,
// so it reads backwards and stops when it has enough, or has read too much.
func latestOutputs(r store.Reader, actions []Action) ([]review.Evidence, error) {
	var outputs []review.Evidence
	var results, bytes int
	for _, a := range slices.Backward(actions) {
		for _, attempt := range slices.Backward(a.Attempts) {
			if len(outputs) >= maxEvidenceOutputs || results >= maxEvidenceResults || bytes >= maxEvidenceBytes {
				return outputs, nil
			}
			if attempt.Body == "" || a.IsPrivate() { // Budget owners of any team may read the escalation.
				continue
			}
			content, _, err := readContent(r, a, attempt.Body)
			if err != nil {
				return nil, err
			}
			results++
			bytes += len(content.Result) + len(content.Evidence)
			var own []review.Evidence
			for _, output := range content.Outputs {
				own = append(own, output.evidence(a.Label()))
			}
			outputs = append(own, outputs...)
		}
	}
	return outputs, nil
}

// WorkUnder reads the latest actions that counted against a ceiling, oldest first.
func WorkUnder(r store.Reader, project string, scope budget.Scope) ([]Action, error) {
	var where store.Where
	if scope.RunID == "" {
		where.And("budget <> '' AND budget = ?", scope.Budget)
	} else {
		// Appending an empty string keeps the planner off the index by budget.
		where.And("run_id <> '' AND run_id = ? AND budget || '' = ?", scope.RunID, scope.Budget)
	}
	const latest = " ORDER BY seq DESC LIMIT ?"
	actions, err := selectActions(r, project, where.SQL()+latest, append(where.Args(), maxEvidenceActions)...)
	slices.Reverse(actions)
	return actions, err
}

func (o Output) evidence(action string) review.Evidence {
	label := "Output of " + action
	if o.Label != "" {
		label += ": " + o.Label
	}
	for _, name := range slices.Sorted(maps.Keys(o.Checks)) {
		if o.Checks[name] {
			label += " · " + name + " passed"
		} else {
			label += " · " + name + " failed"
		}
	}
	if check.WebURL("url", o.URL) != nil {
		return review.NewEvidence(label, review.Text, cmp.Or(o.URL, "No address was given."))
	}
	return review.NewEvidence(label, review.Link, o.URL)
}

// attemptLog describes the action's attempts, one on each line.
func (a Action) attemptLog(currency string) string {
	label := a.Key
	if a.HasRandomKey() || a.IsMetered() {
		label = a.Name // The gateway's keys are random, and tell a person nothing.
	}
	lines := make([]string, len(a.Attempts))
	for i, attempt := range a.Attempts {
		lines[i] = fmt.Sprintf("%s, attempt %d: %s", label, i+1, attempt.Ending())
		if attempt.Cost != nil {
			lines[i] += ", " + attempt.Cost.Format(currency)
		}
		if attempt.RemoteID != "" && !a.IsPrivate() {
			lines[i] += ", remote ID " + attempt.RemoteID
		}
	}
	return strings.Join(lines, "\n")
}
