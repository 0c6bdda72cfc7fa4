package review

import (
	"context"
	"errors"

	"github.com/sluice-console/sluice/store"
)

const sweepPage = 200

// FindCurrent reads a review inside a command. It first records what is already true of the review: that a bulk
// close covers it, or that its deadline has passed. So a command never depends on the sweeper having run.
func FindCurrent(tx *store.Tx, id string) (Review, error) {
	review, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return review, err
	}
	return settle(tx, review)
}

// BringUpToDate is FindCurrent for reviews that the command has found by a query. It keeps their order.
func BringUpToDate(tx *store.Tx, found []Review) ([]Review, error) {
	current := make([]Review, len(found))
	for i, review := range found {
		var err error
		current[i], err = FindCurrent(tx, review.ID)
		if err != nil {
			return nil, err
		}
	}
	return current, nil
}

// settle is FindCurrent for a review that the command has just read.
func settle(tx *store.Tx, review Review) (Review, error) {
	review, err := settleBulkChanges(tx, review)
	if err != nil {
		return Review{}, err
	}
	review, err = settleDeadline(tx, review)
	if err != nil {
		return Review{}, err
	}
	return settleSteps(tx, review)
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
// It also goes on with a bulk change that was left unfinished, and escalates and reroutes reviews.
func (s *Service) Sweep(ctx context.Context, project string) error {
	deadlinesErr := s.sweepDeadlines(ctx, project)
	bulkChangesErr := s.sweepBulkChanges(ctx, project)
	routingErr := s.sweepRouting(ctx, project)
	stepsErr := s.sweepSteps(ctx, project)
	return errors.Join(deadlinesErr, bulkChangesErr, routingErr, stepsErr)
}

func (s *Service) sweepDeadlines(ctx context.Context, project string) error {
	const query = `SELECT id FROM reviews
		WHERE project = ? AND state = 'pending' AND deadline > 0 AND deadline <= ? AND overdue = 0
		ORDER BY deadline LIMIT ?`
	return s.settleDue(ctx, project, query)
}

// settleDue settles the reviews whose IDs a query gives, a page at a time. The query takes the project, the time and
// a limit. It must not find a review again once that is settled.
func (s *Service) settleDue(ctx context.Context, project, query string) error {
	st := s.guard.Store()
	for {
		due, err := store.All(st.Read(ctx), store.Column[string], query, project, st.Now(), sweepPage)
		if err != nil {
			return err
		}
		if err := s.settleAll(ctx, project, due); err != nil {
			return err
		}
		if len(due) < sweepPage {
			return nil
		}
	}
}

// settleAll records what is already true of each review, in pieces.
func (s *Service) settleAll(ctx context.Context, project string, ids []string) error {
	do := func(run func(*store.Tx) error) error { return s.guard.Store().DoAsSystem(ctx, project, run) }
	return store.InPieces(ids, do, func(tx *store.Tx, id string) error {
		_, err := FindCurrent(tx, id)
		return err
	})
}
