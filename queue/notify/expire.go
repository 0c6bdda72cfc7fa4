package notify

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	expirePage = 1000

	stillWaiting = `SELECT id FROM deliveries WHERE project = ? AND state = 'pending' AND queued_at <= ?
		ORDER BY queued_at LIMIT ?`
	longFinished = `SELECT id FROM deliveries WHERE project = ? AND state <> 'pending' AND queued_at <= ?
		ORDER BY queued_at LIMIT ?`
)

// expire gives up on deliveries that have been tried for long enough, and drops old ones from the delivery log.
func (s *Service) expire(ctx context.Context, project string, rules policy.Notifications) error {
	const giveUp = "UPDATE deliveries SET state = 'expired'"
	if err := s.changeOld(ctx, project, giveUp, stillWaiting, rules.RetryFor.Std()); err != nil {
		return err
	}
	return s.changeOld(ctx, project, "DELETE FROM deliveries", longFinished, rules.KeepDeliveries.Std())
}

// changeOld runs the statement change on one page of the deliveries that selection finds to be at least this old.
// It looks without the project's lock first, so that a sweep with nothing to do costs no write.
func (s *Service) changeOld(ctx context.Context, project, change, selection string, age time.Duration) error {
	oldest, err := store.Value[string](s.store.Read(ctx), selection, project, s.store.Now().Add(-age), 1)
	if err != nil {
		return err
	}
	if oldest == "" {
		return nil
	}
	statement := change + " WHERE project = ? AND id IN (" + selection + ")"
	return s.do(ctx, project, func(tx *store.Tx) error {
		return tx.Exec(statement, project, project, tx.Now().Add(-age), expirePage)
	})
}
