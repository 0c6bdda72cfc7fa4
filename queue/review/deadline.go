package review

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/store"
)

const sweepPage = 200

// FindCurrent reads a review inside a command, first recording a deadline that has passed.
// So the command's own clock settles a race with the deadline, and the sweeper never has to.
func FindCurrent(tx *store.Tx, id string) (Review, error) {
	review, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return review, err
	}
	return settleDeadline(tx, review)
}

func settleDeadline(tx *store.Tx, review Review) (Review, error) {
	switch {
	case review.State != Pending || review.Overdue || review.Deadline.IsZero() || tx.Now().Before(review.Deadline):
		return review, nil
	case review.OnDeadline == Escalate:
		return observe(tx, review.ID, WentOverdue{})
	default:
		return observe(tx, review.ID, TimedOut{})
	}
}

// Sweep records the deadlines that have passed, which wakes whoever waits on them.
func (s *Service) Sweep(ctx context.Context, project string) error {
	st := s.guard.Store()
	for {
		due, err := pastDeadline(st.Read(ctx), project, st.Now())
		if err != nil || len(due) == 0 {
			return err
		}
		err = st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
			for _, id := range due {
				if _, err := FindCurrent(tx, id); err != nil {
					return err
				}
			}
			return nil
		}})
		if err != nil || len(due) < sweepPage {
			return err
		}
	}
}

func pastDeadline(r store.Reader, project string, now time.Time) ([]string, error) {
	return store.All(r, store.Column[string], `SELECT id FROM reviews
		WHERE project = ? AND state = 'pending' AND deadline > 0 AND deadline <= ? AND overdue = 0 ORDER BY deadline LIMIT ?`, project, now, sweepPage)
}
