package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// maxStoredAnswer is the largest answer that is kept for a repeat.
const maxStoredAnswer = 2 << 20

// Ending is how a relayed call ended.
type Ending struct {
	Outcome State
	// Answer is what the vendor said, in a form that only the gateway reads. It is nil if there is nothing to repeat.
	Answer []byte
	// Passing is true of a failure that need not happen again, such as a rate limit. A repeat then tries again.
	Passing bool
	// CallersFault is true of a bad ending that says nothing against the vendor. See Excused.
	CallersFault bool
	// CallerLeft is true if nobody was waiting any more when the answer came.
	CallerLeft bool
	RemoteID   string
	// Evidence is what an operator should know, as text.
	Evidence string
}

// Stored is the answer that a relayed call got.
type Stored struct {
	ActionID string
	Outcome  State
	// Answer is nil if it was too large to keep, or has been erased.
	Answer  []byte
	passing bool
}

// receipt is the result of a relayed call. Every agent of a project may read an action's result, so the answer is
// in a body of its own, which only Relay reads.
type receipt struct {
	Answer     string `json:"stored_answer,omitempty"`
	Passing    bool   `json:"may_pass,omitempty"`
	CallerLeft bool   `json:"caller_left,omitempty"`
}

// FinishRelayed records how a granted call ended. A repeat changes nothing.
func (s *Service) FinishRelayed(ctx context.Context, actor policy.Actor, grant *Answer, ending Ending) error {
	return s.updateRelayed(ctx, actor, grant, func(c command, a Action, attempt Attempt) error {
		if !attempt.isNewOutcome(ending.Outcome) {
			return nil
		}
		result, err := c.resultOf(a, ending)
		if err != nil {
			return err
		}
		result.AttemptID = attempt.AttemptID
		if err := result.validate(); err != nil {
			return err
		}
		if err := c.excuseIf(ending.CallersFault, a, attempt); err != nil {
			return err
		}
		return c.recordResult(a, attempt, result)
	})
}

// resultOf stores an ending's answer, and returns the result that names it.
func (c command) resultOf(a Action, ending Ending) (result Result, err error) {
	result = Result{Outcome: ending.Outcome, RemoteID: ending.RemoteID}
	if ending.Evidence != "" {
		result.Evidence, _ = exactjson.Marshal(ending.Evidence) // A string always encodes.
	}
	if ending.Answer == nil || ending.Outcome == Unknown {
		return result, nil
	}
	kept := receipt{Passing: ending.Passing, CallerLeft: ending.CallerLeft}
	if len(ending.Answer) <= maxStoredAnswer {
		kept.Answer, err = c.PutBody(a.ActionID, ending.Answer)
		if err != nil {
			return Result{}, err
		}
	}
	result.Result, err = exactjson.Marshal(kept)
	return result, err
}

// storedAnswer reads what the vendor said to an action's last attempt. It is nil if the vendor said nothing.
func (c command) storedAnswer(a Action) (*Stored, error) {
	kept, err := c.receiptOf(a)
	if kept == nil || err != nil {
		return nil, err
	}
	stored := &Stored{ActionID: a.ActionID, Outcome: a.State(), passing: kept.Passing}
	stored.Answer, _, err = store.Body(c, a.Project, a.ActionID, kept.Answer)
	return stored, err
}

// receiptOf reads the receipt of an action's last attempt. It is nil if there is none, or a finding has overtaken it.
func (c command) receiptOf(a Action) (*receipt, error) {
	last := a.Last()
	if last.State != a.State() {
		return nil, nil
	}
	content, _, err := readContent(c, a, last.Body)
	if len(content.Result) == 0 || err != nil {
		return nil, err
	}
	var kept receipt
	if err := json.Unmarshal(content.Result, &kept); err != nil {
		return nil, nil //nolint:nilerr // An operator has reported a result of their own, which is no answer.
	}
	return &kept, nil
}

func argumentsOf(r store.Reader, a Action) (args json.RawMessage, kept bool, err error) {
	if a.Args == "" {
		return nil, true, nil
	}
	return store.Body(r, a.Project, a.ActionID, a.Args)
}

// RenewRelayed is Heartbeat for a granted call. It does nothing once the attempt has ended.
func (s *Service) RenewRelayed(ctx context.Context, actor policy.Actor, grant *Answer) error {
	return s.updateRelayed(ctx, actor, grant, func(c command, a Action, attempt Attempt) error {
		until := timeAfter(c.Now(), min(attempt.Lease, c.rules.Gate.MaxLease).Std())
		pastKey := a.InDoubt() && !a.keyValidAt(until)
		if !attempt.running() || pastKey || !until.After(attempt.LeaseUntil) {
			return nil
		}
		return c.Append(a.ActionID, Extended{AttemptID: attempt.AttemptID, LeaseUntil: until})
	})
}

// updateRelayed runs a command on a grant, in the name of the actor who got it. It does not check that actor again:
// the call has been sent, so its outcome must be recorded even if the token has been revoked since.
func (s *Service) updateRelayed(
	ctx context.Context, actor policy.Actor, grant *Answer, update func(command, Action, Attempt) error,
) error {
	run := func(tx *store.Tx) error {
		c, err := s.newCommand(tx)
		if err != nil {
			return err
		}
		a, err := Find(tx, tx.Stream(), grant.ActionID)
		if err != nil {
			return err
		}
		a, err = c.expireLease(a)
		if err != nil {
			return err
		}
		attempt, err := a.findAttempt(grant.AttemptID)
		if err != nil {
			return err
		}
		if attempt.By != actor.String() {
			return fmt.Errorf("attempt %s was not granted to %s", attempt.AttemptID, actor)
		}
		return update(c, a, attempt)
	}
	return s.guard.Store().Do(ctx, store.Command{
		Stream:   actor.Project,
		Actor:    actor.String(),
		Token:    actor.TokenID,
		Priority: store.ForResult,
		Run:      run,
	})
}

// AwaitEnd waits until an action is not running, or until wait is over, and reports whether it has stopped.
func (s *Service) AwaitEnd(ctx context.Context, actor policy.Actor, id string, wait time.Duration) (bool, error) {
	var ended bool
	hasEnded := func(r store.Reader) (bool, error) {
		a, err := Find(r, actor.Project, id)
		if err != nil {
			return false, err
		}
		ended = a.State() != Running
		return ended, nil
	}
	err := s.guard.Await(ctx, actor, policy.Read, id, min(wait, review.MaxWait), hasEnded)
	return ended, err
}

// requireNotRelayed keeps an agent from speaking for a call that the gateway makes. It holds the token that the call
// was granted to, and could otherwise clear an unknown outcome by reporting a failure.
func (a Action) requireNotRelayed(tx *store.Tx, actor policy.Actor) error {
	byGateway := a.Relayed || a.IsMetered()
	if !byGateway || !actor.IsMachine() {
		return nil
	}
	const format = "the gateway makes the call %s, so only the gateway or an operator says how it went"
	return policy.Deny(tx, actor, a.Origin, problem.New(problem.Forbidden, "forbidden", format, a.Key))
}
