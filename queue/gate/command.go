package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// command is a running command's transaction, with the policy that is in force in it.
type command struct {
	*store.Tx
	rules policy.InForce
}

func (s *Service) newCommand(tx *store.Tx) (command, error) {
	rules, err := s.policies.Current(tx, tx.Stream())
	return command{tx, rules}, err
}

// appendAsSystem records a fact about an action that Sluice itself has established, whoever runs the command.
// It returns the action as the event left it.
func (c command) appendAsSystem(a Action, event store.Payload) (Action, error) {
	if err := c.AppendAs(store.SystemActor, a.ActionID, event); err != nil {
		return Action{}, err
	}
	return Find(c, c.Stream(), a.ActionID)
}

// updateAction runs a command on one action, and returns the action as the command left it.
// Before it calls update, it authorizes the actor and records a lease that has ended.
func (s *Service) updateAction(
	ctx context.Context, actor policy.Actor, permission policy.Permission, id string,
	update func(command, policy.Actor, Action) error,
) (Detail, error) {
	var detail Detail
	err := s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		a, err := findForUpdate(tx, actor, permission, id)
		if err != nil {
			return err
		}
		c, err := s.newCommand(tx)
		if err != nil {
			return err
		}
		a, err = c.expireLease(a)
		if err != nil {
			return err
		}
		if err := update(c, actor, a); err != nil {
			return err
		}
		detail, err = s.startDetail(tx, id)
		return err
	})
	if err != nil {
		return Detail{}, err
	}
	return s.finishDetail(ctx, detail)
}

// findForUpdate reads an action if the actor may change it.
// A person who is not an operator may change only an action that they have attempted themselves.
func findForUpdate(tx *store.Tx, actor policy.Actor, permission policy.Permission, id string) (Action, error) {
	if err := policy.Require(tx, actor, policy.Read, trace.Origin{}); err != nil {
		return Action{}, err
	}
	a, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return Action{}, err
	}
	if !actor.Sees(a.SeenBy()) {
		return Action{}, problem.Missing("action", id)
	}
	if err := authorize(tx, actor, permission, a.Name, a.Origin); err != nil {
		return Action{}, err
	}
	if err := a.requireNotRelayed(tx, actor); err != nil {
		return Action{}, err
	}
	byActor := func(attempt Attempt) bool { return attempt.By == actor.String() }
	if actor.IsMachine() || a.anyAttempt(byActor) {
		return a, nil
	}
	return a, actor.Need(policy.Operate)
}

// authorize refuses an actor who lacks the permission, or whose token does not cover the action's name.
func authorize(tx *store.Tx, actor policy.Actor, permission policy.Permission, name string, origin trace.Origin) error {
	if err := policy.Require(tx, actor, permission, origin); err != nil {
		return err
	}
	return policy.RequireScope(tx, actor, name, origin)
}

// mostActionsInPiece bounds a piece by count as well. store.Piece times a command's own work, but not the reactions
// that follow it, and a change of outcome costs more in reactions than in itself.
const mostActionsInPiece = 20

// inPieces is store.InPieces for items that each change an action.
func inPieces[T any](items []T, do func(run func(*store.Tx) error) error, each func(*store.Tx, T) error) error {
	for chunk := range slices.Chunk(items, mostActionsInPiece) {
		if err := store.InPieces(chunk, do, each); err != nil {
			return err
		}
	}
	return nil
}

func requirePerson(actor policy.Actor) error {
	if !actor.IsPerson() {
		return problem.New(problem.Forbidden, "forbidden", "only a person decides")
	}
	return nil
}

// timeAfter adds to a time, at the precision that is stored.
func timeAfter(now time.Time, d time.Duration) time.Time {
	return now.Add(d).Truncate(time.Microsecond)
}
