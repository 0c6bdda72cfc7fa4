package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/store"
)

// sweepPageSize is how many of the actions that are due the sweep lists at a time.
const sweepPageSize = 200

// Sweep records the leases that have ended, and asks an operator about what has not recovered in time.
// Before that it finishes what a step of the clock has left to do.
func (s *Service) Sweep(ctx context.Context, project string) error {
	if err := s.finishRetimings(ctx, project); err != nil {
		return err
	}
	if err := s.sweep(ctx, project, findEndedLeases, command.expireLease); err != nil {
		return err
	}
	return s.sweep(ctx, project, findOverdueRecoveries, command.escalateIfOverdue)
}

// sweep handles the actions that are due until none is left. It lists them without the project's lock, so an idle
// sweep runs no command. handle must check that an action is still due, as another process may have come first.
func (s *Service) sweep(
	ctx context.Context, project string,
	findDue func(r store.Reader, project string, now time.Time) ([]string, error),
	handle func(command, Action) (Action, error),
) error {
	st := s.guard.Store()
	for {
		due, err := findDue(st.Read(ctx), project, st.Now())
		if err != nil {
			return err
		}
		if err := s.handleInPieces(ctx, project, due, handle); err != nil {
			return err
		}
		if len(due) < sweepPageSize {
			return nil
		}
	}
}

// handleInPieces calls handle for each action, in short commands of Sluice's own.
func (s *Service) handleInPieces(
	ctx context.Context, project string, ids []string, handle func(command, Action) (Action, error),
) error {
	do := func(run func(*store.Tx) error) error { return s.guard.Store().DoAsSystem(ctx, project, run) }
	return inPieces(ids, do, func(tx *store.Tx, id string) error {
		c, err := s.newCommand(tx)
		if err != nil {
			return err
		}
		a, err := Find(tx, project, id)
		if err != nil {
			return err
		}
		_, err = handle(c, a)
		return err
	})
}

// findEndedLeases lists one page of the running actions whose lease has ended.
func findEndedLeases(r store.Reader, project string, now time.Time) ([]string, error) {
	const ended = `SELECT id FROM actions WHERE project = ? AND lease_until > 0 AND lease_until <= ?
		ORDER BY lease_until LIMIT ?`
	return store.All(r, store.Column[string], ended, project, now, sweepPageSize)
}
