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

// Result is a worker's word on its own attempt.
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

// An output's address may be of any scheme, such as s3. Only http and https become links.
func validateOutputs(outputs []Output) error {
	for i, output := range outputs {
		field := fmt.Sprintf("outputs[%d]", i)
		err := cmp.Or(check.Line(field+".label", output.Label, check.MaxTitle), check.Line(field+".url", output.URL, check.MaxNote), check.Count(field+".checks", len(output.Checks), maxChecks))
		for name := range output.Checks {
			err = cmp.Or(err, check.Key(field+".checks", name))
		}
		if err != nil {
			return err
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
	return s.change(ctx, actor, policy.Submit, id, func(t turn, actor policy.Actor, a Action) error {
		attempt, err := a.attempt(result.AttemptID)
		if err != nil {
			return refuse(err)
		}
		if result.Outcome == Failed && actor.IsMachine() && attempt.By != actor.String() { // a failure frees the key for another call
			return policy.Deny(t.Tx, actor, a.Origin, problem.New(problem.Forbidden, "forbidden", "only %s, whose attempt it is, can say that it failed", policy.NameOf(attempt.By)))
		}
		if attempt.State == Succeeded && result.Outcome == Failed {
			return refuse(a.refusal("attempt_closed", "that attempt at %s has succeeded, and success is final", a.Key))
		}
		if !attempt.learnsFrom(result.Outcome) {
			return nil
		}
		return t.report(a, attempt, result)
	})
}

func (a Action) attempt(id string) (Attempt, error) {
	if i := a.indexOf(id); i >= 0 {
		return a.Attempts[i], nil
	}
	return Attempt{}, a.refusal("attempt_closed", "%s has no attempt %.80q; send the attempt_id of your grant", a.Key, id).At("attempt_id")
}

// learnsFrom reports whether an outcome is news, and not a repeat or a message that was overtaken.
func (t Attempt) learnsFrom(outcome State) bool {
	if outcome == Unknown {
		return !t.Reported
	}
	return t.State != outcome
}

func (t turn) report(a Action, attempt Attempt, result Result) error {
	body, err := t.putContent(a.ActionID, Content{Result: result.Result, Evidence: result.Evidence, Outputs: result.Outputs})
	if err != nil {
		return err
	}
	word := Word{Cost: result.Cost, RemoteID: cmp.Or(result.RemoteID, attempt.RemoteID), Body: cmp.Or(body, attempt.Body)}
	effect := a.weighResult(attempt, result.Outcome, result.Cost)
	if effect.source = FromWorker; attempt.running() {
		effect.source = FromRetry
	}
	_, err = t.advance(a, Reported{Ref: a.Ref, Word: word, AttemptID: attempt.AttemptID, Outcome: result.Outcome, Charged: effect.charge}, effect)
	return err
}

// Heartbeat renews a running attempt's lease, for as long again. It revives none that has ended.
func (s *Service) Heartbeat(ctx context.Context, actor policy.Actor, id, attemptID string) (answer Answer, err error) {
	if err := check.Key("attempt_id", attemptID); err != nil {
		return Answer{}, err
	}
	answer.Detail, err = s.change(ctx, actor, policy.Submit, id, func(t turn, _ policy.Actor, a Action) error {
		attempt, err := a.attempt(attemptID)
		if err == nil && !attempt.running() {
			err = a.refusal("attempt_closed", "that attempt at %s has ended; start no call under it, and report any that you made", a.Key)
		}
		if err != nil {
			return refuse(err)
		}
		until := after(t.Now(), min(attempt.Lease, t.rules.Gate.MaxLease).Std())
		if a.InDoubt() && !a.keyOutlasts(until) {
			until = attempt.LeaseUntil // a retry is safe only while the vendor knows the key
		}
		answer.Proceed, answer.AttemptID, answer.LeaseLeft = true, attemptID, until.Sub(t.Now())
		if !until.After(attempt.LeaseUntil) {
			return nil
		}
		return t.Append(id, Extended{AttemptID: attemptID, LeaseUntil: until})
	})
	return answer, err
}

// AllowAttempt lets a key that has failed all its attempts be tried once more. A repeat changes nothing.
func (s *Service) AllowAttempt(ctx context.Context, actor policy.Actor, id, note string) (Detail, error) {
	return s.change(ctx, actor, policy.Operate, id, func(t turn, _ policy.Actor, a Action) error {
		switch err := check.Text("note", note, check.MaxNote); {
		case err != nil:
			return err
		case a.State() != Failed:
			return refuse(problem.New(problem.Conflict, "not_failed", "%s is %s, and only a failed action can be given another attempt", a.Key, a.State()))
		case a.AttemptsLeft():
			return nil
		default:
			return t.Append(id, AttemptAllowed{Ref: a.Ref, Note: note})
		}
	})
}
