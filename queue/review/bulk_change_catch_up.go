package review

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

const (
	// The request that started a bulk change catches the rows up for this long before it answers.
	// Then the sweeper takes over, as it does if the request or its process has ended.
	requestCatchUp = 5 * time.Second
	// One sweep catches up this many rows, so that deadlines are not kept waiting.
	sweepCatchUp = 1000
)

// finish catches up the rows of a bulk change that a command has started, and returns how many reviews it closed.
func (s *Service) finish(ctx context.Context, project string, c closing) (int, error) {
	if c.started == nil {
		return c.closed, nil
	}
	ids, err := c.started.behind(s.guard.Store().Read(ctx), project, math.MaxInt)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestCatchUp)
	defer cancel()
	// The reviews are closed whatever happens here, and the sweeper does what is left.
	if err := s.catchUp(ctx, project, *c.started, ids, true); err != nil && ctx.Err() == nil {
		s.guard.Store().Logger().Warn("closed reviews will be recorded later", "error", err)
	}
	return len(ids), nil
}

// sweepBulkChanges goes on with the bulk changes that their requests have left unfinished, oldest first.
func (s *Service) sweepBulkChanges(ctx context.Context, project string) error {
	st := s.guard.Store()
	open, err := openBulkChanges(st.Read(ctx), project)
	if err != nil {
		return err
	}
	allowance := sweepCatchUp
	for _, b := range open {
		// A close that seems to lie in the future was recorded before the clock was set back.
		if allowance == 0 || st.Now().Sub(b.At).Abs() < requestCatchUp {
			return nil
		}
		ids, err := b.behind(st.Read(ctx), project, allowance)
		if err != nil {
			return err
		}
		allowance -= len(ids)
		if err := s.catchUp(ctx, project, b, ids, allowance > 0); err != nil {
			return err
		}
	}
	return nil
}

// catchUp gives each review its own event. If they are the last, it then finishes the bulk change.
func (s *Service) catchUp(ctx context.Context, project string, b bulkChange, ids []string, last bool) error {
	if err := s.settleAll(ctx, project, ids); err != nil {
		return err
	}
	if !last {
		return nil
	}
	return s.guard.Store().DoAsSystem(ctx, project, func(tx *store.Tx) error {
		open, err := openBulkChanges(tx, project)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(open, func(other bulkChange) bool { return other.Seq == b.Seq }) {
			return nil // Another process has finished it.
		}
		return tx.Append(b.subject(), BulkChangeFinished{StartedSeq: b.Seq})
	})
}

var errListFull = errors.New("the list is full")

// behind lists up to limit reviews that the bulk change covers, and whose rows do not show it yet. It leaves out
// those that an earlier one closed: that one stays open until they have caught up.
func (b bulkChange) behind(r store.Reader, project string, limit int) ([]string, error) {
	open, err := openBulkChanges(r, project)
	if err != nil {
		return nil, err
	}
	earlier := slices.DeleteFunc(open, func(other bulkChange) bool { return other.Seq >= b.Seq })
	var ids []string
	collect := func(row store.Row) error {
		review, err := store.Record[Review](row)
		if err != nil {
			return err
		}
		if b.covers(afterAll(earlier, review)) {
			ids = append(ids, review.ID)
		}
		if len(ids) == limit {
			return errListFull
		}
		return nil
	}
	query, args := b.candidatesQuery(project)
	if err := r.Each(collect, query, args...); err != nil && !errors.Is(err, errListFull) {
		return nil, err
	}
	return ids, nil
}

// candidatesQuery reads the records of all the reviews that the bulk change selects, and perhaps of some more.
func (b bulkChange) candidatesQuery(project string) (string, []any) {
	switch {
	case b.Clock != nil:
		return selectAroundStep("record"), []any{project, b.Clock.To, project, b.Clock.To}
	case b.Input != "":
		return `SELECT (SELECT record FROM reviews WHERE project = used.project AND id = used.review_id)
			FROM review_inputs used WHERE project = ? AND name = ? AND version <> ?`, []any{project, b.Input, b.Version}
	case b.Agent != "":
		by := submitters(b.Agent)
		return `SELECT record FROM reviews WHERE project = ? AND state = 'pending' AND submitted_by IN (?, ?)`,
			[]any{project, by[0], by[1]}
	default:
		return `SELECT record FROM reviews WHERE project = ? AND run_id = ? AND (state = 'pending' OR unused_until > 0)`,
			[]any{project, b.RunID}
	}
}
