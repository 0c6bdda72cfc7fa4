package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/store"
)

const sweepPage = 20

// Sweep records the leases that have ended, and asks an operator about what has not recovered in time.
func (s *Service) Sweep(ctx context.Context, project string) error {
	if err := s.sweep(ctx, project, pastLease, turn.current); err != nil {
		return err
	}
	return s.sweep(ctx, project, pastRecovery, turn.askOperator)
}

// sweep looks without the lock first, and then again inside the command.
func (s *Service) sweep(ctx context.Context, project string, due func(store.Reader, string, time.Time) ([]Action, error), act func(turn, Action) (Action, error)) error {
	st := s.guard.Store()
	for {
		if actions, err := due(st.Read(ctx), project, st.Now()); err != nil || len(actions) == 0 {
			return err
		}
		var actions []Action
		err := st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
			t, err := s.turn(tx)
			if err == nil {
				actions, err = due(tx, project, tx.Now())
			}
			for i := 0; i < len(actions) && err == nil; i++ {
				_, err = act(t, actions[i])
			}
			return err
		}})
		if err != nil || len(actions) < sweepPage {
			return err
		}
	}
}

func pastLease(r store.Reader, project string, now time.Time) ([]Action, error) {
	return selectActions(r, project, "lease_until > 0 AND lease_until <= ? ORDER BY lease_until LIMIT ?", now, sweepPage)
}
