package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/store"
)

// sweepPageSize is the most actions that one command of the sweep handles.
const sweepPageSize = 20

// Sweep records the leases that have ended, and asks an operator about what has not recovered in time.
func (s *Service) Sweep(ctx context.Context, project string) error {
	if err := s.sweep(ctx, project, findEndedLeases, command.expireLease); err != nil {
		return err
	}
	return s.sweep(ctx, project, findOverdueRecoveries, command.escalate)
}

// sweep handles the actions that are due, a page in each command, until none is left. It first looks without the
// project's lock, so that an idle sweep runs no command. Each command looks again, as another process may sweep too.
func (s *Service) sweep(
	ctx context.Context, project string,
	findDue func(r store.Reader, project string, now time.Time) ([]Action, error),
	handle func(command, Action) (Action, error),
) error {
	st := s.guard.Store()
	var pageWasFull bool
	handlePage := func(tx *store.Tx) error {
		c, err := s.newCommand(tx)
		if err != nil {
			return err
		}
		due, err := findDue(tx, project, tx.Now())
		if err != nil {
			return err
		}
		pageWasFull = len(due) == sweepPageSize
		for _, a := range due {
			if _, err := handle(c, a); err != nil {
				return err
			}
		}
		return nil
	}
	for {
		due, err := findDue(st.Read(ctx), project, st.Now())
		if err != nil {
			return err
		}
		if len(due) == 0 {
			return nil
		}
		if err := st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: handlePage}); err != nil {
			return err
		}
		if !pageWasFull {
			return nil
		}
	}
}

// findEndedLeases reads one page of the running actions whose lease has ended.
func findEndedLeases(r store.Reader, project string, now time.Time) ([]Action, error) {
	const ended = "lease_until > 0 AND lease_until <= ? ORDER BY lease_until LIMIT ?"
	return selectActions(r, project, ended, now, sweepPageSize)
}
