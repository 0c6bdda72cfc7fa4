package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

const (
	maxOutputs = 100
	maxChecks  = 50
)

// Result is what a worker reports of its own attempt.
type Result struct {
	Outcome   State           `json:"outcome" enum:"succeeded,failed,unknown" doc:"failed means surely not applied. If in doubt, say unknown."`
	AttemptID string          `json:"attempt_id"`
	Cost      *money.Amount   `json:"cost,omitempty" doc:"What it really cost. By default the hold on success, and zero on failure. A success costs at least what a rule set."`
	Result    json.RawMessage `json:"result,omitempty" doc:"Any JSON. Later calls under the key get it back."`
	RemoteID  string          `json:"remote_id,omitempty" doc:"The vendor's name for what it did."`
	Evidence  json.RawMessage `json:"evidence,omitempty" doc:"What an operator should see: text, a list as a review's evidence is, or any JSON."`
	Outputs   []Output        `json:"outputs,omitempty"`
}

// Output is something that an attempt made, with the checks that it passed or failed.
type Output struct {
	Label  string          `json:"label,omitempty"`
	URL    string          `json:"url,omitempty"`
	Checks map[string]bool `json:"checks,omitempty"`
}

func (r Result) validate() error {
	return cmp.Or(
		check.OneOf("outcome", r.Outcome, Succeeded, Failed, Unknown),
		check.Key("attempt_id", r.AttemptID),
		validateCost(r.Cost),
		check.Line("remote_id", r.RemoteID, check.MaxKey),
		validateOutputs(r.Outputs),
	)
}

// validateOutputs accepts an address of any scheme, such as s3. Only http and https become links.
func validateOutputs(outputs []Output) error {
	for i, output := range outputs {
		field := fmt.Sprintf("outputs[%d]", i)
		err := cmp.Or(
			check.Line(field+".label", output.Label, check.MaxTitle),
			check.Line(field+".url", output.URL, check.MaxNote),
			check.Count(field+".checks", len(output.Checks), maxChecks),
		)
		if err != nil {
			return err
		}
		for name := range output.Checks {
			if err := check.Key(field+".checks", name); err != nil {
				return err
			}
		}
	}
	return check.Count("outputs", len(outputs), maxOutputs)
}

// Report records how an attempt ended. It touches only that attempt, a repeat changes nothing,
// and neither a halt nor a lapsed lease turns it away.
func (s *Service) Report(ctx context.Context, actor policy.Actor, id string, result Result) (Detail, error) {
	if err := result.validate(); err != nil {
		return Detail{}, err
	}
	ctx = policy.ForResult(ctx)
	return s.updateAction(ctx, actor, policy.Submit, id, func(c command, actor policy.Actor, a Action) error {
		if err := a.refuseIfMetered(); err != nil {
			return err
		}
		attempt, err := a.findAttempt(result.AttemptID)
		if err != nil {
			return refuse(err)
		}
		// A failure frees the key for another call, so one agent may not report it for another.
		if result.Outcome == Failed && actor.IsMachine() && attempt.By != actor.String() {
			const format = "only %s, whose attempt it is, can say that it failed"
			denial := problem.New(problem.Forbidden, "forbidden", format, policy.NameOf(attempt.By))
			return policy.Deny(c.Tx, actor, a.Origin, denial)
		}
		if attempt.State == Succeeded && result.Outcome == Failed {
			return refuse(a.refusal("attempt_closed", "that attempt at %s has succeeded, and success is final", a.Key))
		}
		if !attempt.isNewOutcome(result.Outcome) {
			return nil
		}
		if err := c.attachEvidence(actor, a, result.Evidence); err != nil {
			return err
		}
		return c.recordResult(a, attempt, result)
	})
}

// isNewOutcome is false for the repeat of a result, and for an "unknown" that a later result has overtaken.
func (a Attempt) isNewOutcome(outcome State) bool {
	if outcome == Unknown {
		return !a.Reported
	}
	return a.State != outcome
}

func (c command) recordResult(a Action, attempt Attempt, result Result) error {
	return c.recordAssessed(a, attempt, result, a.assessResult(attempt, result))
}

func (c command) recordAssessed(a Action, attempt Attempt, result Result, assessed assessment) error {
	content := Content{Result: result.Result, Evidence: result.Evidence, Outputs: result.Outputs}
	body, err := c.putContent(a.ActionID, content)
	if err != nil {
		return err
	}
	reported := Reported{
		Ref: a.Ref,
		Word: Word{
			Cost:     result.Cost,
			RemoteID: cmp.Or(result.RemoteID, attempt.RemoteID),
			Body:     cmp.Or(body, attempt.Body),
		},
		AttemptID: attempt.AttemptID,
		Outcome:   result.Outcome,
		Charged:   assessed.charge,
	}
	_, err = c.recordOutcome(a, reported, assessed)
	return err
}
